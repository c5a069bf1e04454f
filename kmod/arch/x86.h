/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_ARCH_X86_H
#define KPU_KMOD_ARCH_X86_H

#include <asm/cpufeature.h>
#include <asm/invpcid.h>
#include <asm/processor-flags.h>

static inline unsigned int kpu_arch_line_size(void)
{
	return boot_cpu_data.x86_clflush_size;
}

static inline u32 kpu_arch_flush_insns(void)
{
	return boot_cpu_has(X86_FEATURE_CLFLUSH) << KPU_INSN_EVICT |
	       boot_cpu_has(X86_FEATURE_CLWB) << KPU_INSN_WRITE_BACK |
	       boot_cpu_has(X86_FEATURE_CLFLUSHOPT) << KPU_INSN_EVICT_UNORDERED;
}

static inline bool kpu_arch_can_flush_tlb(void)
{
	return !boot_cpu_has(X86_FEATURE_XENPV);
}

/* __flush_tlb_all() does the same, but is exported only to KVM. */
static inline enum kpu_tlb_method kpu_arch_flush_tlb_all(struct mm_struct *mm)
{
	unsigned long cr4;

	if (boot_cpu_has(X86_FEATURE_INVPCID)) {
		invpcid_flush_all();
	} else {
		cr4 = native_read_cr4();
		asm volatile("mov %0, %%cr4; mov %1, %%cr4"
			     :
			     : "r"(cr4 ^ X86_CR4_PGE), "r"(cr4)
			     : "memory");
	}
	return KPU_TLB_EVERYTHING;
}

static inline enum kpu_tlb_method kpu_arch_flush_tlb_page(struct vm_area_struct *vma,
							  unsigned long address)
{
	/* Under page-table isolation, user space has a PCID of its own that invlpg leaves alone. */
	if (boot_cpu_has(X86_FEATURE_PTI))
		return kpu_arch_flush_tlb_all(vma->vm_mm);
	asm volatile("invlpg (%0)" : : "r"(address) : "memory");
	return KPU_TLB_PAGE;
}

static inline int kpu_arch_counter_index(const struct perf_event *event)
{
	const struct hw_perf_event *hw = &event->hw;

	return kpu_x86_counter_index(hw->idx, hw->event_base, hw->event_base_rdpmc);
}

static inline bool kpu_arch_counters_stalled(void)
{
	return false;
}

static __always_inline void kpu_arch_user_begin(void)
{
}

static __always_inline void kpu_arch_user_end(void)
{
}

#endif
