/* SPDX-License-Identifier: GPL-2.0 */
/* The entries and the cost of a miss of each level of the data TLB, for each page size. */
#ifndef KPU_MEASURE_TLB_H
#define KPU_MEASURE_TLB_H

#include "result/result.h"

#define TLB_USUAL_TIMEOUT_NS (5 * NSEC_PER_SEC / 4)

/*
 * Adds the tables "levels", "huge_pages" and "curve", and findings. @cpu may be -1, for whichever
 * is quiet. After @timeout_ns it stops waiting for a busy sibling.
 */
int tlb_measure(struct result *result, int cpu, u64 timeout_ns);

#endif
