// SPDX-License-Identifier: GPL-2.0
#include "jit/guard.h"
#include "measure/window/window.h"
#include "result/stats.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "util/error.h"

#define WARM_SHOTS 2
#define BATCH_SHOTS 12
#define ATTEMPTS 3
#define CANARIES 2
#define ROUTINES_MAX (WINDOW_GRID_MAX + CANARIES)
#define USERS_FILLER "the filler"

struct sampler {
	struct window_sampler base;
	struct window_rig *rig;
	const struct pattern *pattern;
};

struct routines {
	struct program program;
	size_t entries[ROUTINES_MAX];
	size_t count;
};

int window_rig_open(struct window_rig *rig, int cpu, bool roam, u64 timeout_ns)
{
	*rig = (struct window_rig){ .attempts = ATTEMPTS };
	if (frame_open(&rig->frame))
		return -1;
	if (miss_pool_open(&rig->pool)) {
		frame_close(&rig->frame);
		return -1;
	}
	bracket_two_misses(&rig->bracket, &rig->frame);
	gate_open(&rig->gate, cpu, roam, timeout_ns);
	return 0;
}

void window_rig_close(struct window_rig *rig)
{
	gate_close(&rig->gate);
	bracket_release(&rig->bracket);
	miss_pool_close(&rig->pool);
	frame_close(&rig->frame);
}

/* The canaries come last: a count that fits in the known window only when whole, and one beyond. */
static int load_routines(struct routines *routines, const struct sampler *sampler,
			 const unsigned int *fillers, size_t count)
{
	const struct window_rig *rig = sampler->rig;
	struct code code = {};
	int err;

	routines->count = 0;
	for (size_t i = 0; i < count; i++)
		routines->entries[routines->count++] =
			routine_of_pattern(&code, &rig->bracket, sampler->pattern, fillers[i]);
	for (unsigned int i = 1; rig->known && i <= CANARIES; i++)
		routines->entries[routines->count++] =
			routine_of_pattern(&code, &rig->bracket, rig->known_pattern,
					   i * rig->known->fits * 3 / 4);
	err = program_load(&routines->program, &code);
	code_release(&code);
	return err;
}

static void shoot_batch(struct window_rig *rig, const struct program *program, size_t entry,
			double *ticks)
{
	u64 began;

	do {
		gate_enter(&rig->gate);
		began = clock_ns();
		for (int shot = -WARM_SHOTS; shot < BATCH_SHOTS; shot++) {
			guard_beat();
			miss_pool_draw(&rig->pool, &rig->frame);
			program_call(program, entry);
			ticks[max(shot, 0)] = frame_ticks(&rig->frame);
		}
	} while (!gate_leave(&rig->gate));
	gate_credit(&rig->gate, began);
}

/*
 * Slow shots met a refresh or other traffic, and the very fastest a line that came back early. A
 * mean over the rest also sees between the steps of a coarse timer.
 */
static double typical_ns(double *ticks, size_t count)
{
	size_t first = count / 8, end = count / 2;
	double total = 0;

	stats_sort(ticks, count);
	for (size_t i = first; i < end; i++)
		total += ticks[i];
	return total / (end - first) * clock_ns_per_tick();
}

static void time_routines(struct window_rig *rig, const struct routines *routines,
			  unsigned int rounds, double *ns)
{
	size_t shots = (size_t)rounds * BATCH_SHOTS;
	double *ticks __autofree = xcalloc(routines->count * shots, sizeof(*ticks));

	for (size_t shot = 0; shot < shots; shot += BATCH_SHOTS)
		for (size_t i = 0; i < routines->count; i++)
			shoot_batch(rig, &routines->program, routines->entries[i],
				    ticks + i * shots + shot);
	for (size_t i = 0; i < routines->count; i++)
		ns[i] = typical_ns(ticks + i * shots, shots);
}

/* A sibling that mostly waits takes no issue slots, but still takes its half of the window. */
static bool canaries_agree(struct window_rig *rig, const double *canary_ns)
{
	double half_step = (rig->known->high_ns - rig->known->low_ns) / 2;

	if (canary_ns[1] - canary_ns[0] > half_step)
		return true;
	if (canary_ns[1] < rig->known->low_ns + half_step) {
		rig->outgrown = true;
		return true;
	}
	return false;
}

static int sample(struct window_sampler *base, const unsigned int *fillers, size_t count,
		  unsigned int rounds, double *ns)
{
	struct sampler *sampler = container_of(base, struct sampler, base);
	struct window_rig *rig = sampler->rig;
	double all_ns[ROUTINES_MAX] = {};
	struct routines routines;

	if (load_routines(&routines, sampler, fillers, count))
		return -1;
	do {
		u64 deadline = rig->gate.deadline;

		time_routines(rig, &routines, rounds, all_ns);
		if (!rig->known || canaries_agree(rig, all_ns + count))
			break;
		/* Work that is thrown away was waiting after all. */
		rig->gate.deadline = deadline;
	} while (gate_retry(&rig->gate));
	program_unload(&routines.program);
	for (size_t i = 0; i < count; i++)
		ns[i] = all_ns[i];
	return interrupt_check();
}

int window_measure(struct window_rig *rig, const struct pattern *pattern, struct window *window)
{
	struct sampler sampler = { { sample, rig->attempts }, rig, pattern };
	int err = window_search(&sampler.base, window);

	window->shared = rig->gate.given_up;
	return err;
}

struct guarded {
	struct window_rig *rig;
	const struct code *filler;
	struct window window;
	struct gate gate;
	bool outgrown;
};

static int check_in_child(void *data)
{
	struct guarded *guarded = data;
	struct snippet snippet = { .body = *guarded->filler };
	bool keeps_reserved;

	if (snippet_try(&snippet, &guarded->rig->frame, USERS_FILLER, &keeps_reserved))
		return -1;
	if (!keeps_reserved)
		return fail_usage(
			"%s changes %s, which holds the second miss; use another register",
			USERS_FILLER, emitter_native.reserved_register);
	return 0;
}

int window_check_filler(struct window_rig *rig, const struct code *filler)
{
	struct guarded guarded = { .rig = rig, .filler = filler };

	return guard_run(USERS_FILLER, check_in_child, &guarded);
}

static int measure_in_child(void *data)
{
	struct guarded *guarded = data;
	struct window_rig *rig = guarded->rig;
	struct pattern pattern;
	int err;

	pattern_of_code(&pattern, guarded->filler);
	err = window_measure(rig, &pattern, &guarded->window);
	pattern_release(&pattern);
	guarded->gate = rig->gate;
	guarded->outgrown = rig->outgrown;
	return err;
}

int window_measure_guarded(struct window_rig *rig, const struct code *filler, struct window *window)
{
	struct guarded *guarded = guard_share(sizeof(*guarded));
	int err;

	guarded->rig = rig;
	guarded->filler = filler;
	err = guard_run(USERS_FILLER, measure_in_child, guarded);
	if (!err) {
		*window = guarded->window;
		rig->outgrown = guarded->outgrown;
		/* The child may have moved to another CPU, but we have not. */
		guarded->gate.sharing.cpu = rig->gate.sharing.cpu;
		guarded->gate.was_quiet = false;
		rig->gate = guarded->gate;
	}
	guard_unshare(guarded, sizeof(*guarded));
	return err;
}
