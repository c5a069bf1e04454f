/* SPDX-License-Identifier: GPL-2.0 */
/* What SVG and HTML share. */
#ifndef KPU_OUTPUT_MARKUP_H
#define KPU_OUTPUT_MARKUP_H

#include <stdio.h>

/* Writes any bytes as text, fit for an element or a quoted attribute. */
void markup_text(FILE *out, const char *text);
/* <tag>text</tag> */
void markup_element(FILE *out, const char *tag, const char *text);

#endif
