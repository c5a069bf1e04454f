// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "side/nodes.h"
#include "util/file.h"

static void add_zone(struct nodes *nodes, int id, u64 first_pfn, u64 frames)
{
	int index = nodes_index(nodes, id);
	struct node_span *span;

	if (index < 0) {
		if (nodes->count < NODES_MAX)
			nodes->spans[nodes->count++] = (struct node_span){ id, first_pfn,
									   first_pfn + frames };
		return;
	}
	span = &nodes->spans[index];
	span->first_pfn = min(span->first_pfn, first_pfn);
	span->end_pfn = max(span->end_pfn, first_pfn + frames);
}

void nodes_parse(struct nodes *nodes, const char *zoneinfo)
{
	char *copy __autofree = zoneinfo ? xstrdup(zoneinfo) : NULL;
	u64 frames = 0, number;
	int id = 0, parsed;

	*nodes = (struct nodes){};
	for (char *rest = copy; rest;) {
		const char *line = strsep(&rest, "\n");

		if (sscanf(line, "Node %d,", &parsed) == 1)
			id = parsed;
		else if (sscanf(line, " spanned %lu", &number) == 1)
			frames = number;
		else if (sscanf(line, " start_pfn: %lu", &number) == 1 && frames)
			add_zone(nodes, id, number, frames);
	}
	if (!nodes->count)
		add_zone(nodes, 0, 0, UINT64_MAX);
}

void nodes_read(struct nodes *nodes)
{
	char *zoneinfo __autofree = file_read("/proc/zoneinfo");

	nodes_parse(nodes, zoneinfo);
}

int nodes_find_frame(const struct nodes *nodes, u64 pfn)
{
	int found = NODE_UNKNOWN;

	for (size_t i = 0; i < nodes->count; i++) {
		if (pfn < nodes->spans[i].first_pfn || pfn >= nodes->spans[i].end_pfn)
			continue;
		if (found != NODE_UNKNOWN)
			return NODE_UNKNOWN;
		found = nodes->spans[i].id;
	}
	return found;
}

int nodes_index(const struct nodes *nodes, int id)
{
	for (size_t i = 0; i < nodes->count; i++)
		if (nodes->spans[i].id == id)
			return i;
	return -1;
}
