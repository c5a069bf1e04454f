/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Is the other thread of this core busy right now? A guest cannot see the host's siblings, so the
 * answer is measured. A core that has itself alone issues a whole number of NOPs a cycle, the
 * same reading after reading, and never more. A busy sibling takes up to half of them, unevenly.
 *
 * Ask before and after each short batch of samples, and keep the batch if both answers are "quiet".
 */
#ifndef KPU_MEASURE_SHARING_H
#define KPU_MEASURE_SHARING_H

#include "sys/cpu.h"

#define SHARING_WIDTH_MAX 16

struct sharing_level {
	u64 at; /* readings of this width */
	u64 above; /* readings clearly beyond it */
	bool steady; /* it has held for a long run of readings */
};

struct sharing {
	int cpu; /* where the caller is pinned; sharing_wait() may change it */
	unsigned int width; /* of the unshared core; 0 until that has been seen */
	/* Counts the times that a width proved wrong. If it changes, discard what was kept. */
	unsigned int doubts;
	double cycles_per_tick; /* at the last reading */
	double last_width;
	u64 readings;
	u64 quiet_readings;

	bool alone; /* there is no sibling, so every reading is quiet */
	unsigned int least_width;
	struct cpu_list others; /* where sharing_wait() may go */
	size_t turn;
	unsigned int run_width;
	unsigned int run_length;
	struct sharing_level levels[SHARING_WIDTH_MAX + 1];
};

/*
 * For a caller that is pinned to @cpu; takes some 10 ms. With @roam, sharing_wait() may
 * move it to the other allowed CPUs of the same core type.
 */
void sharing_start(struct sharing *sharing, int cpu, bool roam);
void sharing_end(struct sharing *sharing);

/* Takes one reading, in about 5 microseconds. */
bool sharing_quiet(struct sharing *sharing);
/*
 * Reads until the core is quiet; false once clock_ns() has passed @deadline, or if interrupted().
 * It may nap or change CPU on the way, so warm the caches after it.
 */
bool sharing_wait(struct sharing *sharing, u64 deadline);

/* The decision alone: takes in a reading of NOPs a cycle, and says whether it was quiet. */
bool sharing_judge(struct sharing *sharing, double width);

#endif
