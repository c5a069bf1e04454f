// SPDX-License-Identifier: GPL-2.0
/*
 * leave_counters N PROGRAM [ARGUMENT...]: runs a program while all but N of CPU 0's counters of
 * instructions are pinned, as the NMI watchdog pins one.
 */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "sys/pmu.h"

#define COUNTERS_MAX 64

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = true,
	};
	int fds[COUNTERS_MAX], held = 0;

	if (argc < 3)
		errx(2, "usage: leave_counters N PROGRAM [ARGUMENT...]");
	for (; held < COUNTERS_MAX; held++) {
		u64 count;

		fds[held] = perf_open(&attr, -1, 0, -1);
		if (fds[held] < 0)
			errx(1, "cannot count instructions");
		if (read(fds[held], &count, sizeof(count)) <= 0)
			break;
	}
	for (int i = atoi(argv[1]); i < held; i++)
		fcntl(fds[i], F_SETFD, 0);
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
