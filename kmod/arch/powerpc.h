/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_ARCH_POWERPC_H
#define KPU_KMOD_ARCH_POWERPC_H

#include <asm/cache.h>
#include <asm/reg.h>
#include <asm/tlbflush.h>

static inline unsigned int kpu_arch_line_size(void)
{
	return l1_dcache_bytes();
}

static inline u32 kpu_arch_flush_insns(void)
{
	return BIT(KPU_INSN_EVICT) | BIT(KPU_INSN_WRITE_BACK);
}

/* On the hash MMU the kernel's flush calls are empty. */
static inline bool kpu_arch_can_flush_tlb(void)
{
	return radix_enabled();
}

static inline enum kpu_tlb_method kpu_arch_flush_tlb_all(struct mm_struct *mm)
{
	radix__local_flush_tlb_mm(mm);
	return KPU_TLB_CONTEXT;
}

static inline enum kpu_tlb_method kpu_arch_flush_tlb_page(struct vm_area_struct *vma,
							  unsigned long address)
{
	/* tlbiel must name the size of the entry, and the mapping does not tell that of a THP. */
	if (!(vma->vm_flags & VM_HUGETLB))
		return kpu_arch_flush_tlb_all(vma->vm_mm);
	radix__local_flush_tlb_page(vma, address);
	return KPU_TLB_PAGE;
}

static inline int kpu_arch_counter_index(const struct perf_event *event)
{
	/* hw.idx is the number of the PMC, which counts from 1. */
	return event->pmu->name && !strcmp(event->pmu->name, "cpu") ? event->hw.idx - 1 : -1;
}

/* An overflow freezes every counter until its interrupt has been taken. */
static inline bool kpu_arch_counters_stalled(void)
{
	return mfspr(SPRN_MMCR0) & MMCR0_PMAO;
}

static __always_inline void kpu_arch_user_begin(void)
{
}

static __always_inline void kpu_arch_user_end(void)
{
}

#endif
