// SPDX-License-Identifier: GPL-2.0
/* What a page-table entry and its page say, in the terms of pagemap and kpageflags. */
#include <linux/hugetlb.h>
#include <linux/kernel-page-flags.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/page_idle.h>
#include <linux/swap.h>

#include "compat.h"
#include "page.h"

static const struct {
	u8 kernel;
	u8 reported;
} plain_flags[] = {
	{ PG_locked, KPF_LOCKED },
	{ PG_referenced, KPF_REFERENCED },
	{ PG_uptodate, KPF_UPTODATE },
	{ PG_dirty, KPF_DIRTY },
	{ PG_lru, KPF_LRU },
	{ PG_active, KPF_ACTIVE },
	{ PG_writeback, KPF_WRITEBACK },
	{ PG_reclaim, KPF_RECLAIM },
	{ PG_swapbacked, KPF_SWAPBACKED },
	{ PG_unevictable, KPF_UNEVICTABLE },
	{ PG_reserved, KPF_RESERVED },
	{ PG_mlocked, KPF_MLOCKED },
	{ PG_mappedtodisk, KPF_OWNER_2 },
	{ PG_private_2, KPF_PRIVATE_2 },
	{ PG_owner_priv_1, KPF_OWNER_PRIVATE },
	{ PG_arch_1, KPF_ARCH },
#ifdef CONFIG_ARCH_USES_PG_ARCH_2
	{ PG_arch_2, KPF_ARCH_2 },
#endif
#ifdef CONFIG_ARCH_USES_PG_ARCH_3
	{ PG_arch_3, KPF_ARCH_3 },
#endif
};

static u64 bit_if(bool condition, unsigned int bit)
{
	return (u64)condition << bit;
}

/* The kernel does not export its address, but no other huge page is mapped without an owner. */
static bool is_huge_zero(const struct kpu_frame *frame, struct vm_area_struct *vma,
			 struct folio *folio)
{
	return frame->level == KPU_LEVEL_PMD && !is_vm_hugetlb_page(vma) &&
	       folio_test_large(folio) && !folio->mapping && !folio_mapped(folio);
}

static u64 page_flags(const struct kpu_frame *frame, struct vm_area_struct *vma, struct page *page)
{
	struct folio *folio = page_folio(page);
	unsigned long bits = READ_ONCE(*folio_flags(folio, 0));
	bool huge_zero = is_huge_zero(frame, vma, folio);
	bool hugetlb = is_vm_hugetlb_page(vma);
	bool large = folio_test_large(folio);
	u64 flags = 0;
	int i;

	for (i = 0; i < ARRAY_SIZE(plain_flags); i++)
		flags |= bit_if(bits & BIT(plain_flags[i].kernel), plain_flags[i].reported);
	return flags | bit_if(folio_mapped(folio), KPF_MMAP) |
	       bit_if(folio_test_anon(folio), KPF_ANON) | bit_if(folio_test_ksm(folio), KPF_KSM) |
	       bit_if(folio_test_swapcache(folio), KPF_SWAPCACHE) |
	       bit_if(folio_test_private(folio), KPF_PRIVATE) |
	       bit_if(folio_test_idle(folio), KPF_IDLE) | bit_if(PageHWPoison(page), KPF_HWPOISON) |
	       bit_if(large, page == &folio->page ? KPF_COMPOUND_HEAD : KPF_COMPOUND_TAIL) |
	       bit_if(hugetlb, KPF_HUGE) |
	       bit_if(huge_zero || (large && !hugetlb && folio->mapping), KPF_THP) |
	       bit_if(huge_zero || is_zero_pfn(frame->pfn), KPF_ZERO_PAGE);
}

/* An entry for a raw frame holds no reference, so that frame's page could change under us. */
static struct page *held_page(const struct kpu_frame *frame, struct vm_area_struct *vma, pte_t pte)
{
	bool raw;

	if (frame->level == KPU_LEVEL_PTE)
		raw = pte_special(pte) && !is_zero_pfn(frame->pfn);
	else
		raw = vma->vm_flags & (VM_PFNMAP | VM_MIXEDMAP);
	return raw ? NULL : pfn_to_online_page(frame->pfn);
}

static void describe_present(struct kpu_frame *frame, struct vm_area_struct *vma, pte_t pte)
{
	struct page *page;

	/* In a huge entry the low bits are other flags, or the place within a contiguous set. */
	frame->pfn = ALIGN_DOWN(pte_pfn(pte), frame->size >> PAGE_SHIFT);
	frame->state |= KPU_FRAME_PRESENT;
	if (pte_soft_dirty(pte))
		frame->state |= KPU_FRAME_SOFT_DIRTY;
	if (pte_uffd(pte))
		frame->state |= KPU_FRAME_UFFD_WP;

	page = held_page(frame, vma, pte);
	if (!page)
		return;
	frame->state |= KPU_FRAME_HAS_PAGE;
	frame->flags = page_flags(frame, vma, page);
	frame->mapcount = kpu_page_mapcount(page);
	frame->node = page_to_nid(page);
	frame->order = folio_order(page_folio(page));
	if (!(frame->flags & (BIT_ULL(KPF_ANON) | BIT_ULL(KPF_ZERO_PAGE))))
		frame->state |= KPU_FRAME_FILE_OR_SHARED;
	if (frame->mapcount == 1)
		frame->state |= KPU_FRAME_EXCLUSIVE;
}

static void describe_absent(struct kpu_frame *frame, pte_t pte)
{
	swp_entry_t entry = __pte_to_swp_entry(pte);

	/* The higher types stand for migration, poison, device memory and markers. */
	if (frame->level != KPU_LEVEL_PTE || __swp_type(entry) >= MAX_SWAPFILES)
		return;
	frame->state |= KPU_FRAME_SWAPPED;
	frame->swap_type = __swp_type(entry);
	frame->swap_offset = __swp_offset(entry);
	if (pte_swp_soft_dirty(pte))
		frame->state |= KPU_FRAME_SOFT_DIRTY;
	if (pte_swp_uffd(pte))
		frame->state |= KPU_FRAME_UFFD_WP;
}

void kpu_page_describe(struct kpu_frame *frame, struct vm_area_struct *vma, pte_t pte)
{
	frame->entry = pte_val(pte);
	if (pte_present(pte))
		describe_present(frame, vma, pte);
	else
		describe_absent(frame, pte);
	if (frame->state && vma->vm_flags & VM_SOFTDIRTY)
		frame->state |= KPU_FRAME_SOFT_DIRTY;
}
