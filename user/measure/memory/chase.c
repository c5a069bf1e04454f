// SPDX-License-Identifier: GPL-2.0
#include "measure/chain.h"
#include "measure/core/cycles.h"
#include "measure/machine.h"
#include "measure/memory/chase.h"
#include "result/stats.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/node.h"
#include "util/error.h"

#define STEPS KPU_MAX_CHASE_STEPS
#define TIMED_SAMPLES 5
#define WARM_LAPS 2
/* Linking a longer ring has already left in the caches what a lap would. */
#define WARM_SAMPLES_MAX 24
#define BRACKET_SAMPLES 64

/* The medians of the last @count samples; the cycles are NAN unless the PMU counted them all. */
static void last_samples(const struct chaser *chaser, size_t count, double *ticks, double *cycles)
{
	const struct batch *batch = chaser->batch;
	const struct batch_counter *counter = &batch->counters[0];
	bool counted = chaser->counters.count && !counter->err;
	double times[BRACKET_SAMPLES], counts[BRACKET_SAMPLES];

	count = min(count, batch->samples);
	for (size_t i = 0; i < count; i++) {
		times[i] = batch->ticks[batch->samples - 1 - i];
		counts[i] = counter->counts[batch->samples - 1 - i];
		counted &= counts[i] && counts[i] != KPU_COUNT_INVALID;
	}
	*ticks = stats_median(times, count);
	*cycles = counted ? stats_median(counts, count) : NAN;
}

/* Through read(), the system calls around each sample would disturb the caches under test. */
static void open_cycle_counter(struct chaser *chaser, int cpu)
{
	if (event_parse(&chaser->cycles_event, "cycles", LEVEL_USER, cpu))
		error_clear();
	else if (!counters_add(&chaser->counters, &chaser->cycles_event) &&
		 !side_user(&chaser->counters, true).direct)
		counters_close(&chaser->counters);
}

static int add_side(struct chaser *chaser, struct side side)
{
	struct chase_side *added = &chaser->on[chaser->side_count++];
	struct kpu_probe empty = { .op = KPU_OP_EMPTY };

	added->side = side;
	if (side.run(&added->side, &empty, BRACKET_SAMPLES, chaser->batch))
		return -1;
	last_samples(chaser, BRACKET_SAMPLES, &added->bracket_ticks, &added->bracket_cycles);
	return 0;
}

/* The counter and the kernel side are bound to a CPU. */
static int settle_on(struct chaser *chaser, int cpu)
{
	struct counters *counters = &chaser->counters;

	counters_close(counters);
	*counters = (struct counters){ .cpu = cpu };
	free(chaser->cycles_event.name);
	chaser->cycles_event = (struct event){};
	open_cycle_counter(chaser, cpu);
	chaser->side_count = 0;
	if (chaser->sides.user && add_side(chaser, side_user(counters, true)))
		return -1;
	if (chaser->sides.kernel)
		return add_side(chaser, side_kernel(&chaser->sides.module, cpu, counters));
	return 0;
}

int chaser_open(struct chaser *chaser, struct result *result, enum side_choice choice, int cpu)
{
	bool roam = cpu < 0 && !node_has_neighbours();

	*chaser = (struct chaser){ .batch = xcalloc(1, sizeof(*chaser->batch)) };
	cpu = machine_enter(result, cpu);
	if (cpu < 0 || sides_open(&chaser->sides, choice, result))
		return -1;
	chaser->emulated = machine_is_emulated(result);
	gate_open(&chaser->gate, cpu, roam, 0);
	return settle_on(chaser, cpu);
}

void chaser_close(struct chaser *chaser)
{
	gate_close(&chaser->gate);
	sides_close(&chaser->sides);
	counters_close(&chaser->counters);
	free(chaser->cycles_event.name);
	free(chaser->batch);
}

const char *chaser_method(const struct chase_side *side)
{
	return isnan(side->bracket_cycles) ? "chain" : "pmu";
}

int chaser_run(struct chaser *chaser, u64 timeout_ns, int (*pass)(void *context), void *context)
{
	struct gate *gate = &chaser->gate;
	unsigned int doubts;

	gate->deadline = clock_ns() + timeout_ns;
	do {
		doubts = gate->sharing.doubts;
		if (pass(context))
			return -1;
	} while (doubts != gate->sharing.doubts && gate_retry(gate));
	return 0;
}

static int take_reading(struct chaser *chaser, size_t side, struct ring ring, size_t samples,
			struct latency *reading)
{
	struct kpu_probe probe = chain_probe(ring.region, ring.start, STEPS);
	struct chase_side *on = &chaser->on[side];
	double ticks, cycles;

	if (on->side.run(&on->side, &probe, samples, chaser->batch))
		return -1;
	last_samples(chaser, TIMED_SAMPLES, &ticks, &cycles);
	ticks -= on->bracket_ticks;
	cycles -= on->bracket_cycles;
	*reading = (struct latency){
		.cycles = (isnan(cycles) ? ticks * cycles_per_tick() : cycles) / STEPS,
		.ns = ticks * clock_ns_per_tick() / STEPS,
		.shared = true,
	};
	return interrupt_check();
}

static size_t samples_for(const struct chaser *chaser, struct ring ring)
{
	size_t warm = DIV_ROUND_UP(WARM_LAPS * ring.length, STEPS);

	if (chaser->emulated)
		return 1;
	return min(warm, (size_t)WARM_SAMPLES_MAX) + TIMED_SAMPLES;
}

static void keep_best(struct latency *best, const struct latency *reading)
{
	if (!best->cycles || (best->shared && !reading->shared) ||
	    (best->shared == reading->shared && reading->cycles < best->cycles))
		*best = *reading;
}

int chase_now(struct chaser *chaser, size_t side, struct ring ring, struct latency *best)
{
	struct latency reading;

	if (take_reading(chaser, side, ring, samples_for(chaser, ring), &reading))
		return -1;
	keep_best(best, &reading);
	return 0;
}

int chase(struct chaser *chaser, size_t side, struct ring ring, struct latency *best)
{
	struct gate *gate = &chaser->gate;
	struct latency reading;
	bool began_quiet;

	do {
		gate_enter(gate);
		began_quiet = gate->was_quiet;
		if (gate->sharing.cpu != chaser->counters.cpu &&
		    settle_on(chaser, gate->sharing.cpu))
			return -1;
		if (take_reading(chaser, side, ring, samples_for(chaser, ring), &reading))
			return -1;
	} while (!gate_leave(gate));
	reading.shared = !began_quiet || !gate->was_quiet;
	keep_best(best, &reading);
	return 0;
}

int chase_flushed(struct chaser *chaser, size_t side, struct ring ring, size_t stride,
		  struct latency *best)
{
	struct kpu_probe evict = chain_probe(ring.region, 0, 0);
	struct side flusher = side_user(NULL, false);
	struct latency reading;

	evict.op = KPU_OP_EVICT;
	evict.stride = stride;
	for (size_t done = 0; done < STEPS; done += KPU_MAX_SAMPLES)
		if (flusher.run(&flusher, &evict, KPU_MAX_SAMPLES, chaser->batch))
			return -1;
	if (take_reading(chaser, side, ring, 1, &reading))
		return -1;
	keep_best(best, &reading);
	return 0;
}
