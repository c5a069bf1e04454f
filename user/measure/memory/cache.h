/* SPDX-License-Identifier: GPL-2.0 */
/* The size and latency of each level of cache, and of memory. */
#ifndef KPU_MEASURE_CACHE_H
#define KPU_MEASURE_CACHE_H

#include "result/result.h"
#include "side/side.h"

#define CACHE_USUAL_BYTES (128 * MiB)
#define CACHE_LEAST_BYTES (2 * MiB)
#define CACHE_MOST_BYTES (16 * GiB)
#define CACHE_USUAL_TIMEOUT_NS (3 * NSEC_PER_SEC / 2)

struct cache_request {
	int cpu; /* -1: whichever is quiet */
	int node; /* -1: wherever the kernel puts the memory */
	enum side_choice side;
	u64 max_bytes;
	u64 timeout_ns; /* how long the small sizes may wait for a busy sibling */
};

/* Adds the tables "levels", "geometry", "mapping" and "curve", and a finding. */
int cache_measure(struct result *result, const struct cache_request *request);

#endif
