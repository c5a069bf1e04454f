// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "sys/event_names.h"
#include "sys/pmu.h"

/* libpfm4 has its own copy of the kernel's header, which cannot stand beside the real one. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

struct visitor {
	int (*visit)(const struct event_name *name, void *context);
	void *context;
};

static bool has_perf_pmu(void)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	return pfm_initialize() == PFM_SUCCESS &&
	       pfm_get_pmu_info(PFM_PMU_PERF_EVENT, &pmu) == PFM_SUCCESS && pmu.is_present;
}

static int encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };

	*attr = (struct perf_event_attr){ .size = PERF_ATTR_SIZE_VER1 };
	return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
}

int event_names_encode(const char *name, struct perf_event_attr *attr, const char **why)
{
	/* Where a CPU has an event of the same name, the generic one is what perf would count. */
	char *generic __autofree = xasprintf("perf::%s", name);
	int err;

	if (!has_perf_pmu())
		return -ENODEV;
	if (!strstr(name, "::") && encode(generic, attr) == PFM_SUCCESS)
		return 0;
	err = encode(name, attr);
	if (err == PFM_SUCCESS)
		return 0;
	*why = pfm_strerror(err);
	return err == PFM_ERR_NOTFOUND ? -ENOENT : -EINVAL;
}

static void capitalize(char *name, const char *part, size_t from)
{
	char *at = strstr(name, part);

	for (size_t i = from; at && part[i]; i++)
		at[i] = toupper((u8)part[i]);
}

/* libpfm4 lists perf's names in capitals; spell them as perf does. */
static int visit_generic(const struct visitor *visitor, const pfm_event_info_t *event)
{
	char *name __autofree = xstrdup(event->name);
	pfm_event_info_t target = { .size = sizeof(target) };
	const char *description = event->desc;

	if (!event->equiv)
		return 0;
	for (char *at = name; *at; at++)
		*at = tolower((u8)*at);
	capitalize(name, "l1", 0);
	capitalize(name, "llc", 0);
	capitalize(name, "tlb", 0);
	if (!strcmp(description, event->equiv) &&
	    !pfm_get_event_info(pfm_find_event(event->equiv), PFM_OS_NONE, &target))
		description = strcmp(target.desc, target.name) ? target.desc : NULL;
	return visitor->visit(&(struct event_name){ name, "generic", description },
			      visitor->context);
}

static int visit_native(const struct visitor *visitor, const pfm_pmu_info_t *pmu,
			const pfm_event_info_t *event)
{
	int err = visitor->visit(&(struct event_name){ event->name, pmu->name, event->desc },
				 visitor->context);

	for (int i = 0; !err && i < event->nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };
		char *name __autofree = NULL;

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &attr) ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		name = xasprintf("%s:%s", event->name, attr.name);
		err = visitor->visit(&(struct event_name){ name, pmu->name, attr.desc },
				     visitor->context);
	}
	return err;
}

static int visit_libpfm_pmu(const struct visitor *visitor, pfm_pmu_t id)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
	int err = 0;

	if (pfm_get_pmu_info(id, &pmu) || !pmu.is_present ||
	    (id != PFM_PMU_PERF_EVENT && pmu.type != PFM_PMU_TYPE_CORE))
		return 0;
	for (int i = pmu.first_event; i >= 0 && !err; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &event))
			continue;
		err = id == PFM_PMU_PERF_EVENT ? visit_generic(visitor, &event) :
						 visit_native(visitor, &pmu, &event);
	}
	return err;
}

static int visit_sysfs(const struct visitor *visitor, int cpu)
{
	char *pmu __autofree = pmu_of_cpu(cpu);
	char **aliases = pmu ? pmu_list_files(pmu, "events") : NULL;
	int err = 0;

	for (char **alias = aliases; alias && *alias && !err; alias++) {
		char *name __autofree = xasprintf("%s/%s/", pmu, *alias);

		/* Files such as NAME.scale and NAME.unit describe an event. */
		if (!strchr(*alias, '.'))
			err = visitor->visit(&(struct event_name){ name, pmu, NULL },
					     visitor->context);
	}
	pmu_list_free(aliases);
	return err;
}

int event_names_visit(int cpu, int (*visit)(const struct event_name *name, void *context),
		      void *context)
{
	const struct visitor visitor = { visit, context };
	int err = has_perf_pmu() ? visit_libpfm_pmu(&visitor, PFM_PMU_PERF_EVENT) : 0;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX && !err; id++)
		if (id != PFM_PMU_PERF_EVENT)
			err = visit_libpfm_pmu(&visitor, id);
	return err ?: visit_sysfs(&visitor, cpu);
}
