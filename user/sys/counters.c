// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sys/counters.h"
#include "sys/page_sizes.h"
#include "sys/pmu.h"

/* Asks the arm64 driver to let user space read the register. */
#define ARM_CONFIG1_USER_ACCESS 2

struct group_reading {
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
	u64 values[KPU_MAX_EVENTS];
};

static int leader_fd(const struct counters *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->members[i].fd >= 0)
			return group->members[i].fd;
	return -1;
}

static int open_event(const struct event *event, int cpu, int leader)
{
	struct perf_event_attr attr = event->attr;
	char *core __autofree = pmu_of_cpu(cpu);
	int fd;

	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.pinned = leader < 0;
	attr.disabled = leader < 0;
	if (core && pmu_has_term(core, "rdpmc") && attr.type != PERF_TYPE_SOFTWARE) {
		attr.config1 |= ARM_CONFIG1_USER_ACCESS;
		fd = perf_open(&attr, 0, cpu, leader);
		if (fd >= 0)
			return fd;
		attr.config1 = event->attr.config1;
	}
	return perf_open(&attr, 0, cpu, leader);
}

static u64 read_rusage(u64 config)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return (config != PERF_COUNT_SW_PAGE_FAULTS_MAJ ? usage.ru_minflt : 0) +
	       (config != PERF_COUNT_SW_PAGE_FAULTS_MIN ? usage.ru_majflt : 0);
}

void counters_drop_last(struct counters *group)
{
	struct counter *counter = &group->members[--group->count];

	if (counter->page)
		munmap(counter->page, base_page_size());
	if (counter->fd >= 0)
		close(counter->fd);
}

/* The kernel accepts a group that would fit an empty PMU; the NMI watchdog may be in the way. */
static bool group_runs(const struct counters *group)
{
	u64 values[KPU_MAX_EVENTS];
	int err;

	counters_enable(group);
	err = counters_read(group, values);
	counters_disable(group);
	return !err;
}

static bool opens_alone(const struct event *event, int cpu)
{
	int fd = open_event(event, cpu, -1);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

int counters_add(struct counters *group, const struct event *event)
{
	int leader = leader_fd(group), fd;
	struct counter *counter;

	if (group->count == KPU_MAX_EVENTS)
		return -EBUSY;
	fd = event->absent ? -ENOENT : open_event(event, group->cpu, leader);
	if (fd < 0 && !event->absent && leader >= 0 && opens_alone(event, group->cpu))
		return -EBUSY;
	if (fd < 0 && (!event_counts_faults(event) || event->attr.exclude_user))
		return fd;

	counter = &group->members[group->count++];
	*counter = (struct counter){ .event = event, .fd = max(fd, -1) };
	if (fd >= 0 && event->attr.type != PERF_TYPE_SOFTWARE) {
		void *page = mmap(NULL, base_page_size(), PROT_READ, MAP_SHARED, fd, 0);

		counter->page = page == MAP_FAILED ? NULL : page;
	}
	if (group_runs(group))
		return 0;
	counters_drop_last(group);
	return -EBUSY;
}

static void control(const struct counters *group, unsigned long request)
{
	int leader = leader_fd(group);

	if (leader >= 0)
		ioctl(leader, request, 0);
}

void counters_enable(const struct counters *group)
{
	control(group, PERF_EVENT_IOC_ENABLE);
}

void counters_disable(const struct counters *group)
{
	control(group, PERF_EVENT_IOC_DISABLE);
}

int counters_read(const struct counters *group, u64 values[KPU_MAX_EVENTS])
{
	struct group_reading reading = {};
	int leader = leader_fd(group);
	size_t next = 0;

	/* A pinned group that lost its counters reads as the end of a file. */
	if (leader >= 0 && read(leader, &reading, sizeof(reading)) <= 0)
		return -EBUSY;
	for (size_t i = 0; i < group->count; i++) {
		const struct counter *counter = &group->members[i];

		values[i] = counter->fd >= 0 ? reading.values[next++] :
					       read_rusage(counter->event->attr.config);
	}
	if (reading.running_ns == reading.enabled_ns)
		return 0;
	return reading.running_ns ? -EAGAIN : -EBUSY;
}

void counters_close(struct counters *group)
{
	while (group->count)
		counters_drop_last(group);
}

const char *counter_read_method(const struct counter *counter)
{
	return counter->fd >= 0 ? "read" : "getrusage";
}
