/* SPDX-License-Identifier: GPL-2.0 */
/* A walk over a process's page tables that faults nothing in and survives their changing. */
#ifndef KPU_KMOD_WALK_H
#define KPU_KMOD_WALK_H

#include <linux/mm_types.h>

#include "uapi/kprobe_uarch.h"

struct kpu_walk {
	struct mm_struct *mm; /* the caller holds a reference to its users */
	unsigned long address; /* the first that has not been visited */
	unsigned long end;
	/* Runs under a page-table lock. An error ends the walk before this entry. May be NULL. */
	int (*visit)(const struct kpu_frame *frame, void *context);
	void *context;

	/* The way down to the last entry that was read; empty if the range had no mapping. */
	struct kpu_step steps[KPU_LEVEL_PGD + 1];
	unsigned int depth;

	/* Valid only while the mmap lock is held. */
	struct vm_area_struct *vma;
	unsigned long hugetlb_size;
};

/* Returns 0 at the end of the range, the error of .visit, -EINTR or -EOPNOTSUPP. */
int kpu_walk(struct kpu_walk *walk);

#endif
