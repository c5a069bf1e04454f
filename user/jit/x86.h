/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64 instructions as data, which Zydis encodes. */
#ifndef KPU_JIT_X86_H
#define KPU_JIT_X86_H

#include <Zydis/Zydis.h>

#include "jit/emitter.h"

#define X86_OPERANDS 3

struct x86_instruction {
	ZydisMnemonic mnemonic;
	ZydisEncoderOperand operands[X86_OPERANDS];
};

/* clang-format off */
#define X86(name, ...) { ZYDIS_MNEMONIC_##name, { __VA_ARGS__ } }
#define REG_ID(id) { .type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = (id) }
#define REG(name) REG_ID(ZYDIS_REGISTER_##name)
#define IMM(value) { .type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = (value) }
#define MEM(bytes, from, offset) \
	{ .type = ZYDIS_OPERAND_TYPE_MEMORY, \
	  .mem = { .base = ZYDIS_REGISTER_##from, .displacement = (offset), .size = (bytes) } }
#define SUM(left, right) \
	{ .type = ZYDIS_OPERAND_TYPE_MEMORY, \
	  .mem = { .base = ZYDIS_REGISTER_##left, .index = ZYDIS_REGISTER_##right, \
		   .scale = 1, .size = 8 } }
/* A NOP of so many bytes. */
#define X86_NOP(bytes) X86(NOP, IMM(bytes))
/* clang-format on */

void x86_encode(struct code *code, const struct x86_instruction *instruction);
char *x86_disassemble(const u8 *bytes, size_t size, size_t offset, size_t *length);

extern const struct filler x86_fillers[];

#endif
