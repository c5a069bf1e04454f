// SPDX-License-Identifier: GPL-2.0
/* Event names, sizes, times and lists, as users type them. */
#include <string.h>

#include "output/escape.h"
#include "sys/cpu.h"
#include "sys/event.h"
#include "sys/pmu.h"
#include "util/error.h"
#include "util/parse.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text __autofree = xcheck(strndup((const char *)data, size));
	struct event_list events;
	struct cpu_list cpus;
	unsigned int levels;
	u64 number;

	parse_number(text, &number);
	parse_address(text, &number);
	parse_size(text, &number);
	parse_duration(text, &number);
	event_parse_levels(text, &levels);
	pmu_format_apply(text, size, &(struct perf_event_attr){});
	free(escape_controls(text));
	if (!cpu_list_parse(text, &cpus))
		free(cpus.cpus);
	if (event_list_parse(&events, text, LEVEL_USER, 0) && error_status() != STATUS_USAGE)
		abort();
	event_list_release(&events);
	return 0;
}
