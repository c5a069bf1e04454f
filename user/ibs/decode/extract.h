/* SPDX-License-Identifier: GPL-2.0 */
/* What the two decoders share. */
#ifndef KPU_IBS_DECODE_EXTRACT_H
#define KPU_IBS_DECODE_EXTRACT_H

#include "ibs/decode/decode.h"

#define OP_CTL_SAMPLED (BIT_ULL(17) | BIT_ULL(18)) /* enabled and valid */
#define FETCH_CTL_SAMPLED (BIT_ULL(48) | BIT_ULL(49))

#define FLAG(name, reg, bit)                        \
	{                                           \
		name, FIELD_FLAG, reg, bit, 1, NULL \
	}
#define NUMBER(name, reg, low, high)                                   \
	{                                                              \
		name, FIELD_NUMBER, reg, low, (high) - (low) + 1, NULL \
	}
#define ADDRESS(name, reg)                            \
	{                                             \
		name, FIELD_ADDRESS, reg, 0, 64, NULL \
	}
#define DERIVED(name, type, words)         \
	{                                  \
		name, type, 0, 0, 0, words \
	}

static inline u64 bits_at(u64 reg, unsigned int shift, unsigned int width)
{
	return reg >> shift & ~0ULL >> (64 - width);
}

/* Leaves @fields out of a set unless @valid; without a branch, which samples would mispredict. */
static inline u64 only_if(bool valid, u64 fields)
{
	return ~fields | -(u64)valid;
}

/* Unrolled over a constant table, this compiles to shifts and masks. */
static inline __attribute__((always_inline)) void extract_fields(struct ibs_decoded *decoded,
								 const u64 *regs,
								 const struct ibs_field *fields,
								 unsigned int count)
{
	u64 flags = 0;

#pragma GCC unroll 64
	for (unsigned int i = 0; i < count; i++) {
		const struct ibs_field *field = &fields[i];
		u64 value = field->width ? bits_at(regs[field->reg], field->shift, field->width) :
					   0;

		if (field->type == FIELD_FLAG)
			flags |= value << i;
		else if (i < IBS_NUMBERS)
			decoded->numbers[i] = value;
	}
	decoded->flags = flags;
}

#endif
