/* SPDX-License-Identifier: GPL-2.0 */
/* Foreign text (process names, paths, symbols) must stay text wherever it is written. */
#ifndef KPU_OUTPUT_ESCAPE_H
#define KPU_OUTPUT_ESCAPE_H

#include "util/base.h"

/*
 * A copy, for the caller to free, that is valid UTF-8 and safe on a terminal: control characters,
 * direction overrides and stray bytes are spelt \xNN.
 */
char *escape_controls(const char *text);
/* The same for stray bytes alone, for formats that can quote control characters. */
char *escape_invalid(const char *text);

#endif
