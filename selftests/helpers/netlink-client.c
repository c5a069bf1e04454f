// SPDX-License-Identifier: GPL-2.0
/*
 * netlink-client fuzz SEED COUNT   sends seeded requests, and prints their outcomes as JSON
 * netlink-client plain COMMAND     sends one valid request, and prints the errno and its text
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "random_client.h"
#include "random_request.h"
#include "util/parse.h"

static int fuzz(u64 seed, u64 count)
{
	struct tally tally = {};

	send_random_requests(&seed, count, &tally);
	printf("{\"requests\": %lu, \"past_policy\": %lu, \"served\": [", tally.requests,
	       tally.past_policy);
	for (int command = KPU_CMD_INFO; command <= KPU_CMD_PROBE; command++)
		printf("%lu%s", tally.served[command], command < KPU_CMD_PROBE ? ", " : "]}\n");
	return tally.requests < count;
}

static int plain(enum kpu_command command)
{
	struct module module;
	int err;

	if (module_connect(&module))
		errx(1, "the module is not loaded");
	err = -module_call(&module, plain_request(&module, command), NULL, NULL);
	printf("%s %s\n", err ? strerrorname_np(err) : "OK", module.reason);
	module_close(&module);
	return 0;
}

int main(int argc, char **argv)
{
	u64 first, second;

	errno = -targets_map();
	if (errno)
		err(1, "cannot map the targets");
	if (argc >= 3 && !parse_number(argv[2], &first)) {
		if (argc == 4 && !strcmp(argv[1], "fuzz") && !parse_number(argv[3], &second))
			return fuzz(first, second);
		if (argc == 3 && !strcmp(argv[1], "plain"))
			return plain(first);
	}
	errx(2, "usage: netlink-client fuzz SEED COUNT | plain COMMAND");
}
