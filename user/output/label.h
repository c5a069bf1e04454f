/* SPDX-License-Identifier: GPL-2.0 */
/* Foreign text cut to fit a place in a chart. */
#ifndef KPU_OUTPUT_LABEL_H
#define KPU_OUTPUT_LABEL_H

#include "util/base.h"

#define LABEL_COLUMNS_MAX 100

struct label {
	char text[4 * LABEL_COLUMNS_MAX + 4];
	int width; /* in columns */
};

/* Without control characters, and ending in "..." if it was cut. NULL counts as empty. */
struct label label_fit(const char *text, int columns);

#endif
