/* SPDX-License-Identifier: GPL-2.0 */
/* What the operating system claims of a CPU's caches. A guest is often told something made up. */
#ifndef KPU_SYS_CACHES_H
#define KPU_SYS_CACHES_H

#include "util/base.h"

/* Each is 0 where nothing is claimed. */
struct cache_claim {
	u64 bytes;
	long ways;
	long line_size;
};

/* The cache that holds data at @level, from 1. */
struct cache_claim cache_claimed(int cpu, int level);

#endif
