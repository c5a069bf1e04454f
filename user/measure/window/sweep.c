// SPDX-License-Identifier: GPL-2.0
#include "jit/routine.h"
#include "measure/core/cycles.h"
#include "measure/core/gate.h"
#include "measure/core/loops.h"
#include "measure/listing.h"
#include "measure/machine.h"
#include "measure/window/miss_pool.h"
#include "measure/window/sweep_report.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/progress.h"
#include "util/error.h"

#define WARM_SHOTS 2
#define BATCH_SHOTS 10
#define MISS_SHOTS 1000

/* The fillers of a series so far. Each point adds one. */
struct series {
	struct code body;
	size_t entry;
	double *ticks;
};

struct sweep {
	struct frame frame;
	const struct sweep_request *request;
	struct bracket bracket;
	struct miss_pool pool;
	struct region lines;
	struct gate gate;
	struct series series[ACCESS_COUNT];
	struct sweep_curves curves;
};

static void add_filler(struct series *series, unsigned int index, u64 stride)
{
	for (int access = 0; access < ACCESS_COUNT; access++)
		emitter_native.access(&series[access].body, access, index, stride);
}

static size_t add_routine(struct code *code, const struct bracket *bracket, struct series *series)
{
	code->broken |= series->body.broken;
	return routine_of_bytes(code, bracket, series->body.bytes, series->body.size);
}

static void shoot_batch(struct sweep *sweep, const struct program *program, enum access access,
			unsigned int fillers, double *ticks, int shots)
{
	const struct sweep_request *request = sweep->request;
	size_t cold = request->cached || access == ACCESS_NOP ? 0 : request->stride ? fillers : 1;
	u64 began;

	do {
		gate_enter(&sweep->gate);
		began = clock_ns();
		for (int shot = -WARM_SHOTS; shot < shots; shot++) {
			loop_evict(sweep->lines.start, cold, request->stride);
			miss_pool_draw(&sweep->pool, &sweep->frame);
			program_call(program, sweep->series[access].entry);
			ticks[max(shot, 0)] = frame_ticks(&sweep->frame);
		}
	} while (!gate_leave(&sweep->gate));
	gate_credit(&sweep->gate, began);
}

static struct stats without_outliers(double *ticks, size_t count, u64 outlier)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (ticks[i] < outlier)
			ticks[kept++] = ticks[i];
	return stats_of(ticks, kept);
}

static int measure_point(struct sweep *sweep, unsigned int fillers)
{
	const struct sweep_request *request = sweep->request;
	struct program program;
	struct code code = {};
	int err;

	for (int access = 0; access < ACCESS_COUNT; access++)
		sweep->series[access].entry = add_routine(&code, &sweep->bracket,
							  &sweep->series[access]);
	err = program_load(&program, &code);
	code_release(&code);
	if (err)
		return -1;
	for (u64 done = 0; done < request->tries && !interrupted(); done += BATCH_SHOTS)
		for (int access = 0; access < ACCESS_COUNT; access++)
			shoot_batch(sweep, &program, access, fillers,
				    sweep->series[access].ticks + done,
				    min(request->tries - done, (u64)BATCH_SHOTS));
	program_unload(&program);
	for (int access = 0; access < ACCESS_COUNT; access++)
		sweep->curves.ticks[access][fillers - request->from] =
			without_outliers(sweep->series[access].ticks, request->tries,
					 request->outlier_ticks);
	return interrupt_check();
}

static int measure_miss(struct sweep *sweep)
{
	double ticks[MISS_SHOTS];
	struct bracket bracket;
	struct program program;
	struct code code = {};
	size_t entry;
	int err;

	bracket_two_misses(&bracket, &sweep->frame);
	entry = routine_of_bytes(&code, &bracket, NULL, 0);
	err = program_load(&program, &code);
	code_release(&code);
	bracket_release(&bracket);
	if (err)
		return -1;
	for (int shot = 0; shot < MISS_SHOTS; shot++) {
		miss_pool_draw(&sweep->pool, &sweep->frame);
		program_call(&program, entry);
		ticks[shot] = frame_ticks(&sweep->frame);
	}
	program_unload(&program);
	stats_sort(ticks, MISS_SHOTS);
	sweep->curves.timer_grain = timer_grain();
	sweep->curves.miss_ticks = stats_quantile(ticks, MISS_SHOTS, 0.1);
	return 0;
}

