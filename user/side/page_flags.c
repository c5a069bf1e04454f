// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "side/page_flags.h"
#include "util/error.h"
#include "util/words.h"

#define PRIVATE_FLAGS (0xffffULL << KPF_RESERVED)

static const char *const names[64] = {
	[KPF_LOCKED] = "locked",
	[KPF_ERROR] = "error",
	[KPF_REFERENCED] = "referenced",
	[KPF_UPTODATE] = "uptodate",
	[KPF_DIRTY] = "dirty",
	[KPF_LRU] = "lru",
	[KPF_ACTIVE] = "active",
	[KPF_SLAB] = "slab",
	[KPF_WRITEBACK] = "writeback",
	[KPF_RECLAIM] = "reclaim",
	[KPF_BUDDY] = "buddy",
	[KPF_MMAP] = "mmap",
	[KPF_ANON] = "anon",
	[KPF_SWAPCACHE] = "swapcache",
	[KPF_SWAPBACKED] = "swapbacked",
	[KPF_COMPOUND_HEAD] = "compound_head",
	[KPF_COMPOUND_TAIL] = "compound_tail",
	[KPF_HUGE] = "huge",
	[KPF_UNEVICTABLE] = "unevictable",
	[KPF_HWPOISON] = "hwpoison",
	[KPF_NOPAGE] = "nopage",
	[KPF_KSM] = "ksm",
	[KPF_THP] = "thp",
	[KPF_OFFLINE] = "offline",
	[KPF_ZERO_PAGE] = "zero_page",
	[KPF_IDLE] = "idle",
	[KPF_PGTABLE] = "pgtable",
	[KPF_RESERVED] = "reserved",
	[KPF_MLOCKED] = "mlocked",
	[KPF_OWNER_2] = "owner_2",
	[KPF_PRIVATE] = "private",
	[KPF_PRIVATE_2] = "private_2",
	[KPF_OWNER_PRIVATE] = "owner_private",
	[KPF_ARCH] = "arch",
	[KPF_UNCACHED] = "uncached",
	[KPF_SOFTDIRTY] = "softdirty",
	[KPF_ARCH_2] = "arch_2",
	[KPF_ARCH_3] = "arch_3",
	[KPF_SWAPPED] = "swapped",
};

char *page_flag_names(u64 flags)
{
	char *text = NULL;

	for (; flags; flags &= flags - 1) {
		int bit = __builtin_ctzll(flags);

		if (names[bit])
			words_append(&text, ",", "%s", names[bit]);
		else
			words_append(&text, ",", "bit_%d", bit);
	}
	return text ?: xstrdup("");
}

int page_flag_find(const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (!names[bit])
			continue;
		if (!strcasecmp(name, names[bit]))
			return bit;
		suggestion_offer(&suggestion, names[bit]);
	}
	if (suggestion.best[0])
		return fail_usage("unknown page flag '%s'; did you mean %s?", name,
				  suggestion.best);
	return fail_usage("unknown page flag '%s'; use a name that --flags prints, such as thp",
			  name);
}

u64 page_flags_public(u64 flags)
{
	return flags & ~PRIVATE_FLAGS & ~(flags & PAGE_FLAG(HUGE) ? 0 : PAGE_FLAGS_COMPOUND);
}

int flag_filter_parse(const char *text, struct flag_filter *filter)
{
	char *copy __autofree = xstrdup(text);
	char *rest = copy;

	*filter = (struct flag_filter){};
	while (rest) {
		const char *name = strsep(&rest, ",");
		/* A tilde needs no quotes, where an interactive shell would expand the other. */
		bool negated = *name == '!' || *name == '~';
		int bit = page_flag_find(name + negated);
		u64 wanted;

		if (bit < 0)
			return -1;
		wanted = negated ? 0 : BIT_ULL(bit);
		if ((filter->wanted ^ wanted) & filter->mask & BIT_ULL(bit))
			return fail_usage("no page is both %s and not; name it once", names[bit]);
		filter->mask |= BIT_ULL(bit);
		filter->wanted |= wanted;
	}
	return 0;
}
