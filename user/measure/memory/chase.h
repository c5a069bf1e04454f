/* SPDX-License-Identifier: GPL-2.0 */
/* Times the loads around a ring of pointers, in core cycles and in nanoseconds. */
#ifndef KPU_MEASURE_CHASE_H
#define KPU_MEASURE_CHASE_H

#include "measure/core/gate.h"
#include "measure/sides.h"
#include "sys/region.h"

#define CHASE_SIDES_MAX 2

struct ring {
	const struct region *region;
	size_t start; /* the offset of any word on it */
	size_t length; /* in words */
};

/* Of one load. */
struct latency {
	double cycles;
	double ns;
	bool shared; /* the core's other thread may have been busy */
};

struct chase_side {
	struct side side;
	double bracket_ticks;
	double bracket_cycles; /* NAN unless the PMU counts them */
};

struct chaser {
	struct gate gate;
	struct sides sides;
	struct event cycles_event;
	struct counters counters; /* empty unless the PMU can count the cycles */
	struct chase_side on[CHASE_SIDES_MAX]; /* the user side first */
	size_t side_count;
	struct batch *batch;
	bool emulated;
};

/*
 * Pins the caller to @cpu. For -1 it may move to a free core, unless there are other nodes, whose
 * cores are further from the memory. Close it even after a failure.
 */
int chaser_open(struct chaser *chaser, struct result *result, enum side_choice choice, int cpu);
void chaser_close(struct chaser *chaser);
/* Where the cycles come from: "pmu" or "chain". */
const char *chaser_method(const struct chase_side *side);

/*
 * Runs @pass, which starts afresh and calls chase(), until its readings rest on the core's true
 * width. After @timeout_ns it stops waiting for a busy sibling, and sets gate.given_up.
 */
int chaser_run(struct chaser *chaser, u64 timeout_ns, int (*pass)(void *context), void *context);

/*
 * Warms the caches, takes the median of a few samples while the core is not shared, and keeps it
 * in @best, which starts zeroed, if it is the best so far: unshared, and then the fastest.
 */
int chase(struct chaser *chaser, size_t side, struct ring ring, struct latency *best);
/* The same without waiting, for a ring so long that no core stays free for a lap. */
int chase_now(struct chaser *chaser, size_t side, struct ring ring, struct latency *best);
/* The same for one lap of KPU_MAX_CHASE_STEPS words, @stride apart, that were first flushed. */
int chase_flushed(struct chaser *chaser, size_t side, struct ring ring, size_t stride,
		  struct latency *best);

#endif
