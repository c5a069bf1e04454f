// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>

#include "measure/core/loops.h"

const unsigned int smt_least_width = 4;

/* Adds of a register: recent Intel cores fold adds of a constant away. */
void loop_chain(u64 rounds)
{
	u64 sum = 1;

	asm volatile(".p2align 6\n"
		     "1: .rept %c[length]\n"
		     "add %[term], %[sum]\n"
		     ".endr\n"
		     "dec %[rounds]\n"
		     "jnz 1b"
		     : [rounds] "+&r"(rounds), [sum] "+&r"(sum)
		     : [term] "r"(rounds), [length] "i"(LOOP_CHAIN_CYCLES)
		     : "cc");
}

/* Three-byte NOPs, as denser ones overflow the micro-op cache. The dec and jnz fuse into one. */
void loop_nops(u64 rounds)
{
	asm volatile(".p2align 6\n"
		     "1: .rept %c[length]\n"
		     "nopl (%%rax)\n"
		     ".endr\n"
		     "dec %[rounds]\n"
		     "jnz 1b"
		     : [rounds] "+r"(rounds)
		     : [length] "i"(LOOP_NOPS - 1)
		     : "cc");
}

/* CPUID traps in a guest, so ask once. */
static bool has_clflushopt(void)
{
	static int known = -1;
	unsigned int eax, ebx, ecx, edx;

	if (known < 0)
		known = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_CLFLUSHOPT);
	return known;
}

void loop_evict(const char *line, size_t count, size_t stride)
{
	bool unordered = has_clflushopt();

	for (; count--; line += stride) {
		if (unordered)
			asm volatile("clflushopt %0" : : "m"(*line) : "memory");
		else
			asm volatile("clflush %0" : : "m"(*line) : "memory");
	}
}
