/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the bits of a page-table entry. */
#ifndef KPU_SIDE_ENTRY_BITS_H
#define KPU_SIDE_ENTRY_BITS_H

#include "uapi/kprobe_uarch.h"
#include "util/base.h"

/* Comma-separated, for the caller to free. An entry that is empty or holds a swap slot has none. */
char *entry_bit_names(const struct kpu_step *step);

/* The rest is what each architecture defines. */
enum entry_role {
	IN_TABLE = 1 << 0,
	IN_PAGE = 1 << 1,
	IN_HUGE_PAGE = 1 << 2,
	IN_LEAF = IN_PAGE | IN_HUGE_PAGE,
	IN_ANY = IN_TABLE | IN_LEAF,
};

struct entry_bits {
	const char *name;
	unsigned int roles; /* enum entry_role */
	u64 mask;
	u64 value;
};

#define ENTRY_BIT(name, roles, bit)                     \
	{                                               \
		name, roles, BIT_ULL(bit), BIT_ULL(bit) \
	}

/* Up to an empty entry. */
extern const struct entry_bits entry_bits[];
/* The other bits have their names only if one of these is set. */
extern const u64 entry_valid_bits;

#endif
