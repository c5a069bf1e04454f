/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A survey holds the results of several commands. The table "levels" of the part "cache" is its
 * table "cache_levels", and the table "findings" says which part found what.
 */
#ifndef KPU_RESULT_PART_H
#define KPU_RESULT_PART_H

#include "result/result.h"

/* Copies the tables, findings and notes of @part into @whole. */
void part_insert(struct result *whole, const char *name, const struct result *part);
/* The tables and findings again, with the machine, into a zeroed @part. */
void part_extract(struct result *part, const char *name, const struct result *whole);
/* A table of the command @name, in its own result or in a survey; NULL if it is in neither. */
const struct table *part_find(const struct result *result, const char *name, const char *table);

#endif
