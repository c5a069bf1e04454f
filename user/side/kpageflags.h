/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/kpageflags, in as few reads as the frames allow. Failures are -errno. */
#ifndef KPU_SIDE_KPAGEFLAGS_H
#define KPU_SIDE_KPAGEFLAGS_H

#include "util/base.h"

/* A descriptor; -EACCES unless pagemap shows frame numbers too. */
int kpageflags_open(void);
/* A frame that the kernel does not know reads as nopage, here and below. */
int kpageflags_read(int fd, u64 pfn, u64 *flags, size_t count);
/* The flags of frames in any order. */
int kpageflags_gather(int fd, const u64 *pfns, u64 *flags, size_t count);

struct folio_extent {
	u64 pfn;
	u64 pages;
};

/* Finds the compound page that holds @pfn, unless @folio is that one already. */
int kpageflags_find_folio(int fd, u64 pfn, u64 flags, struct folio_extent *folio);

#endif
