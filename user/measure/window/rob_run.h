/* SPDX-License-Identifier: GPL-2.0 */
/* What `rob` measured on one core type, on its way into the result. */
#ifndef KPU_MEASURE_ROB_RUN_H
#define KPU_MEASURE_ROB_RUN_H

#include "measure/window/rob.h"
#include "measure/window/window_search.h"

struct rob_trial {
	const struct filler *filler;
	bool measured;
	struct window window;
};

struct rob_run {
	const struct rob_request *request;
	u64 structures;
	int cpu;
	const char *core_type; /* NULL where all cores are alike */
	struct cpu_identity identity;
	struct rob_trial *trials; /* one for each filler, so the NOPs come first */
	size_t trial_count;
	struct window custom;
};

void rob_report(const struct rob_run *run, struct result *result);

#endif
