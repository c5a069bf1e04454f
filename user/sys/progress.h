/* SPDX-License-Identifier: GPL-2.0 */
/* A progress bar on stderr, if that is a terminal and the work takes long enough to need one. */
#ifndef KPU_SYS_PROGRESS_H
#define KPU_SYS_PROGRESS_H

/* @share runs from 0 to 1. Cheap enough to call for every batch. */
void progress_show(const char *label, double share);
void progress_clear(void);

#endif
