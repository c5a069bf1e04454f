/* SPDX-License-Identifier: GPL-2.0 */
/* The few loops that each architecture writes in its own assembly. */
#ifndef KPU_MEASURE_LOOPS_H
#define KPU_MEASURE_LOOPS_H

#include "util/base.h"

/* What a round takes. 720 is a multiple of every issue width up to 6, and of 8, 10 and 12. */
#define LOOP_CHAIN_CYCLES 48
#define LOOP_NOPS 720

/* @rounds is at least 1. */
void loop_chain(u64 rounds);
void loop_nops(u64 rounds);
/* Starts evicting @count lines from every cache; a full fence waits for that. */
void loop_evict(const char *line, size_t count, size_t stride);

/* The narrowest issue of a core with SMT; 0 where a hypervisor has no sibling to hide. */
extern const unsigned int smt_least_width;

#endif
