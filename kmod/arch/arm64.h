/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_ARCH_ARM64_H
#define KPU_KMOD_ARCH_ARM64_H

#include <asm/cputype.h>
#include <asm/tlbflush.h>

static inline unsigned int kpu_arch_line_size(void)
{
	return 4 << (read_cpuid_cachetype() >> 16 & 0xf);
}

static inline u32 kpu_arch_flush_insns(void)
{
	return BIT(KPU_INSN_EVICT) | BIT(KPU_INSN_WRITE_BACK);
}

static inline bool kpu_arch_can_flush_tlb(void)
{
	return true;
}

static inline enum kpu_tlb_method kpu_arch_flush_tlb_all(struct mm_struct *mm)
{
	local_flush_tlb_all();
	return KPU_TLB_EVERYTHING;
}

static inline enum kpu_tlb_method kpu_arch_flush_tlb_page(struct vm_area_struct *vma,
							  unsigned long address)
{
	/* For every ASID, since page-table isolation gives user space one of its own. */
	dsb(nshst);
	__tlbi(vaae1, __TLBI_VADDR(address, 0));
	dsb(nsh);
	isb();
	return KPU_TLB_PAGE;
}

static inline int kpu_arch_counter_index(const struct perf_event *event)
{
	const char *name = event->pmu->name;

	/* Other PMUs, such as Apple's, have other registers. */
	if (!name || !(str_has_prefix(name, "armv8_") || str_has_prefix(name, "armv9_")))
		return -1;
	return event->hw.idx < 0 ? -1 : kpu_arm_counter_number(event->hw.idx);
}

static inline bool kpu_arch_counters_stalled(void)
{
	return false;
}

/* Where PAN is emulated, the user's page tables have to be switched in. */
static __always_inline void kpu_arch_user_begin(void)
{
	uaccess_ttbr0_enable();
}

static __always_inline void kpu_arch_user_end(void)
{
	uaccess_ttbr0_disable();
}

#endif
