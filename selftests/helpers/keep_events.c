// SPDX-License-Identifier: GPL-2.0
/*
 * keep_events: holds one of each software event open, disabled, until it is killed.
 *
 * The first and the last such event make the kernel patch its own code. QEMU 7.2 can miss a patch
 * that one x86 CPU makes while another translates that code, and then loops on a stale breakpoint.
 */
#include <unistd.h>

#include "sys/pmu.h"

int main(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .disabled = true };

	for (; attr.config < PERF_COUNT_SW_MAX; attr.config++)
		perf_open(&attr, 0, -1, -1);
	pause();
	return 0;
}
