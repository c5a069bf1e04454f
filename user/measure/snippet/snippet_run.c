// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "jit/guard.h"
#include "measure/core/cycles.h"
#include "measure/snippet/snippet_run.h"
#include "sys/clock.h"
#include "sys/counters.h"
#include "sys/interrupt.h"
#include "util/error.h"

/* In a loop, both routines should fit the micro-op cache; without one, the instruction cache. */
#define LOOPED_BYTES 2048
#define LOOPED_COPIES 100
#define STRAIGHT_BYTES 8192
#define STRAIGHT_COPIES 1000

/* The shorter routine spans this many grains of the timer. */
#define SPAN_GRAINS 64
#define LOOP_MAX 65536
/* Every timing or count is the best of a few, which leaves out cold caches and interrupts. */
#define TRIES 3

/* Unless the user gave a number, a slow snippet gets fewer samples. */
#define SAMPLES_LEAST 7
#define WORK_NS (NSEC_PER_SEC / 20)

enum {
	ONCE,
	TWICE,
	LENGTHS
};

struct runner {
	struct frame frame;
	struct snippet_run *run;
	struct program program;
	size_t entries[LENGTHS];
	bool looped;
	bool derailed; /* a later copy changed a register that the first one left alone */
};

u64 snippet_default_unroll(const struct snippet *snippet, bool looped)
{
	u64 fitting = (looped ? LOOPED_BYTES : STRAIGHT_BYTES) / snippet->body.size;

	return min(fitting ?: 1, (u64)(looped ? LOOPED_COPIES : STRAIGHT_COPIES));
}

static double call(struct runner *runner, int length)
{
	struct frame *frame = &runner->frame;

	guard_beat();
	frame->reserved = runner->looped ? runner->run->loop : 0;
	program_call(&runner->program, runner->entries[length]);
	runner->derailed |= frame->final_stack != frame->stack ||
			    (runner->looped && frame->final_reserved);
	return frame_ticks(frame);
}

static int check_runs(const struct runner *runner)
{
	if (runner->derailed)
		return fail("%s changes the stack pointer or %s; restore them", runner->run->what,
			    emitter_native.reserved_register);
	return interrupt_check();
}

static int load_routines(struct runner *runner)
{
	struct snippet_run *run = runner->run;
	struct code code = {};
	int err;

	run->unroll = run->request->unroll ?: snippet_default_unroll(run->snippet, runner->looped);
	for (int length = ONCE; length < LENGTHS; length++)
		runner->entries[length] = routine_of_snippet(&code, &runner->frame, run->snippet,
							     (length + 1) * run->unroll,
							     runner->looped);
	err = program_load(&runner->program, &code);
	code_release(&code);
	return err;
}

static void choose_loop(struct runner *runner)
{
	struct snippet_run *run = runner->run;

	run->timer_grain = timer_grain();
	run->loop = run->request->loop ?: 1;
	while (runner->looped && !run->request->loop && run->loop < LOOP_MAX) {
		double best = INFINITY;

		for (int try = 0; try < TRIES; try++)
			best = fmin(best, call(runner, ONCE));
		if (best >= SPAN_GRAINS * run->timer_grain)
			break;
		run->loop *= 2;
	}
}

static int prepare(struct runner *runner)
{
	const struct snippet_request *request = runner->run->request;
	bool keeps_reserved;

	if (snippet_try(runner->run->snippet, &runner->frame, runner->run->what, &keeps_reserved))
		return -1;
	if (!keeps_reserved && request->loop > 1)
		return fail_usage(
			"%s changes %s, which counts the loop; use another register, or drop --loop",
			runner->run->what, emitter_native.reserved_register);
	runner->looped = keeps_reserved && request->loop != 1;
	if (load_routines(runner))
		return -1;
	choose_loop(runner);
	return check_runs(runner);
}

static double copies(const struct snippet_run *run)
{
	return (double)run->unroll * run->loop;
}

static bool wants_more(struct snippet_run *run, size_t samples, u64 *work_ns, u64 began)
{
	gate_credit(&run->gate, began);
	*work_ns += clock_ns() - began;
	return samples < run->room && !interrupted() &&
	       (run->request->repeat || samples < SAMPLES_LEAST || *work_ns < WORK_NS);
}

static void add_value(struct snippet_metric *metric, double value)
{
	metric->values[metric->count++] = value;
}

static double extra_ticks(struct runner *runner)
{
	double best[LENGTHS] = { INFINITY, INFINITY };

	for (int turn = 0; turn < TRIES * LENGTHS; turn++)
		best[turn % LENGTHS] = fmin(best[turn % LENGTHS], call(runner, turn % LENGTHS));
	return best[TWICE] - best[ONCE];
}

