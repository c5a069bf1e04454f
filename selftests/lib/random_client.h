/* SPDX-License-Identifier: GPL-2.0 */
/* Sends seeded requests, and exits on an answer that the interface does not allow. */
#ifndef KPU_SELFTESTS_RANDOM_CLIENT_H
#define KPU_SELFTESTS_RANDOM_CLIENT_H

#include "side/module.h"

struct tally {
	u64 requests;
	u64 past_policy;
	u64 served[KPU_CMD_PROBE + 1];
};

/* After targets_map(): until the tally reaches @count, or the module is not there. */
void send_random_requests(u64 *seed, u64 count, struct tally *tally);

#endif
