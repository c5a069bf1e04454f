// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own walkers are not exported, so this one keeps their rules:
 *
 * - The mmap lock keeps the tables from the PMD table upward, but only those that a VMA reaches.
 * - A PTE table can be freed even so. RCU keeps its memory, and it is still the right table if
 *   the PMD is unchanged once the table's lock is held.
 * - A hugetlb PMD table may be shared with other processes; i_mmap_rwsem keeps it attached.
 * - The lock of an entry keeps the page that the entry maps.
 */
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/pgtable.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "page.h"
#include "walk.h"

/* A descent reads at most one PTE table, so this bounds how long the mmap lock is held. */
#define DESCENTS_PER_HOLD 32

/* Where a level is folded into the one above, the two are one step. */
static void record_step(struct kpu_walk *walk, enum kpu_level level, u64 entry, bool folded)
{
	if (!folded)
		walk->steps[walk->depth++] = (struct kpu_step){ .level = level };
	walk->steps[walk->depth - 1].entry = entry;
}

static int advance(struct kpu_walk *walk, unsigned long size)
{
	walk->address = min3(ALIGN_DOWN(walk->address, size) + size, walk->vma->vm_end, walk->end);
	return 0;
}

/* All three architectures lay out a huge leaf like a PTE, which hugetlb relies on too. */
static int visit_leaf(struct kpu_walk *walk, pte_t pte, enum kpu_level level, unsigned long size)
{
	struct kpu_frame frame = {
		.address = ALIGN_DOWN(walk->address, size),
		.size = size,
		.level = level,
	};
	int err;

	walk->steps[walk->depth - 1].entry = pte_val(pte);
	walk->steps[walk->depth - 1].leaf = !pte_none(pte);
	if (walk->visit && !pte_none(pte)) {
		kpu_page_describe(&frame, walk->vma, pte);
		err = walk->visit(&frame, walk->context);
		if (err)
			return err;
	}
	return advance(walk, size);
}

static int visit_hugetlb(struct kpu_walk *walk, pte_t *ptep, enum kpu_level level)
{
	spinlock_t *lock = huge_pte_lock(hstate_vma(walk->vma), walk->mm, ptep);
	int err = visit_leaf(walk, READ_ONCE(*ptep), level, walk->hugetlb_size);

	spin_unlock(lock);
	return err;
}

/* Here and below, an entry that has changed leaves the address as it is, for another descent. */
static int visit_huge_pud(struct kpu_walk *walk, pud_t *pudp, pud_t pud)
{
	spinlock_t *lock = pud_lock(walk->mm, pudp);
	int err = 0;

	if (pud_val(READ_ONCE(*pudp)) == pud_val(pud))
		err = visit_leaf(walk, __pte(pud_val(pud)), KPU_LEVEL_PUD, PUD_SIZE);
	spin_unlock(lock);
	return err;
}

static int visit_huge_pmd(struct kpu_walk *walk, pmd_t *pmdp, pmd_t pmd)
{
	spinlock_t *lock = pmd_lock(walk->mm, pmdp);
	int err = 0;

	if (pmd_val(READ_ONCE(*pmdp)) == pmd_val(pmd))
		err = visit_leaf(walk, __pte(pmd_val(pmd)), KPU_LEVEL_PMD, PMD_SIZE);
	spin_unlock(lock);
	return err;
}

static int visit_pte_table(struct kpu_walk *walk, pmd_t *pmdp, pmd_t pmd)
{
	unsigned long end = pmd_addr_end(walk->address, min(walk->vma->vm_end, walk->end));
	pte_t *ptep = pte_offset_kernel(&pmd, walk->address);
	spinlock_t *lock;
	int err = 0;

	record_step(walk, KPU_LEVEL_PTE, 0, false);
	if (walk->hugetlb_size)
		return visit_hugetlb(walk, ptep, KPU_LEVEL_PTE);

	lock = ptep_lockptr(walk->mm, ptep);
	spin_lock(lock);
	if (pmd_val(READ_ONCE(*pmdp)) == pmd_val(pmd))
		for (; !err && walk->address < end; ptep++)
			err = visit_leaf(walk, READ_ONCE(*ptep), KPU_LEVEL_PTE, PAGE_SIZE);
	spin_unlock(lock);
	return err;
}

