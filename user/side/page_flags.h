/* SPDX-License-Identifier: GPL-2.0 */
/* The bits of /proc/kpageflags. */
#ifndef KPU_SIDE_PAGE_FLAGS_H
#define KPU_SIDE_PAGE_FLAGS_H

#include <linux/kernel-page-flags.h>

#include "util/base.h"

/* The kernel reports these too, but keeps their numbers out of its exported header. */
#define KPF_RESERVED 32
#define KPF_MLOCKED 33
#define KPF_OWNER_2 34
#define KPF_PRIVATE 35
#define KPF_PRIVATE_2 36
#define KPF_OWNER_PRIVATE 37
#define KPF_ARCH 38
#define KPF_UNCACHED 39
#define KPF_SOFTDIRTY 40
#define KPF_ARCH_2 41
#define KPF_ARCH_3 42

#define PAGE_FLAG(name) BIT_ULL(KPF_##name)

/* The flags that say what a page is; the others change under a process that stands still. */
#define PAGE_FLAGS_LASTING                                                                         \
	(PAGE_FLAG(ANON) | PAGE_FLAG(COMPOUND_HEAD) | PAGE_FLAG(COMPOUND_TAIL) | PAGE_FLAG(HUGE) | \
	 PAGE_FLAG(THP) | PAGE_FLAG(ZERO_PAGE))

/* The comma-separated lower-case names of KPF_* bits, for the caller to free. */
char *page_flag_names(u64 flags);
/* The bit that has this name, in any letter case, or -1 from fail_usage(). */
int page_flag_find(const char *name);

#endif
