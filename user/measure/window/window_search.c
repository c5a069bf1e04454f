// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/step.h"
#include "measure/window/window_search.h"

/* Points on either side of a step, which make its plateaus. */
#define MARGIN 6
#define FINE_POINTS 48
#define COARSE_ROUNDS 3
#define FINE_ROUNDS 4
#define FINAL_ROUNDS 12
#define FINAL_TRIES 4

/* A second miss that no longer overlaps adds 50 to 90%. The fillers themselves add a slope. */
static const struct step_rule rule = { .plateau = 3, .flat = 0.12, .rise = 1.25 };

struct grid {
	unsigned int fillers[WINDOW_GRID_MAX];
	size_t count;
};

static void coarse_grid(struct grid *grid)
{
	size_t beyond = 0;

	grid->count = 0;
	for (unsigned int n = 0; beyond < rule.plateau; n += max(n / 8, 2U)) {
		grid->fillers[grid->count++] = n;
		beyond += n > WINDOW_FILLERS_MAX;
	}
}

static unsigned int step_width(const struct window *window)
{
	return window->first_high - window->last_low;
}

/* Returns the distance between the points. */
static unsigned int grid_around(struct grid *grid, const struct window *window)
{
	unsigned int stride = DIV_ROUND_UP(step_width(window), FINE_POINTS);
	unsigned int n = window->last_low - min(window->last_low, MARGIN * stride);

	for (grid->count = 0; n <= window->first_high + MARGIN * stride; n += stride)
		grid->fillers[grid->count++] = n;
	return stride;
}

/* A later timing of the same count rests on more samples, and replaces the earlier one. */
static void record_point(struct window *window, unsigned int fillers, double ns)
{
	struct window_point *point = window->points, *end = point + window->point_count;

	while (point < end && point->fillers < fillers)
		point++;
	if (point == end || point->fillers != fillers) {
		if (window->point_count == WINDOW_POINTS_MAX)
			return;
		memmove(point + 1, point, (end - point) * sizeof(*point));
		window->point_count++;
	}
	*point = (struct window_point){ fillers, ns };
}

/* Returns 1 and moves the window's step if the grid has one, else 0, or -1. */
static int look(struct window_sampler *sampler, const struct grid *grid, unsigned int rounds,
		struct window *window)
{
	double ns[WINDOW_GRID_MAX];
	struct step step;

	if (sampler->sample(sampler, grid->fillers, grid->count, rounds, ns))
		return -1;
	for (size_t i = 0; i < grid->count; i++)
		record_point(window, grid->fillers[i], ns[i]);
	if (!steps_find(ns, grid->count, &rule, &step, 1))
		return 0;
	window->last_low = grid->fillers[step.last_low];
	window->fits = grid->fillers[step.middle];
	window->first_high = grid->fillers[step.first_high];
	window->low_ns = step.low;
	window->high_ns = step.high;
	return 1;
}

/* Until the points are one filler apart. A ramp does not get narrower, and ends the search. */
static int narrow(struct window_sampler *sampler, struct window *window)
{
	unsigned int stride, width;
	struct grid grid;
	int seen;

	do {
		width = step_width(window);
		stride = grid_around(&grid, window);
		seen = look(sampler, &grid, FINE_ROUNDS, window);
		if (seen <= 0)
			return seen;
	} while (stride > 1 && step_width(window) <= width / 2);
	return stride == 1;
}

/* Cores that allocate in groups, or from several pools, spread the step over a few counts. */
static bool is_clear(const struct window *window)
{
	return step_width(window) <= max(4U, window->fits / 16);
}

static int confirm(struct window_sampler *sampler, struct window *window)
{
	bool was_clear = false;

	for (int try = 0; try < FINAL_TRIES; try++) {
		unsigned int before = window->fits;
		struct grid grid;
		int seen;

		if (grid_around(&grid, window) > 1)
			return 0;
		seen = look(sampler, &grid, FINAL_ROUNDS, window);
		if (seen <= 0)
			return seen;
		if (was_clear && is_clear(window) && window->fits == before)
			return 1;
		was_clear = is_clear(window);
	}
	return 0;
}

int window_search(struct window_sampler *sampler, struct window *window)
{
	struct grid grid;
	int seen = 0;

	coarse_grid(&grid);
	for (unsigned int attempt = 0; !seen && attempt < sampler->attempts; attempt++) {
		*window = (struct window){};
		seen = look(sampler, &grid, COARSE_ROUNDS, window);
		if (seen > 0)
			seen = narrow(sampler, window);
		if (seen > 0)
			seen = confirm(sampler, window);
	}
	window->found = seen > 0;
	return seen < 0 ? -1 : 0;
}
