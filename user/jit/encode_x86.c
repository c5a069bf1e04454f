// SPDX-License-Identifier: GPL-2.0
#include "jit/x86.h"

static ZyanStatus encode(const struct x86_instruction *instruction, u8 *bytes, ZyanUSize *size)
{
	ZydisEncoderRequest request = {
		.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
		.mnemonic = instruction->mnemonic,
	};

	if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP) {
		*size = instruction->operands[0].imm.u;
		return ZydisEncoderNopFill(bytes, *size);
	}
	for (int i = 0; i < X86_OPERANDS && instruction->operands[i].type; i++)
		request.operands[request.operand_count++] = instruction->operands[i];
	return ZydisEncoderEncodeInstruction(&request, bytes, size);
}

void x86_encode(struct code *code, const struct x86_instruction *instruction)
{
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ZyanUSize size = sizeof(bytes);

	if (ZYAN_SUCCESS(encode(instruction, bytes, &size)))
		code_append(code, bytes, size);
	else
		code->broken = true;
}

char *x86_disassemble(const u8 *bytes, size_t size, size_t offset, size_t *length)
{
	ZydisDisassembledInstruction instruction;

	if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, bytes, size,
						&instruction))) {
		*length = 1;
		return xasprintf(".byte 0x%02x", bytes[0]);
	}
	*length = instruction.info.length;
	return xstrdup(instruction.text);
}
