/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the text that a user typed into machine code, with GNU as. */
#ifndef KPU_JIT_ASSEMBLE_H
#define KPU_JIT_ASSEMBLE_H

#include "jit/emitter.h"

#define SNIPPET_BYTES_MAX MiB

/*
 * Appends to @code. @what names the text in messages: "the snippet". Text that is wrong, is
 * empty, or needs a linker is a usage error; a machine without an assembler is unsupported.
 */
int assemble(const char *text, const char *what, struct code *code);
/* The same for any architecture, with an assembler for it. */
int assemble_for(const struct emitter *emitter, const char *assembler, const char *text,
		 const char *what, struct code *code);

#endif
