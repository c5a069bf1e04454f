// SPDX-License-Identifier: GPL-2.0
#include "measure/core/loops.h"

/* The Arm cores that clouds rent out have one thread each. */
const unsigned int smt_least_width;

void loop_chain(u64 rounds)
{
	u64 sum = 1;

	asm volatile(".p2align 6\n"
		     "1: .rept %c[length]\n"
		     "add %[sum], %[sum], %[term]\n"
		     ".endr\n"
		     "subs %[rounds], %[rounds], #1\n"
		     "b.ne 1b"
		     : [rounds] "+&r"(rounds), [sum] "+&r"(sum)
		     : [term] "r"(rounds), [length] "i"(LOOP_CHAIN_CYCLES)
		     : "cc");
}

void loop_nops(u64 rounds)
{
	asm volatile(".p2align 6\n"
		     "1: .rept %c[length]\n"
		     "nop\n"
		     ".endr\n"
		     "subs %[rounds], %[rounds], #1\n"
		     "b.ne 1b"
		     : [rounds] "+r"(rounds)
		     : [length] "i"(LOOP_NOPS - 2)
		     : "cc");
}

void loop_evict(const char *line, size_t count, size_t stride)
{
	for (; count--; line += stride)
		asm volatile("dc civac, %0" : : "r"(line) : "memory");
}
