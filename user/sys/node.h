/* SPDX-License-Identifier: GPL-2.0 */
/* Memory on a chosen NUMA node. */
#ifndef KPU_SYS_NODE_H
#define KPU_SYS_NODE_H

#include "sys/region.h"

#define NODE_LIMIT 1024

/* Whether more than one node has CPUs. */
bool node_has_neighbours(void);
/* Before @region is touched. It only asks, since a binding to a full node would wake the OOM killer. */
int node_prefer(const struct region *region, int node);
/* The node that holds a resident @region; -1 if there are several, or if the kernel does not say. */
int node_of_region(const struct region *region);

#endif
