/* SPDX-License-Identifier: GPL-2.0 */
/* The part of `asm` that runs the user's code, and so runs in the guarded child. */
#ifndef KPU_MEASURE_SNIPPET_RUN_H
#define KPU_MEASURE_SNIPPET_RUN_H

#include "jit/routine.h"
#include "measure/core/gate.h"
#include "measure/snippet/snippet.h"
#include "sys/event.h"

/* Samples, each for one copy. */
struct snippet_metric {
	const struct event *event; /* NULL for the two that come from the timer */
	double *values;
	size_t count;
	int err; /* from the counters */
	const char *method;
};

enum {
	METRIC_NS,
	METRIC_CHAIN_CYCLES,
	METRIC_FIRST_EVENT
};

/* It lies in shared memory, as do the values. */
struct snippet_run {
	const struct snippet_request *request;
	const struct snippet *snippet;
	int cpu;
	size_t room; /* for the values of each metric */
	const char *what; /* to blame for a fault */
	size_t metric_count;
	struct snippet_metric metrics[METRIC_FIRST_EVENT + EVENTS_MAX];
	u64 unroll;
	u64 loop;
	u64 timer_grain;
	struct gate gate;
};

/* For guard_run(); @data is a struct snippet_run. */
int snippet_run(void *data);
u64 snippet_default_unroll(const struct snippet *snippet, bool looped);

#endif
