/* SPDX-License-Identifier: GPL-2.0 */
/* The NUMA nodes that have memory, and which frames belong to each. */
#ifndef KPU_SIDE_NODES_H
#define KPU_SIDE_NODES_H

#include "util/base.h"

/* Memory on any further nodes is reported as being on an unknown one. */
#define NODES_MAX 64
#define NODE_UNKNOWN (-1)

struct node_span {
	int id;
	u64 first_pfn;
	u64 end_pfn;
};

struct nodes {
	struct node_span spans[NODES_MAX];
	size_t count; /* at least 1 */
};

void nodes_read(struct nodes *nodes);
/* The same from the text of /proc/zoneinfo, which may be NULL. */
void nodes_parse(struct nodes *nodes, const char *zoneinfo);
/* NODE_UNKNOWN where the spans of several nodes overlap. */
int nodes_find_frame(const struct nodes *nodes, u64 pfn);
/* The index of node @id in .spans, or -1. */
int nodes_index(const struct nodes *nodes, int id);

#endif
