// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/command.h"

extern const struct command cmd_pages;
extern const struct command cmd_flush;
extern const struct command cmd_compare;
extern const struct command cmd_inspect;
extern const struct command cmd_rob;
extern const struct command cmd_rob_sweep;
extern const struct command cmd_cache;
extern const struct command cmd_tlb;
extern const struct command cmd_asm;
extern const struct command cmd_ibs;
extern const struct command cmd_ibs_report;
extern const struct command cmd_pcm;
extern const struct command cmd_survey;
extern const struct command cmd_report;
extern const struct command cmd_events;
extern const struct command cmd_doctor;

const struct command *const commands[] = {
#if __has_include("cmd/pages.c")
	&cmd_pages,
#endif
#if __has_include("cmd/flush.c")
	&cmd_flush,
#endif
#if __has_include("cmd/compare.c")
	&cmd_compare,
#endif
#if __has_include("cmd/inspect.c")
	&cmd_inspect,
#endif
#if __has_include("cmd/rob.c")
	&cmd_rob,
#endif
#if __has_include("cmd/rob_sweep.c")
	&cmd_rob_sweep,
#endif
#if __has_include("cmd/cache.c")
	&cmd_cache,
#endif
#if __has_include("cmd/tlb.c")
	&cmd_tlb,
#endif
#if __has_include("cmd/asm.c")
	&cmd_asm,
#endif
#if __has_include("cmd/ibs.c")
	&cmd_ibs,
#endif
#if __has_include("cmd/ibs_report.c")
	&cmd_ibs_report,
#endif
#if __has_include("cmd/pcm.c")
	&cmd_pcm,
#endif
#if __has_include("cmd/survey.c")
	&cmd_survey,
#endif
#if __has_include("cmd/report.c")
	&cmd_report,
#endif
#if __has_include("cmd/events.c")
	&cmd_events,
#endif
#if __has_include("cmd/doctor.c")
	&cmd_doctor,
#endif
	NULL,
};

static const struct command *find_named(const char *name)
{
	for (size_t i = 0; commands[i]; i++)
		if (!strcasecmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

const struct command *command_find(const char *name, const char *subcommand)
{
	char *both __autofree = xasprintf("%s %s", name, subcommand ?: "");

	return strchr(name, ' ') ? NULL : find_named(both) ?: find_named(name);
}
