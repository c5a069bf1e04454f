/* SPDX-License-Identifier: GPL-2.0 */
/* An output file that takes its name only once it is complete. */
#ifndef KPU_UTIL_STAGED_FILE_H
#define KPU_UTIL_STAGED_FILE_H

#include <stdio.h>

struct staged_file {
	FILE *stream;
	char *path;
	char *temporary; /* NULL for a device or a pipe, which is written directly */
};

int staged_open(struct staged_file *file, const char *path);
/* Both close the stream, and do nothing to a file that is zeroed or already closed. */
int staged_commit(struct staged_file *file);
void staged_discard(struct staged_file *file);

/* Whether writing to @path would replace the file @other. Either may be NULL, here and below. */
bool staged_would_replace(const char *path, const char *other);
/* The same as a usage error, for a file that is to be read; "-" is standard input. */
int staged_check_spares(const char *path, const char *input);

#endif
