// SPDX-License-Identifier: GPL-2.0
#include "side/entry_bits.h"

const u64 entry_valid_bits = BIT_ULL(0);

const struct entry_bits entry_bits[] = {
	ENTRY_BIT("valid", IN_ANY, 0),
	ENTRY_BIT("table", IN_TABLE, 1),
	{ "block", IN_HUGE_PAGE, BIT_ULL(1), 0 },
	ENTRY_BIT("user", IN_LEAF, 6),
	ENTRY_BIT("read_only", IN_LEAF, 7),
	{ "inner_shareable", IN_LEAF, 3 << 8, 3 << 8 },
	ENTRY_BIT("accessed", IN_LEAF, 10),
	ENTRY_BIT("not_global", IN_LEAF, 11),
	ENTRY_BIT("guarded", IN_LEAF, 50),
	ENTRY_BIT("writable", IN_LEAF, 51),
	ENTRY_BIT("contiguous", IN_LEAF, 52),
	ENTRY_BIT("kernel_no_execute", IN_LEAF, 53),
	ENTRY_BIT("user_no_execute", IN_LEAF, 54),
	ENTRY_BIT("dirty", IN_LEAF, 55),
	ENTRY_BIT("special", IN_LEAF, 56),
	ENTRY_BIT("kernel_no_execute", IN_TABLE, 59),
	ENTRY_BIT("user_no_execute", IN_TABLE, 60),
	{},
};
