// SPDX-License-Identifier: GPL-2.0
#include "measure/core/loops.h"

/* Of the simplest integer instructions, from POWER7 on. */
#define ALU_LATENCY 2

const unsigned int smt_least_width = 4;

/* Negations, because POWER10 fuses dependent adds. */
void loop_chain(u64 rounds)
{
	u64 value = 1;

	asm volatile("mtctr %[rounds]\n"
		     ".p2align 6\n"
		     "1: .rept %[length]\n"
		     "neg %[value], %[value]\n"
		     ".endr\n"
		     "bdnz 1b"
		     : [value] "+r"(value)
		     : [rounds] "r"(rounds), [length] "i"(LOOP_CHAIN_CYCLES / ALU_LATENCY)
		     : "ctr");
}

void loop_nops(u64 rounds)
{
	asm volatile("mtctr %[rounds]\n"
		     ".p2align 6\n"
		     "1: .rept %[length]\n"
		     "nop\n"
		     ".endr\n"
		     "bdnz 1b"
		     :
		     : [rounds] "r"(rounds), [length] "i"(LOOP_NOPS - 1)
		     : "ctr");
}

void loop_evict(const char *line, size_t count, size_t stride)
{
	for (; count--; line += stride)
		asm volatile("dcbf 0, %0" : : "r"(line) : "memory");
}
