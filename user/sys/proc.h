/* SPDX-License-Identifier: GPL-2.0 */
/* A process's files in /proc. Failures are -errno. */
#ifndef KPU_SYS_PROC_H
#define KPU_SYS_PROC_H

#include <sys/types.h>

#include "util/base.h"

/* Whether /proc is that of an outer PID namespace, and so lists processes by other numbers. */
bool proc_is_outer(void);
/* /proc/PID/@name, or this process's for @pid 0, for the caller to free; NULL for no such PID. */
char *proc_path(int pid, const char *name);
/* The same, opened. */
int proc_open(int pid, const char *name);

/* Reads words @first onward of pagemap, kpageflags or kpagecount; returns how many there were. */
ssize_t proc_read_words(int fd, u64 first, u64 *words, size_t count);

#endif
