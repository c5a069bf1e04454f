/* SPDX-License-Identifier: GPL-2.0 */
/* One table as CSV (RFC 4180, with Unix line ends). */
#ifndef KPU_OUTPUT_CSV_H
#define KPU_OUTPUT_CSV_H

#include <stdio.h>

#include "result/result.h"

void csv_header(FILE *out, const struct table *table);
void csv_row(FILE *out, const struct row *row);

#endif
