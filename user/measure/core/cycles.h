/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Core cycles without a PMU. The timer runs at a fixed rate and the core does not, so a chain of
 * dependent instructions of known latency is timed. A shared host moves the clock by several
 * percent from one millisecond to the next: take a reading beside each timing that it converts.
 */
#ifndef KPU_MEASURE_CYCLES_H
#define KPU_MEASURE_CYCLES_H

#include "util/base.h"

/* Core cycles in a tick of kpu_ticks() now: the best of a few chains, in some 10 microseconds. */
double cycles_per_tick(void);
/* From one chain, good to about 1%. An interrupt makes it too low, and nothing too high. */
double cycles_per_tick_once(void);
/* NOPs that the core issues in a tick, with the same cost and the same errors. */
double nops_per_tick_once(void);
/* The fewest ticks that separate two readings of the timer. */
u64 timer_grain(void);

#endif
