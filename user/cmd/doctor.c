// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "measure/doctor.h"
#include "view/doctor.h"

static int run(struct invocation *invocation, struct result *result)
{
	return measure_doctor(invocation->cpu, result);
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "what is missing here, and which command fixes it",
	.description =
		"Tries each feature that the other commands use. For one that does not work, says why and\n"
		"gives the command that fixes it.\n",
	.examples = "kprobe-uarch doctor\n"
		    "sudo kprobe-uarch doctor --json\n",
	.takes = TAKES_CPU,
	.run = run,
	.view = &doctor_view,
};
