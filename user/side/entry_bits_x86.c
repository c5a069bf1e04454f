// SPDX-License-Identifier: GPL-2.0
#include "side/entry_bits.h"

#define PRESENT BIT_ULL(0)
/* Without the present bit, Linux marks PROT_NONE with it, and inverts the frame number. */
#define GLOBAL BIT_ULL(8)

const u64 entry_valid_bits = PRESENT | GLOBAL;

const struct entry_bits entry_bits[] = {
	ENTRY_BIT("present", IN_ANY, 0),
	{ "prot_none", IN_LEAF, PRESENT | GLOBAL, GLOBAL },
	ENTRY_BIT("writable", IN_ANY, 1),
	ENTRY_BIT("user", IN_ANY, 2),
	ENTRY_BIT("write_through", IN_ANY, 3),
	ENTRY_BIT("cache_disable", IN_ANY, 4),
	ENTRY_BIT("accessed", IN_ANY, 5),
	ENTRY_BIT("dirty", IN_LEAF, 6),
	ENTRY_BIT("pat", IN_PAGE, 7),
	ENTRY_BIT("huge", IN_HUGE_PAGE, 7),
	{ "global", IN_LEAF, PRESENT | GLOBAL, PRESENT | GLOBAL },
	ENTRY_BIT("special", IN_LEAF, 9),
	ENTRY_BIT("uffd_wp", IN_LEAF, 10),
	ENTRY_BIT("soft_dirty", IN_LEAF, 11),
	{ "pat", IN_HUGE_PAGE, PRESENT | BIT_ULL(12), PRESENT | BIT_ULL(12) },
	ENTRY_BIT("key_bit_0", IN_LEAF, 59),
	ENTRY_BIT("key_bit_1", IN_LEAF, 60),
	ENTRY_BIT("key_bit_2", IN_LEAF, 61),
	ENTRY_BIT("key_bit_3", IN_LEAF, 62),
	ENTRY_BIT("no_execute", IN_ANY, 63),
	{},
};
