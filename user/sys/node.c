// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/cpu.h"
#include "sys/node.h"
#include "util/error.h"
#include "util/file.h"

#define NODE_SYSFS "/sys/devices/system/node"
#define SAMPLE_BYTES (256 * KiB)

bool node_has_neighbours(void)
{
	struct cpu_list nodes;

	if (cpu_list_read(NODE_SYSFS "/has_cpu", &nodes))
		return false;
	free(nodes.cpus);
	return nodes.count > 1;
}

static int check_node(int node)
{
	char *text __autofree = file_read(NODE_SYSFS "/has_memory");
	struct cpu_list nodes;
	bool listed;

	if (!text || cpu_list_parse(text, &nodes))
		return fail_unsupported("this kernel shows no NUMA nodes; leave out --node");
	listed = cpu_list_has(&nodes, node);
	free(nodes.cpus);
	return listed ? 0 : fail_usage("there is no memory on node %d; choose from %s", node, text);
}

int node_prefer(const struct region *region, int node)
{
	u64 mask[NODE_LIMIT / 64] = {};

	if (check_node(node))
		return -1;
	mask[node / 64] = BIT_ULL(node % 64);
	if (syscall(SYS_mbind, region->start, region->bytes, MPOL_PREFERRED, mask, NODE_LIMIT + 1,
		    0))
		return fail_unsupported(
			"cannot place memory on node %d: %s; check the cpuset, and in a container add CAP_SYS_NICE",
			node, strerror(errno));
	return 0;
}

int node_of_region(const struct region *region)
{
	int found = -1, node;

	for (size_t offset = 0; offset < region->bytes; offset += SAMPLE_BYTES) {
		if (syscall(SYS_get_mempolicy, &node, NULL, 0, region->start + offset,
			    MPOL_F_NODE | MPOL_F_ADDR))
			return -1;
		if (offset && node != found)
			return -1;
		found = node;
	}
	return found;
}