static void time_samples(struct runner *runner)
{
	struct snippet_run *run = runner->run;
	struct gate *gate = &run->gate;
	double ticks, rate_before;
	u64 work_ns = 0, began;

	do {
		do {
			gate_enter(gate);
			began = clock_ns();
			rate_before = gate->sharing.cycles_per_tick;
			ticks = extra_ticks(runner) / copies(run);
		} while (!gate_leave(gate));
		add_value(&run->metrics[METRIC_NS], ticks * clock_ns_per_tick());
		add_value(&run->metrics[METRIC_CHAIN_CYCLES],
			  ticks * (rate_before + gate->sharing.cycles_per_tick) / 2);
	} while (wants_more(run, run->metrics[METRIC_NS].count, &work_ns, began));
}

/* Starts over if what passed for a quiet core was not. */
static void time_until_sure(struct runner *runner)
{
	struct snippet_run *run = runner->run;
	unsigned int doubts;

	do {
		doubts = run->gate.sharing.doubts;
		run->metrics[METRIC_NS].count = 0;
		run->metrics[METRIC_CHAIN_CYCLES].count = 0;
		time_samples(runner);
	} while (run->gate.sharing.doubts != doubts && gate_retry(&run->gate));
}

/* Both lengths take the same path from one reading to the next, so that path cancels out. */
static int extra_counts(struct runner *runner, const struct counters *group, double *extra)
{
	u64 best[LENGTHS][KPU_MAX_EVENTS], before[KPU_MAX_EVENTS], after[KPU_MAX_EVENTS];

	memset(best, 0xff, sizeof(best));
	for (int turn = 0; turn < TRIES * LENGTHS; turn++) {
		int length = turn % LENGTHS, err = counters_read(group, before);

		call(runner, length);
		err = err ?: counters_read(group, after);
		if (err)
			return err;
		for (size_t i = 0; i < group->count; i++)
			best[length][i] = min(best[length][i], after[i] - before[i]);
	}
	for (size_t i = 0; i < group->count; i++)
		extra[i] = (double)best[TWICE][i] - (double)best[ONCE][i];
	return 0;
}

static void count_samples(struct runner *runner, const struct counters *group,
			  struct snippet_metric **metrics)
{
	struct snippet_run *run = runner->run;
	double extra[KPU_MAX_EVENTS] = {};
	u64 work_ns = 0, began;
	int err;

	counters_enable(group);
	do {
		do {
			gate_enter(&run->gate);
			began = clock_ns();
			err = extra_counts(runner, group, extra);
		} while (!gate_leave(&run->gate));
		for (size_t i = 0; i < group->count; i++) {
			add_value(metrics[i], extra[i] / copies(run));
			metrics[i]->err = err;
		}
	} while (!err && wants_more(run, metrics[0]->count, &work_ns, began));
	counters_disable(group);
}

/* Counts as many events from @first on as fit the PMU at once, and returns the next one. */
static size_t count_group(struct runner *runner, size_t first)
{
	struct snippet_run *run = runner->run;
	struct counters group = { .cpu = run->gate.sharing.cpu };
	struct snippet_metric *members[KPU_MAX_EVENTS];

	for (; first < run->metric_count; first++) {
		struct snippet_metric *metric = &run->metrics[first];

		metric->err = counters_add(&group, metric->event);
		if (metric->err == -EBUSY && group.count)
			break;
		if (metric->err)
			continue;
		members[group.count - 1] = metric;
		metric->method = counter_read_method(&group.members[group.count - 1]);
	}
	if (group.count)
		count_samples(runner, &group, members);
	counters_close(&group);
	return first;
}

static int measure(struct runner *runner)
{
	struct snippet_run *run = runner->run;

	gate_open(&run->gate, run->cpu, run->request->cpu < 0, run->request->timeout_ns);
	time_until_sure(runner);
	/* Counters belong to one CPU, so the search for a quiet one ends here. */
	sharing_end(&run->gate.sharing);
	for (size_t next = METRIC_FIRST_EVENT; next < run->metric_count;)
		next = count_group(runner, next);
	gate_close(&run->gate);
	return check_runs(runner);
}

int snippet_run(void *data)
{
	struct runner runner = { .run = data };
	int err;

	if (frame_open(&runner.frame))
		return -1;
	err = prepare(&runner) ?: measure(&runner);
	program_unload(&runner.program);
	frame_close(&runner.frame);
	return err;
}
