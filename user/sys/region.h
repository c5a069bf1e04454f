/* SPDX-License-Identifier: GPL-2.0 */
/* Private anonymous memory with the page size that was asked for, and proof of what it got. */
#ifndef KPU_SYS_REGION_H
#define KPU_SYS_REGION_H

#include "util/base.h"

#define THP_SYSFS "/sys/kernel/mm/transparent_hugepage"
#define THP_REMEDY "echo madvise | sudo tee " THP_SYSFS "/enabled"

enum backing {
	BACKING_BASE,
	BACKING_THP,
	BACKING_HUGETLB,
};

extern const char *const backing_names[];

struct region {
	char *start; /* aligned to page_size */
	size_t bytes; /* a multiple of page_size */
	enum backing backing;
	size_t page_size;
};

/* What smaps says of a region. */
struct region_usage {
	size_t page_size; /* the kernel's; the base size under THP */
	size_t resident_bytes;
	size_t huge_bytes;
	bool locked;
};

/* A line of /proc/meminfo, or 0. */
size_t meminfo_bytes(const char *key);
size_t base_page_size(void);
/* 0 if the kernel has no THP, or if it is switched off. */
size_t thp_page_size(void);
/* The default size, or 0 if the kernel has no hugetlb. */
size_t hugetlb_page_size(void);
/* Every size, ascending; returns how many there are, at most @room. */
size_t hugetlb_page_sizes(size_t *sizes, size_t room);

/*
 * Maps without touching, and refuses more than the memory that is available. @huge_size is for
 * BACKING_HUGETLB; 0 means the default. Root borrows surplus pages when the pool is empty.
 */
int region_map(struct region *region, size_t bytes, enum backing backing, size_t huge_size);
int region_lock(struct region *region);
/* Writes every page without changing what it holds. */
void region_touch(const struct region *region);
/* THP is only ever a request, so look once the region is resident. */
int region_usage(const struct region *region, struct region_usage *usage);
void region_unmap(struct region *region);

#endif
