// SPDX-License-Identifier: GPL-2.0
#include "measure/inspect/tally.h"
#include "side/page_flags.h"
#include "side/pagemap.h"

static unsigned int size_class(u64 size)
{
	return size ? min(__builtin_ctzll(size), SIZE_CLASSES - 1) : 0;
}

static void add_mthp(struct tally *tally, u64 folio_size, u64 bytes)
{
	tally->mthp_bytes += bytes;
	tally->mthp_by_size[size_class(folio_size)] += bytes;
}

static void add_size(struct tally *tally, const struct run_source *source, const struct run *run)
{
	if (!run->entry_size) {
		tally->doubts |= DOUBT_HUGE | DOUBT_HUGE_NODES;
		tally->unsized_folio_bytes += run->bytes;
	} else if (run->entry_size > source->page_size) {
		tally->huge_bytes += run->bytes;
	} else if (run->has_frame && run->flags & PAGE_FLAG(THP)) {
		add_mthp(tally, run->folio_size, run->bytes);
	}
}

static void add_node(struct tally *tally, const struct run_source *source, const struct run *run)
{
	int index = nodes_index(&source->nodes, run->node);

	if (index < 0)
		return;
	tally->node_bytes[index] += run->bytes;
	if (run->entry_size > source->page_size)
		tally->node_huge_bytes[index] += run->bytes;
}

static void add_stretch(struct tally *tally, const struct run_source *source, const struct run *run)
{
	if (run->address != tally->next_address || run->pfn != tally->next_pfn) {
		tally->stretches++;
		tally->stretch_bytes = 0;
	}
	tally->stretch_bytes += run->bytes;
	tally->longest_stretch = max(tally->longest_stretch, tally->stretch_bytes);
	tally->next_address = run->address + run->bytes;
	tally->next_pfn = run->pfn + (run->bytes >> size_class(source->page_size));
}

void tally_add(struct tally *tally, const struct run_source *source, const struct run *run)
{
	switch (run->kind) {
	case RUN_RESIDENT:
		tally->resident_bytes += run->bytes;
		tally->shared_bytes += run->shared ? run->bytes : 0;
		add_size(tally, source, run);
		add_node(tally, source, run);
		if (run->has_frame)
			add_stretch(tally, source, run);
		break;
	case RUN_PRESENT:
		tally->doubts |= DOUBT_RESIDENT | DOUBT_HUGE | DOUBT_HUGE_NODES;
		tally->undecided_bytes += run->bytes;
		add_node(tally, source, run);
		break;
	case RUN_ZERO:
		tally->zero_bytes += run->bytes;
		break;
	case RUN_SWAPPED:
		tally->swapped_bytes += run->bytes;
		break;
	case RUN_RAW:
		break;
	}
}

static u64 excess(u64 amount, u64 over)
{
	return amount > over ? amount - over : 0;
}

static void take_from_smaps(struct tally *tally, const struct mapping *mapping)
{
	u64 listed = mapping->rss_bytes + mapping->hugetlb_bytes, size = pmd_entry_size();
	/* See smaps_small_bytes(). */
	u64 unlisted = size ? round_down(excess(tally->resident_bytes, listed), size) : 0;
	bool has_frames = tally_knows(tally, DOUBT_FRAMES);
	u64 huge = tally->huge_bytes;

	if (!tally_knows(tally, DOUBT_HUGE))
		huge = mapping->pmd_bytes + mapping->hugetlb_bytes + unlisted;
	if (has_frames)
		add_mthp(tally, size, excess(tally->huge_bytes + tally->unsized_folio_bytes, huge));
	tally->huge_bytes = huge;
	if (tally->undecided_bytes) {
		tally->zero_bytes = excess(tally->resident_bytes + tally->undecided_bytes,
					   listed + unlisted);
		tally->resident_bytes = listed + unlisted;
	} else if (!has_frames && !unlisted) {
		/* Without flags, a device's frame among ordinary pages looks resident too. */
		tally->resident_bytes = listed;
	}
	if (!huge)
		tally->doubts &= ~DOUBT_HUGE_NODES;
	/* Shared memory in swap leaves no entry, and without frames a marker looks like swap. */
	if (mapping->inode || !has_frames)
		tally->swapped_bytes = mapping->swapped_bytes;
	/* No entry shows that its whole table is shared, or how often each part of it is mapped. */
	tally->shared_bytes = mapping->shared_bytes;
	tally->doubts &= ~(DOUBT_RESIDENT | DOUBT_HUGE);
}

static void settle_nodes(struct tally *tally, const struct nodes *nodes)
{
	u64 placed = 0;

	if (nodes->count == 1) {
		tally->node_bytes[0] = tally->resident_bytes;
		tally->node_huge_bytes[0] = tally->huge_bytes;
		if (tally_knows(tally, DOUBT_HUGE))
			tally->doubts &= ~DOUBT_HUGE_NODES;
	}
	for (size_t i = 0; i < nodes->count; i++)
		placed += tally->node_bytes[i];
	if (!tally_knows(tally, DOUBT_RESIDENT) || (!placed && tally->resident_bytes))
		tally->doubts |= DOUBT_NODES | DOUBT_HUGE_NODES;
}

void tally_settle(struct tally *tally, const struct run_source *source,
		  const struct mapping *mapping, bool whole)
{
	if (!source->module && source->kpageflags < 0)
		tally->doubts |= DOUBT_FRAMES;
	if (whole)
		take_from_smaps(tally, mapping);
	if (mapping->flags & MAPPING_HUGETLB)
		tally->hugetlb_by_size[size_class(mapping->page_size)] = tally->huge_bytes;
	settle_nodes(tally, &source->nodes);
}

void tally_merge(struct tally *total, const struct tally *part)
{
	total->resident_bytes += part->resident_bytes;
	total->huge_bytes += part->huge_bytes;
	total->mthp_bytes += part->mthp_bytes;
	total->shared_bytes += part->shared_bytes;
	total->zero_bytes += part->zero_bytes;
	total->swapped_bytes += part->swapped_bytes;
	for (size_t i = 0; i < SIZE_CLASSES; i++) {
		total->hugetlb_by_size[i] += part->hugetlb_by_size[i];
		total->mthp_by_size[i] += part->mthp_by_size[i];
	}
	for (size_t i = 0; i < NODES_MAX; i++) {
		total->node_bytes[i] += part->node_bytes[i];
		total->node_huge_bytes[i] += part->node_huge_bytes[i];
	}
	total->stretches += part->stretches;
	total->longest_stretch = max(total->longest_stretch, part->longest_stretch);
	/* The total of the nodes says for itself how much is on none that is known. */
	total->doubts |= tally_knows(part, DOUBT_RESIDENT) && !tally_knows(part, DOUBT_NODES) ?
				 part->doubts & ~(DOUBT_NODES | DOUBT_HUGE_NODES) :
				 part->doubts;
}
