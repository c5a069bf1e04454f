/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_PAGE_H
#define KPU_KMOD_PAGE_H

#include <linux/mm_types.h>

#include "uapi/kprobe_uarch.h"

/* Completes a frame that has its address, size and level. The caller holds the entry's lock. */
void kpu_page_describe(struct kpu_frame *frame, struct vm_area_struct *vma, pte_t pte);

#endif
