// SPDX-License-Identifier: GPL-2.0
#include "measure/memory/levels.h"
#include "measure/step.h"
#include "result/stats.h"

/* A load that takes this share of a flushed one's time came from memory. */
#define MEMORY_SHARE 0.7
/* The points within this share of a level's latency are on its plateau. */
#define PLATEAU_SHARE 0.15
/* A level ends halfway to the next, on a log scale, but at the latest where loads take so long. */
#define END_RATIO_MAX 2.2
#define STEADY_SPREAD 0.05

/* Shares of the cost of a miss. */
#define TLB_ALL_HIT 0.05
#define TLB_CLEARLY_MISSING 0.15
#define TLB_FADED 0.25

const char *const level_status_names[] = {
	[LEVEL_INCONCLUSIVE] = "inconclusive",
	[LEVEL_APPROXIMATE] = "approximate",
	[LEVEL_OK] = "ok",
};

/* The last point not above @cycles. Noise only adds time, so slower points before it do not count. */
static size_t last_within(const struct latency_curve *curve, double cycles)
{
	size_t last = curve->count - 1;

	while (last && curve->at[last].cycles > cycles)
		last--;
	return last;
}

static bool any_shared(const struct latency_curve *curve, size_t first, size_t last)
{
	for (size_t i = first; i <= last; i++)
		if (curve->at[i].shared)
			return true;
	return false;
}

static struct found_level plateau_over(const struct latency_curve *curve, size_t first, size_t last)
{
	double cycles[CURVE_POINTS_MAX], ns[CURVE_POINTS_MAX];
	size_t count = 0;
	struct stats stats;

	for (size_t i = min(first, last); i <= last; i++, count++) {
		cycles[count] = curve->at[i].cycles;
		ns[count] = curve->at[i].ns;
	}
	stats = stats_of(cycles, count);
	return (struct found_level){
		.cycles = stats.median,
		.ns = stats_median(ns, count),
		.spread = (stats.q3 - stats.q1) / stats.median,
	};
}

static struct found_level cache_below(const struct latency_curve *curve, size_t first,
				      const struct step *step)
{
	struct found_level level = plateau_over(curve, first, step->last_low);
	double end = fmin(sqrt(level.cycles * step->high), END_RATIO_MAX * level.cycles);
	size_t low = last_within(curve, level.cycles * (1 + PLATEAU_SHARE));
	size_t size = max(last_within(curve, end), low);
	size_t high = min(max(step->first_high, size + 1), curve->count - 1);
	bool exact = high == low + 1 && !any_shared(curve, first, high);

	level.status = exact ? LEVEL_OK : LEVEL_APPROXIMATE;
	level.low = curve->sizes[low];
	level.size = curve->sizes[size];
	level.high = curve->sizes[high];
	return level;
}

/* A few lines in one set suffer less from a sibling than a ring that fills the whole cache. */
static void confirm_l1(struct found_level *l1, size_t bytes)
{
	if (l1->status == LEVEL_INCONCLUSIVE || l1->size == bytes)
		return;
	l1->status = LEVEL_APPROXIMATE;
	if (bytes >= l1->low && bytes <= 2 * l1->size) {
		l1->size = bytes;
		l1->high = max(l1->high, bytes);
	}
}

static struct found_level memory_level(const struct latency_curve *curve, struct latency flushed,
				       size_t first)
{
	struct found_level level = plateau_over(curve, first, curve->count - 1);
	bool agrees = fabs(level.ns - flushed.ns) <= PLATEAU_SHARE * level.ns;

	level.status = agrees && level.spread <= STEADY_SPREAD ? LEVEL_OK : LEVEL_APPROXIMATE;
	return level;
}

struct cache_levels cache_levels_find(const struct latency_curve *curve, struct latency flushed,
				      size_t l1_bytes)
{
	static const struct step_rule rule = { .plateau = 4, .flat = PLATEAU_SHARE, .rise = 1.5 };
	double ceiling = MEMORY_SHARE * flushed.cycles, heights[CURVE_POINTS_MAX];
	size_t first = 0, in_memory = last_within(curve, ceiling) + 1, found;
	struct cache_levels levels = { .reached_memory = in_memory + rule.plateau <= curve->count };
	struct step steps[CACHE_LEVELS];

	/* Memory is rough on a shared machine, and its scatter would hide the last step. */
	for (size_t i = 0; i < curve->count; i++)
		heights[i] = fmin(curve->at[i].cycles, ceiling);
	found = steps_find(heights, curve->count, &rule, steps, CACHE_LEVELS);
	if (!found)
		return (struct cache_levels){};

	for (size_t i = 0; i < found; first = steps[i++].first_high)
		levels.caches[i] = cache_below(curve, first, &steps[i]);
	confirm_l1(&levels.caches[0], l1_bytes);
	if (levels.reached_memory) {
		levels.memory = memory_level(curve, flushed, in_memory);
		return levels;
	}
	levels.memory = (struct found_level){ LEVEL_APPROXIMATE, .cycles = flushed.cycles,
					      .ns = flushed.ns };
	if (found < CACHE_LEVELS && first < in_memory) {
		struct found_level *open = &levels.caches[found];

		*open = plateau_over(curve, first, in_memory - 1);
		open->low = curve->sizes[last_within(curve, open->cycles * (1 + PLATEAU_SHARE))];
	}
	return levels;
}

static struct found_level tlb_below(const struct latency_curve *curve, size_t first,
				    const struct step *step, double hit)
{
	double floor = plateau_over(curve, first, step->last_low).cycles;
	double rise = step->high - floor;
	size_t low = min(last_within(curve, floor + TLB_ALL_HIT * rise), curve->count - 2);
	size_t high = max(step->first_high, low + 1);
	bool exact = !first && !any_shared(curve, 0, high) &&
		     curve->at[low + 1].cycles > floor + TLB_CLEARLY_MISSING * rise;
	struct found_level level = plateau_over(curve, high, min(high + 4, curve->count - 1));

	level.status = exact ? LEVEL_OK : LEVEL_APPROXIMATE;
	level.low = curve->sizes[low];
	level.size = curve->sizes[exact ? low : last_within(curve, floor + TLB_FADED * rise)];
	level.high = max(curve->sizes[high], level.size);
	level.ns *= 1 - hit / level.cycles;
	level.cycles -= hit;
	return level;
}

void tlb_levels_find(const struct latency_curve *curve, struct found_level levels[TLB_LEVELS])
{
	static const struct step_rule rule = { .plateau = 4, .flat = 0.1, .rise = 1.5 };
	double heights[CURVE_POINTS_MAX] = {};
	struct step steps[TLB_LEVELS];
	size_t first = 0, found;

	for (size_t i = 0; i < curve->count; i++)
		heights[i] = curve->at[i].cycles;
	found = steps_find(heights, curve->count, &rule, steps, TLB_LEVELS);
	for (size_t i = 0; i < TLB_LEVELS; i++)
		levels[i] = (struct found_level){};
	for (size_t i = 0; i < found; first = steps[i++].first_high)
		levels[i] = tlb_below(curve, first, &steps[i],
				      plateau_over(curve, 0, steps[0].last_low).cycles);
}
