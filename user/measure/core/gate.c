// SPDX-License-Identifier: GPL-2.0
#include "jit/guard.h"
#include "measure/core/gate.h"
#include "sys/clock.h"
#include "sys/interrupt.h"

/* Past the deadline, an interrupt alone should not make the core look shared. */
#define LATE_TRIES 8
#define BEAT_NS (NSEC_PER_SEC / 10)

void gate_open(struct gate *gate, int cpu, bool roam, u64 timeout_ns)
{
	*gate = (struct gate){ .deadline = clock_ns() + timeout_ns };
	sharing_start(&gate->sharing, cpu, roam);
}

void gate_close(struct gate *gate)
{
	sharing_end(&gate->sharing);
}

static bool must_stop(const struct gate *gate)
{
	return interrupted() || clock_ns() >= gate->deadline;
}

void gate_enter(struct gate *gate)
{
	guard_beat();
	while (!gate->was_quiet && !gate->given_up) {
		u64 until = min(gate->deadline, clock_ns() + BEAT_NS);

		gate->was_quiet = sharing_wait(&gate->sharing, until);
		guard_beat();
		if (must_stop(gate))
			break;
	}
}

bool gate_leave(struct gate *gate)
{
	bool began_quiet = gate->was_quiet;

	gate->was_quiet = sharing_quiet(&gate->sharing);
	if (began_quiet && gate->was_quiet)
		gate->late_tries = 0;
	else if (must_stop(gate) && ++gate->late_tries > LATE_TRIES)
		gate->given_up = true;
	return gate->given_up || (began_quiet && gate->was_quiet);
}

void gate_credit(struct gate *gate, u64 began)
{
	gate->deadline += clock_ns() - began;
}

bool gate_retry(struct gate *gate)
{
	gate->given_up |= must_stop(gate);
	return !gate->given_up;
}

void gate_note(const struct gate *gate, struct result *result)
{
	const struct sharing *sharing = &gate->sharing;

	if (gate->given_up)
		result_note(
			result,
			"another thread shares this core: it was free in %.0f%% of %llu readings; try later, with a longer --timeout, or on a core of your own",
			100.0 * sharing->quiet_readings / sharing->readings,
			(unsigned long long)sharing->readings);
}
