// SPDX-License-Identifier: GPL-2.0
#include "measure/memory/cache.h"
#include "measure/memory/cache_run.h"
#include "sys/node.h"
#include "sys/progress.h"
#include "util/error.h"
#include "util/words.h"

#define FIRST_BYTES (4 * KiB)
#define POINTS_PER_OCTAVE 4
/* Up to here a lap is short enough to fit between two bursts of a sibling. */
#define GATED_BYTES (2 * MiB)
#define GATED_ROUNDS 5
#define LARGE_ROUNDS 3
#define SPIKE_RATIO 1.4
#define REPAIR_TRIES 16
/* Fewer than any second-level TLB holds, and more than any prefetcher follows. */
#define WINDOW_PAGES 192
#define CONTROL_BYTES (24 * KiB)
/* No first-level TLB is smaller. */
#define UNCONTROLLED_PAGES 16
#define FLUSHED_STRIDE (CACHE_LEAST_BYTES / KPU_MAX_CHASE_STEPS)
#define FLUSHED_ROUNDS 8

static void choose_sizes(struct latency_curve *curve, size_t max_bytes)
{
	for (size_t octave = FIRST_BYTES; octave <= max_bytes; octave *= 2)
		for (size_t size = octave; size < 2 * octave && size <= max_bytes;
		     size += octave / POINTS_PER_OCTAVE)
			curve->sizes[curve->count++] = size;
}

static int measure_point(struct cache_run *run, size_t side, size_t point, u64 seed)
{
	struct cache_readings *readings = &run->on[side];
	const struct region *region = &run->memory.region;
	size_t page = base_page_size(), bytes = readings->curve.sizes[point];
	size_t lines = CONTROL_BYTES / cpu_line_size();
	size_t pages = min(bytes / page, (size_t)WINDOW_PAGES);
	struct ring ring = ring_of_lines(region, bytes, WINDOW_PAGES * page, seed);

	if (bytes > GATED_BYTES)
		return chase_now(&run->chaser, side, ring, &readings->curve.at[point]);
	if (chase(&run->chaser, side, ring, &readings->curve.at[point]))
		return -1;
	if (pages <= UNCONTROLLED_PAGES)
		return 0;
	return chase(&run->chaser, side, ring_of_pages(region, lines, pages, page, seed),
		     &readings->control[point]);
}

/* Whole rounds, with the sides in turn, so that a disturbance spoils no point every time. */
static int sweep(struct cache_run *run, bool gated)
{
	const struct latency_curve *curve = &run->on[0].curve;
	int rounds = run->chaser.emulated ? 1 : gated ? GATED_ROUNDS : LARGE_ROUNDS;

	for (int round = 0; round < rounds; round++) {
		for (size_t point = 0; point < curve->count; point++) {
			double done = (round + (double)point / curve->count) / rounds;

			if (gated != (curve->sizes[point] <= GATED_BYTES))
				continue;
			progress_show("cache", (!gated + done) / 2);
			for (size_t side = 0; side < run->chaser.side_count; side++)
				if (measure_point(run, side, point, (u64)round << 32))
					return -1;
		}
	}
	return 0;
}

static int measure_gated(void *context)
{
	struct cache_run *run = context;

	for (size_t side = 0; side < run->chaser.side_count; side++) {
		run->on[side] = (struct cache_readings){};
		choose_sizes(&run->on[side].curve, run->max_bytes);
		if (!run->chaser.emulated &&
		    geometry_measure(&run->chaser, side, &run->memory.region,
				     &run->on[side].geometry))
			return -1;
	}
	return sweep(run, true);
}

/* A point that is much slower than a larger one was disturbed every time: try it again. */
static int repair(struct cache_run *run, size_t side)
{
	const struct latency_curve *curve = &run->on[side].curve;
	int tries = run->chaser.emulated ? 0 : REPAIR_TRIES;
	double least = INFINITY;

	for (size_t point = curve->count; point-- && curve->sizes[point] > GATED_BYTES;) {
		for (; tries && curve->at[point].cycles > SPIKE_RATIO * least; tries--)
			if (measure_point(run, side, point, tries))
				return -1;
		least = fmin(least, curve->at[point].cycles);
	}
	return 0;
}

static int measure_large(struct cache_run *run)
{
	if (sweep(run, false))
		return -1;
	for (size_t side = 0; side < run->chaser.side_count; side++)
		if (repair(run, side))
			return -1;
	return 0;
}

static int measure_flushed(struct cache_run *run)
{
	for (int round = 0; round < FLUSHED_ROUNDS; round++) {
		struct ring ring = ring_of_strides(&run->memory.region, KPU_MAX_CHASE_STEPS,
						   FLUSHED_STRIDE, 0, round);

		for (size_t side = 0; side < run->chaser.side_count; side++)
			if (chase_flushed(&run->chaser, side, ring, FLUSHED_STRIDE,
					  &run->on[side].flushed))
				return -1;
	}
	return 0;
}

/* Huge pages are contiguous, so they fill the sets of the outer caches evenly. */
static int map_memory(struct cache_run *run, int node)
{
	size_t huge = thp_page_size();
	bool fits = huge && huge <= run->max_bytes;

	if (ring_memory_map(&run->memory, run->max_bytes, fits ? BACKING_THP : BACKING_BASE) ||
	    (node >= 0 && node_prefer(&run->memory.mapping, node)) ||
	    ring_memory_fill(&run->memory))
		return -1;
	run->node = node_of_region(&run->memory.region);
	if (node >= 0 && run->node != node)
		return fail_unsupported("node %d has less than %s free; lower --max-size", node,
					words_size(run->max_bytes).text);
	return 0;
}

int cache_measure(struct result *result, const struct cache_request *request)
{
	struct cache_run *run __autofree = xcalloc(1, sizeof(*run));
	int err;

	run->max_bytes = request->max_bytes;
	err = chaser_open(&run->chaser, result, request->side, request->cpu) ||
	      map_memory(run, request->node) ||
	      chaser_run(&run->chaser, request->timeout_ns, measure_gated, run) ||
	      measure_large(run) || measure_flushed(run);
	if (!err)
		cache_report(result, run);
	ring_memory_unmap(&run->memory);
	chaser_close(&run->chaser);
	return -err;
}
