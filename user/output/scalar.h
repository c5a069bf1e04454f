/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and booleans, as JSON and CSV both spell them. */
#ifndef KPU_OUTPUT_SCALAR_H
#define KPU_OUTPUT_SCALAR_H

#include <stdio.h>

#include "result/result.h"

/* Writes nothing for null or for text. */
void scalar_write(FILE *out, struct value value);

#endif
