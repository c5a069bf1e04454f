// SPDX-License-Identifier: GPL-2.0
#include "arch.h"
#include "counters.h"
#include "target.h"

#define for_each_counter(counter, counters) \
	for (counter = (counters)->each; counter < (counters)->each + (counters)->count; counter++)

/* Tracepoints, breakpoints and kprobes patch the kernel, and take addresses in config1. */
static bool may_open(const struct kpu_counter *counter)
{
	if (counter->type == PERF_TYPE_TRACEPOINT || counter->type == PERF_TYPE_BREAKPOINT)
		return false;
	return !counter->config1 || counter->type == PERF_TYPE_RAW;
}

static int open_counter(struct kpu_counter *counter, unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->type,
		.config = counter->config,
		.config1 = counter->config1,
		.pinned = true,
		.disabled = true,
		.exclude_hv = true,
		.exclude_guest = true,
	};
	struct perf_event *event;

	if (!may_open(counter))
		return -EOPNOTSUPP;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	counter->event = event;
	/* Reading any other PMU may be slow, or belong on another CPU. */
	if (counter->type != PERF_TYPE_SOFTWARE && event->pmu->task_ctx_nr != perf_hw_context)
		return -EOPNOTSUPP;
	perf_event_enable(event);
	return 0;
}

void kpu_counters_open(struct kpu_counters *counters, unsigned int cpu)
{
	struct kpu_counter *counter;

	for_each_counter(counter, counters)
		counter->err = open_counter(counter, cpu);
}

void kpu_counters_close(struct kpu_counters *counters)
{
	struct kpu_counter *counter;

	for_each_counter(counter, counters)
		if (counter->event)
			perf_event_release_kernel(counter->event);
}

/* The helpers that would do this either take a mutex or are not exported. */
static u64 read_through_perf(struct perf_event *event)
{
	event->pmu->read(event);
	return local64_read(&event->count);
}

/* What perf last saw in the register, or put there. */
static u64 last_raw_value(struct perf_event *event)
{
	return local64_read(&event->hw.prev_count);
}

static bool is_running(struct kpu_counter *counter)
{
	if (!counter->err && (READ_ONCE(counter->event->state) != PERF_EVENT_STATE_ACTIVE ||
			      READ_ONCE(counter->event->oncpu) != smp_processor_id()))
		counter->err = -EBUSY;
	return !counter->err;
}

static int add_to_shot(const struct kpu_counter *counter, struct kpu_shot *shot)
{
	int index = kpu_arch_counter_index(counter->event);

	return index < 0 ? -1 : kpu_shot_add_counter(shot, index);
}

static bool agrees_with_perf(const struct kpu_counter *counter)
{
	static const struct kpu_probe loop = { .op = KPU_OP_LOOP, .count = KPU_CHECK_INSTRUCTIONS };
	struct kpu_shot shot = {};
	int slot = add_to_shot(counter, &shot);
	u64 first;

	if (slot < 0)
		return false;
	read_through_perf(counter->event);
	first = last_raw_value(counter->event);
	if (kpu_target_fire(&shot, &loop, loop.op, NULL))
		return false;
	read_through_perf(counter->event);
	return kpu_counter_agrees(&shot, slot, first, last_raw_value(counter->event));
}

void kpu_counters_check(struct kpu_counters *counters)
{
	struct kpu_counter *counter;
	int try;

	for_each_counter(counter, counters)
		if (counter->type != PERF_TYPE_SOFTWARE && is_running(counter))
			for (try = 0; try < KPU_CHECK_TRIES && !counter->direct; try++)
				counter->direct = agrees_with_perf(counter);
}

void kpu_counters_arm(struct kpu_counters *counters, struct kpu_shot *shot)
{
	struct kpu_counter *counter;

	for_each_counter(counter, counters)
		if (is_running(counter) && counter->direct)
			counter->slot = add_to_shot(counter, shot);
}

void kpu_counters_begin(struct kpu_counters *counters)
{
	struct kpu_counter *counter;

	for_each_counter(counter, counters)
		if (!counter->err)
			counter->before = counter->direct ? last_raw_value(counter->event) :
							    read_through_perf(counter->event);
}

void kpu_counters_end(struct kpu_counters *counters, const struct kpu_shot *shot,
		      unsigned int sample)
{
	struct kpu_counter *counter;
	u32 count;

	for_each_counter(counter, counters) {
		if (counter->err)
			continue;
		if (counter->direct)
			count = kpu_counter_delta(shot, counter->slot, counter->before,
						  last_raw_value(counter->event));
		else
			count = kpu_counter_perf_delta(counter->before,
						       read_through_perf(counter->event));
		if (counter->type != PERF_TYPE_SOFTWARE && kpu_arch_counters_stalled())
			count = KPU_COUNT_INVALID;
		counter->counts[sample] = count;
	}
}
