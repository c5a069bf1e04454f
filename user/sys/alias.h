/* SPDX-License-Identifier: GPL-2.0 */
/* One huge page mapped many times over: each mapping takes a TLB entry, and none takes memory. */
#ifndef KPU_SYS_ALIAS_H
#define KPU_SYS_ALIAS_H

#include "sys/region.h"

/* Takes a free page from the hugetlb pool. Returns 0 or -errno; region_unmap() undoes it. */
int alias_map(struct region *region, size_t page_size, size_t count);

#endif