static int descend_pmd(struct kpu_walk *walk, pmd_t *pmdp)
{
	pmd_t pmd = READ_ONCE(*pmdp);

	record_step(walk, KPU_LEVEL_PMD, pmd_val(pmd), mm_pmd_folded(walk->mm));
	if (pmd_none(pmd))
		return advance(walk, PMD_SIZE);
	if (walk->hugetlb_size >= PMD_SIZE)
		return visit_hugetlb(walk, (pte_t *)pmdp, KPU_LEVEL_PMD);
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return visit_huge_pmd(walk, pmdp, pmd);
	if (pmd_bad(pmd))
		return advance(walk, PMD_SIZE);
	return visit_pte_table(walk, pmdp, pmd);
}

static int descend_pud(struct kpu_walk *walk, pud_t *pudp)
{
	pud_t pud = READ_ONCE(*pudp);

	record_step(walk, KPU_LEVEL_PUD, pud_val(pud), mm_pud_folded(walk->mm));
	if (pud_none(pud))
		return advance(walk, PUD_SIZE);
	/* By size, since pud_leaf() can miss a hugetlb entry that is PROT_NONE or migrating. */
	if (walk->hugetlb_size >= PUD_SIZE)
		return visit_hugetlb(walk, (pte_t *)pudp, KPU_LEVEL_PUD);
	if (pud_leaf(pud))
		return visit_huge_pud(walk, pudp, pud);
	if (!pud_present(pud) || pud_bad(pud))
		return advance(walk, PUD_SIZE);
	return descend_pmd(walk, pmd_offset(pudp, walk->address));
}

/* Goes from the top to one hole, one huge entry or one PTE table. */
static int descend(struct kpu_walk *walk)
{
	pgd_t *pgdp = pgd_offset(walk->mm, walk->address);
	pgd_t pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;

	walk->depth = 0;
	record_step(walk, KPU_LEVEL_PGD, pgd_val(pgd), false);
	if (pgd_none(pgd) || pgd_bad(pgd))
		return advance(walk, PGDIR_SIZE);

	p4dp = p4d_offset(pgdp, walk->address);
	p4d = READ_ONCE(*p4dp);
	record_step(walk, KPU_LEVEL_P4D, p4d_val(p4d), mm_p4d_folded(walk->mm));
	if (p4d_none(p4d) || p4d_bad(p4d))
		return advance(walk, P4D_SIZE);
	return descend_pud(walk, pud_offset(p4dp, walk->address));
}

static int descend_repeatedly(struct kpu_walk *walk)
{
	unsigned long end = min(walk->vma->vm_end, walk->end);
	int i, err = 0;

	for (i = 0; !err && i < DESCENTS_PER_HOLD && walk->address < end; i++) {
		rcu_read_lock();
		err = descend(walk);
		rcu_read_unlock();
	}
	return err;
}

static int walk_hugetlb_vma(struct kpu_walk *walk)
{
	struct address_space *mapping = walk->vma->vm_file->f_mapping;
	int err;

	if (kpu_hugetlb_uses_hugepd())
		return -EOPNOTSUPP;
	walk->hugetlb_size = huge_page_size(hstate_vma(walk->vma));
	i_mmap_lock_read(mapping);
	err = descend_repeatedly(walk);
	i_mmap_unlock_read(mapping);
	return err;
}

static int walk_next_vma(struct kpu_walk *walk)
{
	walk->vma = find_vma(walk->mm, walk->address);
	if (!walk->vma || walk->vma->vm_start >= walk->end) {
		walk->address = walk->end;
		return 0;
	}
	walk->address = max(walk->address, walk->vma->vm_start);
	walk->hugetlb_size = 0;
	return is_vm_hugetlb_page(walk->vma) ? walk_hugetlb_vma(walk) : descend_repeatedly(walk);
}

int kpu_walk(struct kpu_walk *walk)
{
	int err = 0;

	while (!err && walk->address < walk->end) {
		if (fatal_signal_pending(current) || mmap_read_lock_killable(walk->mm))
			return -EINTR;
		err = walk_next_vma(walk);
		mmap_read_unlock(walk->mm);
		cond_resched();
	}
	return err;
}
