/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_MEASURE_HISTOGRAM_H
#define KPU_MEASURE_HISTOGRAM_H

#include "measure/probes/experiment.h"

/* Adds the trial's net times, up to their 99th percentile, to the table `histogram`. */
void histogram_add(struct result *result, const struct trial *trial);

#endif
