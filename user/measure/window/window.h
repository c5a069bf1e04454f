/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two-miss experiment. A load that misses, some fillers and another such load overlap while
 * all of them fit in the core. With one filler more, the second miss waits for the first.
 */
#ifndef KPU_MEASURE_WINDOW_H
#define KPU_MEASURE_WINDOW_H

#include "jit/routine.h"
#include "measure/core/gate.h"
#include "measure/window/miss_pool.h"
#include "measure/window/window_search.h"

/* It must not move while it is open. */
struct window_rig {
	struct frame frame;
	struct bracket bracket;
	struct miss_pool pool;
	struct gate gate;
	unsigned int attempts;
	/* With these set, every timing also checks that this window is still the core's. */
	const struct pattern *known_pattern;
	const struct window *known;
	bool outgrown; /* the window proved larger than the known one, so that one was shared */
};

/* For a caller that is pinned to @cpu. */
int window_rig_open(struct window_rig *rig, int cpu, bool roam, u64 timeout_ns);
void window_rig_close(struct window_rig *rig);

int window_measure(struct window_rig *rig, const struct pattern *pattern, struct window *window);
/* Runs a user's code once, in a guarded child, and fails if it cannot serve as a filler. */
int window_check_filler(struct window_rig *rig, const struct code *filler);
/* window_measure() for such code, in a guarded child. */
int window_measure_guarded(struct window_rig *rig, const struct code *filler,
			   struct window *window);

#endif
