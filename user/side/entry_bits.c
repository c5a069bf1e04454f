// SPDX-License-Identifier: GPL-2.0
#include "side/entry_bits.h"
#include "util/words.h"

char *entry_bit_names(const struct kpu_step *step)
{
	enum entry_role role = step->level == KPU_LEVEL_PTE ? IN_PAGE : IN_HUGE_PAGE;
	char *names = NULL;

	if (!step->leaf)
		role = IN_TABLE;
	for (const struct entry_bits *bits = entry_bits; bits->name; bits++)
		if (step->entry & entry_valid_bits && bits->roles & role &&
		    (step->entry & bits->mask) == bits->value)
			words_append(&names, ",", "%s", bits->name);
	return names ?: xstrdup("");
}
