/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the most fillers that fit between two overlapping misses: coarse, fine, then once more. */
#ifndef KPU_MEASURE_WINDOW_SEARCH_H
#define KPU_MEASURE_WINDOW_SEARCH_H

#include "util/base.h"

#define WINDOW_FILLERS_MAX 2048
#define WINDOW_GRID_MAX 80
#define WINDOW_POINTS_MAX 256

struct window_point {
	unsigned int fillers;
	double ns;
};

/* It holds no pointer, so a guarded child can fill one in. */
struct window {
	bool found; /* a clear step, at the same place twice running */
	bool shared; /* some samples were taken while the sibling was busy */
	unsigned int fits; /* the last count on the lower half of the step */
	unsigned int last_low; /* the counts at which the step begins and ends */
	unsigned int first_high;
	double low_ns;
	double high_ns;
	size_t point_count;
	struct window_point points[WINDOW_POINTS_MAX]; /* ascending */
};

struct window_sampler {
	/* Times each of the ascending @fillers, in turn, @rounds times over. Returns 0 or -1. */
	int (*sample)(struct window_sampler *sampler, const unsigned int *fillers, size_t count,
		      unsigned int rounds, double *ns);
	/* How often to begin again before deciding that there is no clear step. */
	unsigned int attempts;
};

/* Finding no step is not a failure. */
int window_search(struct window_sampler *sampler, struct window *window);

#endif
