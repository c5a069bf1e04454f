// SPDX-License-Identifier: GPL-2.0
#include "measure/memory/geometry.h"
#include "measure/memory/rings.h"

#define STRIDE_MIN (2 * KiB)
#define STRIDE_MAX (64 * KiB)
#define REACH (1 * MiB)
#define LINE_MIN 16
#define LINE_MAX_BYTES 256
/* One word too many in a set costs more than this, even if the victims are chosen at random. */
#define HIT_RATIO 1.25
/* One fast reading proves a hit; a miss has to repeat. */
#define TRIES 12

struct trial {
	struct chaser *chaser;
	size_t side;
	const struct region *region;
	double hit_cycles;
};

/* 1 if the words stay in the cache, 0 if they do not, -1 on failure. */
static int fits(const struct trial *trial, size_t count, size_t stride, size_t shift)
{
	struct latency best = {};

	for (int try = 0; try < TRIES; try++) {
		if (chase(trial->chaser, trial->side,
			  ring_of_strides(trial->region, count, stride, shift, try), &best))
			return -1;
		if (best.cycles < HIT_RATIO * trial->hit_cycles)
			return 1;
	}
	return 0;
}

/* 0 if there is no limit within reach. */
static int most_that_fit(const struct trial *trial, size_t stride, size_t *most)
{
	*most = 0;
	for (size_t count = 2; count * stride <= REACH; count++) {
		int fit = fits(trial, count, stride, 0);

		if (fit <= 0) {
			*most = count - 1;
			return fit;
		}
	}
	return 0;
}

/* Doubling the stride halves the words that fit, until they all fall into one set. */
static int find_ways(const struct trial *trial, struct geometry *geometry)
{
	size_t before = 0, most = 0, next;

	for (size_t stride = STRIDE_MIN; stride <= STRIDE_MAX; stride *= 2) {
		if (most_that_fit(trial, stride, &next))
			return -1;
		if (next > 1 && next == most && before / 2 == most) {
			geometry->ways = most;
			geometry->way_bytes = stride / 2;
			break;
		}
		before = most;
		most = next;
	}
	return 0;
}

/*
 * Half as many words again as one set holds all fit once half of them have moved to the next
 * line. Unlike the time of a second load from a line, this does not depend on any prefetcher.
 */
static int find_line_size(const struct trial *trial, struct geometry *geometry)
{
	for (size_t shift = LINE_MIN / 2; shift <= LINE_MAX_BYTES; shift *= 2) {
		int fit = fits(trial, geometry->ways * 3 / 2, geometry->way_bytes, shift);

		if (fit > 0 && shift >= LINE_MIN)
			geometry->line_size = shift;
		if (fit)
			return min(fit, 0);
	}
	return 0;
}

int geometry_measure(struct chaser *chaser, size_t side, const struct region *region,
		     struct geometry *geometry)
{
	struct trial trial = { .chaser = chaser, .side = side, .region = region };
	struct latency hit = {};

	*geometry = (struct geometry){};
	for (int try = 0; try < TRIES; try++)
		if (chase(chaser, side, ring_of_strides(region, 2, LINE_MAX_BYTES, 0, try), &hit))
			return -1;
	trial.hit_cycles = hit.cycles;
	if (find_ways(&trial, geometry))
		return -1;
	return geometry->ways ? find_line_size(&trial, geometry) : 0;
}
