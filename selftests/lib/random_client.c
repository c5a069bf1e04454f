// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <string.h>

#include "random_client.h"
#include "random_request.h"
#include "util/random.h"

#define REQUESTS_PER_CHECK 1000

/* Words of the kernel's own attribute validation. */
static bool is_from_policy(const char *reason)
{
	static const char *const words[] = { "attribute", "Attribute", "integer out of range",
					     "NLA_F_NESTED", "genlmsg" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(reason, words[i]))
			return true;
	return false;
}

static bool is_allowed(int err, bool explained)
{
	/* Generic netlink itself gives these, to an unknown command or a short header. */
	if (err == EOPNOTSUPP || err == EINVAL)
		return true;
	return explained &&
	       (err == EFAULT || err == ESRCH || err == ENODEV || err == E2BIG || err == ERANGE);
}

/* Returns false if the module has gone. */
static bool send_one(struct module *module, u64 *seed, struct tally *tally)
{
	struct nl_msg *request = random_request(module, seed);
	const struct genlmsghdr *header = nlmsg_data(nlmsg_hdr(request));
	bool explained;
	int command, err;

	if (!random_below(seed, 4))
		mutate_request(request, seed);
	command = header->cmd;
	err = -module_call(module, request, NULL, NULL);
	/* The second is what a dump gets while the module is on its way out. */
	if (err == ENOENT || err == EPROTONOSUPPORT)
		return false;

	tally->requests++;
	explained = strcmp(module->reason, strerror(err));
	if (err ? !is_allowed(err, explained) : command > KPU_CMD_PROBE)
		errx(1, "request %lu, of command %d, got errno %d: %s", tally->requests, command,
		     err, module->reason);
	tally->past_policy += !err || (explained && !is_from_policy(module->reason));
	if (!err)
		tally->served[command]++;
	return true;
}

/* Closes a socket whose reply, perhaps the start of a long dump, has not been read. */
static void abandon_request(u64 *seed)
{
	struct nl_msg *request;
	struct module module;

	if (module_connect(&module))
		return;
	request = plain_request(&module, KPU_CMD_INFO + random_below(seed, KPU_CMD_FLUSH));
	nl_send_auto(module.socket, request);
	nlmsg_free(request);
	module_close(&module);
}

static void check_targets(void)
{
	const char *damage = targets_damage();

	if (damage)
		errx(1, "%s", damage);
}

void send_random_requests(u64 *seed, u64 count, struct tally *tally)
{
	struct module module;

	if (module_connect(&module))
		return;
	while (tally->requests < count && send_one(&module, seed, tally)) {
		if (tally->requests % REQUESTS_PER_CHECK)
			continue;
		abandon_request(seed);
		check_targets();
	}
	module_close(&module);
	check_targets();
}