/* A point costs in proportion to its fillers. */
static double share_done(const struct sweep_request *request, double fillers)
{
	double from = request->from, end = request->to + 1;

	return (fillers * fillers - from * from) / (end * end - from * from);
}

static int measure_points(struct sweep *sweep)
{
	const struct sweep_request *request = sweep->request;

	for (int access = 0; access < ACCESS_COUNT; access++)
		code_release(&sweep->series[access].body);
	for (unsigned int fillers = 0; fillers <= request->to; fillers++) {
		if (fillers >= request->from) {
			progress_show("rob sweep", share_done(request, fillers));
			if (measure_point(sweep, fillers))
				return -1;
		}
		add_filler(sweep->series, fillers, request->stride);
		/* Unwritten, every line would lie in the shared zero page. */
		sweep->lines.start[fillers * request->stride] = 1;
	}
	return 0;
}

/* Starts over if what passed for a quiet core was not. */
static int measure_until_sure(struct sweep *sweep)
{
	unsigned int doubts;

	do {
		doubts = sweep->gate.sharing.doubts;
		if (measure_points(sweep))
			return -1;
	} while (sweep->gate.sharing.doubts != doubts && gate_retry(&sweep->gate));
	return 0;
}

static int sweep_open(struct sweep *sweep, int cpu)
{
	const struct sweep_request *request = sweep->request;

	sweep->curves.from = request->from;
	sweep->curves.count = request->to - request->from + 1;
	sweep->curves.tries = request->tries;
	for (int access = 0; access < ACCESS_COUNT; access++) {
		sweep->series[access].ticks = xcalloc(request->tries, sizeof(double));
		sweep->curves.ticks[access] = xcalloc(sweep->curves.count, sizeof(struct stats));
	}
	if (frame_open(&sweep->frame) || miss_pool_open(&sweep->pool) ||
	    region_map(&sweep->lines, request->to * request->stride + sizeof(u64), BACKING_BASE, 0))
		return -1;
	sweep->frame.pointers[0] = (uintptr_t)sweep->lines.start;
	bracket_unfenced(&sweep->bracket, &sweep->frame);
	gate_open(&sweep->gate, cpu, request->cpu < 0, request->timeout_ns);
	return 0;
}

static void sweep_close(struct sweep *sweep)
{
	gate_close(&sweep->gate);
	bracket_release(&sweep->bracket);
	region_unmap(&sweep->lines);
	miss_pool_close(&sweep->pool);
	frame_close(&sweep->frame);
	for (int access = 0; access < ACCESS_COUNT; access++) {
		code_release(&sweep->series[access].body);
		free(sweep->series[access].ticks);
		free(sweep->curves.ticks[access]);
	}
}

int sweep_measure(struct result *result, const struct sweep_request *request)
{
	struct sweep sweep = { .request = request };
	int cpu = machine_enter(result, request->cpu), err;

	if (cpu < 0)
		return -1;
	err = sweep_open(&sweep, cpu) ?: measure_miss(&sweep) ?: measure_until_sure(&sweep);
	progress_clear();
	if (!err) {
		sweep.curves.shared = sweep.gate.given_up;
		sweep.curves.emulated = machine_is_emulated(result);
		result_set_machine(result, "cpu", v_int(sweep.gate.sharing.cpu));
		result_set_machine(result, "ns_per_tick", v_real(clock_ns_per_tick()));
		sweep_report(&sweep.curves, result);
		gate_note(&sweep.gate, result);
	}
	sweep_close(&sweep);
	return err;
}

void sweep_list_code(struct result *result, const struct sweep_request *request, struct code *code)
{
	struct series series[ACCESS_COUNT] = {};
	struct frame frame = {};
	struct bracket bracket;

	bracket_unfenced(&bracket, &frame);
	for (unsigned int i = 0; i < request->from; i++)
		add_filler(series, i, request->stride);
	for (int access = 0; access < ACCESS_COUNT; access++) {
		size_t entry = add_routine(code, &bracket, &series[access]);

		listing_add(result, sweep_series_names[access], code, entry);
		code_release(&series[access].body);
	}
	bracket_release(&bracket);
}
