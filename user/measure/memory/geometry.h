/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of the L1 data cache, from which words can stay in it together. */
#ifndef KPU_MEASURE_GEOMETRY_H
#define KPU_MEASURE_GEOMETRY_H

#include "measure/memory/chase.h"

/* Each is 0 if it was not found. */
struct geometry {
	size_t line_size;
	size_t ways;
	size_t way_bytes;
};

/* Needs a @region of 1 MiB. */
int geometry_measure(struct chaser *chaser, size_t side, const struct region *region,
		     struct geometry *geometry);

#endif
