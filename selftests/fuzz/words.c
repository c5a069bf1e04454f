// SPDX-License-Identifier: GPL-2.0
/* What users type as numbers, sizes, times, event names and privilege levels. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sys/event.h"
#include "util/error.h"
#include "util/parse.h"

/* What a parser accepts, it must read back from @format as the same value. */
static void check_number(int (*parse)(const char *, u64 *), const char *text, const char *format)
{
	u64 value, again;
	int err = parse(text, &value);
	char printed[32];

	assert(!err || err == -EINVAL || err == -ERANGE);
	if (err || !format)
		return;
	snprintf(printed, sizeof(printed), format, value);
	assert(!parse(printed, &again) && again == value);
}

static void check_events(const char *text)
{
	struct event_list list = {};

	if (event_list_parse(&list, text, LEVEL_USER, 0))
		assert(error_status() != STATUS_DONE && *error_message());
	else
		assert(list.count <= EVENTS_MAX);
	event_list_release(&list);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text __autofree = xcheck(strndup((const char *)data, size));
	unsigned int levels;

	check_number(parse_number, text, "%lu");
	check_number(parse_address, text, "%lx");
	check_number(parse_size, text, "%lu");
	check_number(parse_duration, text, NULL);
	if (!event_parse_levels(text, &levels))
		assert(levels);
	check_events(text);
	error_clear();
	return 0;
}
