/* SPDX-License-Identifier: GPL-2.0 */
/* The module's view of page tables. Failures are -errno, with the reason in the module. */
#ifndef KPU_SIDE_FRAMES_H
#define KPU_SIDE_FRAMES_H

#include "side/module.h"

/* A negative return ends the walk with it. */
typedef int (*frame_fn)(const struct kpu_frame *frame, void *context);

/* Calls @visit for each entry that maps a part of the range. @pid is 0 for this process. */
int module_frames(struct module *module, int pid, u64 address, u64 length, frame_fn visit,
		  void *context);

struct translation {
	struct kpu_step steps[KPU_LEVEL_PGD + 1];
	size_t count;
};

int module_translate(struct module *module, int pid, u64 address, struct translation *translation);

/* Narrows the description of a huge entry to the base page at @address. */
void frame_narrow(struct kpu_frame *frame, u64 address);

#endif
