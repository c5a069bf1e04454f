/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets through only the batches of samples that had the core to themselves, until the time for
 * waiting is up; from then on, all of them:
 *
 *	do {
 *		gate_enter(gate);
 *		take the samples;
 *	} while (!gate_leave(gate));
 */
#ifndef KPU_MEASURE_GATE_H
#define KPU_MEASURE_GATE_H

#include "measure/core/sharing.h"
#include "result/result.h"

struct gate {
	struct sharing sharing;
	u64 deadline;
	bool given_up; /* batches now pass whatever the sibling does */
	bool was_quiet; /* at the last reading */
	unsigned int late_tries;
};

/* For a caller that is pinned to @cpu; see sharing_start(). */
void gate_open(struct gate *gate, int cpu, bool roam, u64 timeout_ns);
void gate_close(struct gate *gate);

/* It may nap or change CPU, so a batch begins by warming what it needs. */
void gate_enter(struct gate *gate);
/* Whether to keep the batch. After a signal, always. */
bool gate_leave(struct gate *gate);
/* Keeps the time since @began, by clock_ns(), from counting against the timeout. */
void gate_credit(struct gate *gate, u64 began);
/* For a caller with its own evidence of sharing: true to try again, false once it has given up. */
bool gate_retry(struct gate *gate);

/* If it gave up, notes the evidence and the remedy. */
void gate_note(const struct gate *gate, struct result *result);

#endif
