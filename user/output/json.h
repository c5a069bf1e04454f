/* SPDX-License-Identifier: GPL-2.0 */
/* A result as JSON, a row to a line, written as it grows. */
#ifndef KPU_OUTPUT_JSON_H
#define KPU_OUTPUT_JSON_H

#include <stdio.h>

#include "result/result.h"

struct json_spool {
	const struct table *table;
	FILE *rows;
};

/* Starts as { .out, .result }. */
struct json_writer {
	FILE *out;
	const struct result *result;
	const struct table *open_table; /* the first table to stream goes straight out */
	struct json_spool *spools; /* the others wait in temporary files */
	size_t spool_count;
};

int json_stream_row(struct json_writer *writer, const struct row *row);
/* Writes all that is left. @error may be NULL. Fails if a temporary file did. */
int json_finish(struct json_writer *writer, const char *error);
void json_release(struct json_writer *writer);

#endif
