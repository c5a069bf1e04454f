/* SPDX-License-Identifier: GPL-2.0 */
/* The two sides on which a probe can run: this process, and the module with interrupts off. */
#ifndef KPU_SIDE_SIDE_H
#define KPU_SIDE_SIDE_H

enum side_choice {
	SIDE_AUTO, /* both where the module answers, else user, with a note */
	SIDE_USER,
	SIDE_KERNEL,
	SIDE_BOTH,
};

#endif
