/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_SYS_HUGETLB_H
#define KPU_SYS_HUGETLB_H

#include "sys/page_sizes.h"

/*
 * Maps hugetlb pages, or returns NULL. Where the pool is short and may be changed, it is widened
 * just for the call; the surplus pages go back to the system when they are unmapped.
 */
void *hugetlb_map(size_t bytes, size_t page_size);
/* The command that would reserve enough pages, for the caller to free. */
char *hugetlb_remedy(size_t bytes, size_t page_size);

#endif
