// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "sys/interrupt.h"
#include "util/error.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ };
static struct sigaction inherited[ARRAY_SIZE(signals)];
static sig_atomic_t arrived;

static void remember(int signal)
{
	/* Past the file size limit, write() fails too, and that gives the better message. */
	if (signal != SIGXFSZ)
		__atomic_store_n(&arrived, signal, __ATOMIC_RELAXED);
}

void interrupt_catch(void)
{
	const struct sigaction action = { .sa_handler = remember };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &inherited[i]);
		/* Respect nohup. A shell ignores SIGINT for any background job, unasked. */
		if (inherited[i].sa_handler != SIG_IGN || signals[i] == SIGINT)
			sigaction(signals[i], &action, NULL);
	}
}

int interrupted(void)
{
	return __atomic_load_n(&arrived, __ATOMIC_RELAXED);
}

int interrupt_check(void)
{
	return interrupted() ? fail("interrupted by SIG%s", sigabbrev_np(interrupted())) : 0;
}

void interrupt_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &inherited[i], NULL);
}

void interrupt_reraise(void)
{
	if (!interrupted())
		return;
	fflush(stdout);
	signal(interrupted(), SIG_DFL);
	raise(interrupted());
}
