// SPDX-License-Identifier: GPL-2.0
#include "measure/window/sizes.h"

/* Steps this close are the same limit: a filler may take an entry for alignment now and then. */
#define SAME_ENTRIES 2
#define SAME_SHARE 0.02
/* Pairs of NOPs in one entry double the window, give or take the odd one out. */
#define FUSED_LEAST 1.85
#define FUSED_MOST 2.1

const struct structure_kind structure_kinds[STRUCTURE_COUNT] = {
	[STRUCTURE_ROB] = { "rob", "reorder buffer", 2 },
	[STRUCTURE_LOAD_QUEUE] = { "load-queue", "load queue", 2 },
	[STRUCTURE_STORE_QUEUE] = { "store-queue", "store queue", 0 },
	[STRUCTURE_INT_REGS] = { "int-regs", "speculative integer registers", 2 },
	[STRUCTURE_VEC_REGS] = { "vec-regs", "speculative vector registers", 0 },
	[STRUCTURE_SCHEDULER] = { "scheduler", "integer scheduler", 0 },
	[STRUCTURE_BRANCHES] = { "branches", "branches in flight", 0 },
	[STRUCTURE_FLAGS] = { "flags", "speculative flags registers", 0 },
	[STRUCTURE_MASK_REGS] = { "mask-regs", "speculative mask registers", 0 },
};

const char *const size_status_names[] = {
	[SIZE_OK] = "ok",
	[SIZE_SHARED] = "shared",
	[SIZE_INCONCLUSIVE] = "inconclusive",
};

static bool reaches(unsigned int count, unsigned int limit)
{
	return count + max(SAME_ENTRIES, (int)(limit * SAME_SHARE)) >= limit;
}

bool windows_agree(const struct window *one, const struct window *other)
{
	return one->found && other->found && reaches(one->fits, other->fits) &&
	       reaches(other->fits, one->fits);
}

static struct size inconclusive(const char *why)
{
	return (struct size){ SIZE_INCONCLUSIVE, 0, why };
}

struct size size_of_window(const struct window *window, unsigned int own_entries)
{
	unsigned int entries = window->found ? window->fits + own_entries : 0;

	if (window->shared)
		return (struct size){ SIZE_SHARED, entries,
				      entries ? "what a busy sibling left; the core has more" :
						"no clear step beside a busy sibling" };
	if (!window->found)
		return inconclusive("no clear step up to 2048 fillers");
	return (struct size){ SIZE_OK, entries, NULL };
}

struct size size_of_rob(const struct window *nops, const struct window *other)
{
	unsigned int own = structure_kinds[STRUCTURE_ROB].own_entries;
	struct size size = size_of_window(nops, own);

	if (size.status != SIZE_OK || windows_agree(nops, other))
		return size;
	if (other->shared)
		return (struct size){
			SIZE_SHARED, size.entries,
			"the sibling was busy before a second filler could confirm it"
		};
	if (other->found && nops->fits >= other->fits * FUSED_LEAST &&
	    nops->fits <= other->fits * FUSED_MOST)
		return (struct size){ SIZE_OK, other->fits + own,
				      "this core packs two NOPs into an entry" };
	return inconclusive("no other filler confirms the step of the NOPs");
}

static bool stopped_by(const struct size *size, const struct size *other)
{
	return other->entries && reaches(size->entries, other->entries);
}

struct size size_of_structure(enum structure structure, const struct window *window,
			      const struct size sizes[STRUCTURE_COUNT])
{
	struct size size = size_of_window(window, structure_kinds[structure].own_entries);

	if (size.status != SIZE_OK)
		return size;
	if (stopped_by(&size, &sizes[STRUCTURE_ROB]))
		return inconclusive("the reorder buffer fills up first");
	if (structure == STRUCTURE_LOAD_QUEUE && stopped_by(&size, &sizes[STRUCTURE_INT_REGS]))
		return inconclusive("the loads run out of integer registers first");
	return size;
}
