// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "kpu/probe.h"
#include "measure/core/cycles.h"
#include "measure/core/loops.h"

/* A timing spans this many grains of the timer, which bounds its rounding error. */
#define SPAN_GRAINS 64
#define ROUNDS_LEAST 16
#define ROUNDS_MAX (1 << 16)
#define TRIES 32
#define BEST_OF 5
#define USUAL_WIDTH 6

/* All from the chain, which a busy sibling hardly slows: the NOPs might run at half speed. */
struct calibration {
	u64 chain_rounds;
	u64 nop_rounds;
	double overhead; /* the ticks that the timer and the call add */
};

static u64 time_loop(void (*loop)(u64 rounds), u64 rounds)
{
	u64 start = kpu_ticks();

	loop(rounds);
	return kpu_ticks() - start;
}

u64 timer_grain(void)
{
	u64 grain = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		u64 start = kpu_ticks(), now;

		do
			now = kpu_ticks();
		while (now == start);
		grain = min(grain, now - start);
	}
	return grain;
}

/* The mean of the undisturbed timings, since the least of them is rounded down. */
static double chain_ticks(u64 rounds, u64 grain)
{
	u64 ticks[TRIES], best = UINT64_MAX, total = 0, count = 0;

	for (int i = 0; i < TRIES; i++) {
		ticks[i] = time_loop(loop_chain, rounds);
		best = min(best, ticks[i]);
	}
	for (int i = 0; i < TRIES; i++) {
		if (ticks[i] <= best + grain) {
			total += ticks[i];
			count++;
		}
	}
	return (double)total / count;
}

static const struct calibration *calibration(void)
{
	static struct calibration known;
	double one, many;
	u64 grain, rounds = ROUNDS_LEAST;

	if (known.chain_rounds)
		return &known;
	grain = timer_grain();
	while ((many = chain_ticks(rounds, grain)) < SPAN_GRAINS * grain && rounds < ROUNDS_MAX)
		rounds += rounds / 2;
	one = chain_ticks(1, grain);
	known.overhead = fmax(one - (many - one) / (rounds - 1), 0);
	known.nop_rounds = DIV_ROUND_UP(rounds * LOOP_CHAIN_CYCLES * USUAL_WIDTH, LOOP_NOPS);
	known.chain_rounds = rounds;
	return &known;
}

static double rounds_per_tick(void (*loop)(u64 rounds), u64 rounds)
{
	double overhead = calibration()->overhead;

	/* Other work may have pushed the loop out of the caches. */
	loop(2);
	return rounds / fmax(time_loop(loop, rounds) - overhead, 1);
}

double cycles_per_tick_once(void)
{
	return rounds_per_tick(loop_chain, calibration()->chain_rounds) * LOOP_CHAIN_CYCLES;
}

double nops_per_tick_once(void)
{
	return rounds_per_tick(loop_nops, calibration()->nop_rounds) * LOOP_NOPS;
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
