// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kpu/probe.h"
#include "measure/cycles.h"
#include "measure/loops.h"

/* A timing spans this many grains of the timer, which bounds its rounding error. */
#define SPAN_GRAINS 64
#define ROUNDS_MAX (1 << 16)
#define CALIBRATION_TRIES 32
#define BEST_OF 5

struct loop {
	void (*run)(u64 rounds);
	u64 rounds;
	u64 floor; /* the ticks of a single round, with the timer and the call */
};

static u64 time_loop(const struct loop *loop, u64 rounds)
{
	u64 start = kpu_ticks();

	loop->run(rounds);
	return kpu_ticks() - start;
}

static u64 time_best(const struct loop *loop, u64 rounds, int tries)
{
	u64 best = UINT64_MAX;

	while (tries--)
		best = min(best, time_loop(loop, rounds));
	return best;
}

u64 timer_grain(void)
{
	u64 grain = UINT64_MAX;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		u64 start = kpu_ticks(), now;

		do
			now = kpu_ticks();
		while (now == start);
		grain = min(grain, now - start);
	}
	return grain;
}

/* The mean of the faster half, since the least of them would be rounded down by a grain. */
static u64 loop_floor(const struct loop *loop)
{
	u64 limit = time_best(loop, 1, CALIBRATION_TRIES) + timer_grain();
	u64 total = 0, count = 0;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		u64 ticks = time_loop(loop, 1);

		if (ticks <= limit) {
			total += ticks;
			count++;
		}
	}
	return count ? total / count : limit;
}

static double rounds_per_tick(struct loop *loop)
{
	u64 ticks;

	if (!loop->rounds) {
		u64 span = SPAN_GRAINS * timer_grain();

		loop->floor = loop_floor(loop);
		loop->rounds = 4;
		while (loop->rounds < ROUNDS_MAX && time_best(loop, loop->rounds, BEST_OF) < span)
			loop->rounds += loop->rounds / 2;
	}
	/* Other work may have pushed the loop out of the caches. */
	loop->run(2);
	ticks = time_loop(loop, loop->rounds + 1);
	return (double)loop->rounds / (ticks > loop->floor ? ticks - loop->floor : 1);
}

double cycles_per_tick_once(void)
{
	static struct loop chain = { .run = loop_chain };

	return rounds_per_tick(&chain) * LOOP_CHAIN_CYCLES;
}

double nops_per_tick_once(void)
{
	static struct loop nops = { .run = loop_nops };

	return rounds_per_tick(&nops) * LOOP_NOPS;
}

double cycles_per_tick(void)
{
	double best = 0, second = 0;

	/* The best reading is the one that rounding flattered most. */
	for (int i = 0; i < BEST_OF; i++) {
		double rate = cycles_per_tick_once();

		second = fmax(second, fmin(best, rate));
		best = fmax(best, rate);
	}
	return second;
}
