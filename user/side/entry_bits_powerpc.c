// SPDX-License-Identifier: GPL-2.0
/* The radix format. Linux keeps these bits in the same places under the hash MMU. */
#include "side/entry_bits.h"

const u64 entry_valid_bits = BIT_ULL(63);

const struct entry_bits entry_bits[] = {
	ENTRY_BIT("valid", IN_ANY, 63),		  ENTRY_BIT("leaf", IN_LEAF, 62),
	ENTRY_BIT("executable", IN_LEAF, 0),	  ENTRY_BIT("writable", IN_LEAF, 1),
	ENTRY_BIT("readable", IN_LEAF, 2),	  ENTRY_BIT("privileged", IN_LEAF, 3),
	ENTRY_BIT("cache_inhibited", IN_LEAF, 5), ENTRY_BIT("dirty", IN_LEAF, 7),
	ENTRY_BIT("accessed", IN_LEAF, 8),	  ENTRY_BIT("soft_dirty", IN_LEAF, 9),
	ENTRY_BIT("special", IN_LEAF, 10),	  {},
};
