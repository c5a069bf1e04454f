// SPDX-License-Identifier: GPL-2.0
/* The user side: probes in this process. */
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "kpu/counter.h"
#include "side/direct.h"
#include "side/side.h"
#include "sys/clock.h"
#include "util/error.h"

/* No event counts to 2^32 in less. */
#define DIRECT_MAX_NS (NSEC_PER_SEC / 10)

static const struct counters no_counters;
static sigjmp_buf refused_read;

static __attribute__((noinline)) bool fire(struct kpu_shot *shot, enum kpu_body body)
{
	return kpu_shot_fire(shot, body);
}

static void prepare(const struct kpu_probe *probe)
{
	struct kpu_shot shot = {};

	for (size_t i = 0; i < KPU_MAX_PREPARES; i++)
		if (probe->prepare[i] != KPU_OP_EMPTY)
			fire(&shot, kpu_shot_aim(&shot, probe, probe->prepare[i]));
}

static bool is_direct(const struct side *side, size_t member)
{
	return side->direct & 1U << member;
}

/* Nothing but the probe faults, so one reading of faults can end a sample and start the next. */
static bool reads_only_faults(const struct side *side)
{
	for (size_t i = 0; i < side->group->count; i++)
		if (!is_direct(side, i) && !event_counts_faults(side->group->members[i].event))
			return false;
	return true;
}

/* @after holds what read() gave at the end of the last sample. */
static int take_sample(const struct side *side, struct kpu_probe *probe, struct batch *batch,
		       u64 after[KPU_MAX_EVENTS])
{
	const struct counters *group = side->group;
	bool calls_read = side->direct != (1U << group->count) - 1;
	u64 before[KPU_MAX_EVENTS], ticks;
	struct direct_reading readings[KPU_MAX_EVENTS] = {};
	struct kpu_shot shot = {};
	enum kpu_body body = kpu_shot_aim(&shot, probe, probe->op);
	int err = 0;

	prepare(probe);
	memcpy(before, after, sizeof(before));
	if (calls_read && (!batch->samples || !reads_only_faults(side)))
		err = counters_read(group, before);
	for (size_t i = 0; i < group->count; i++)
		if (is_direct(side, i))
			readings[i] = direct_begin(group->members[i].page, &shot);
	if (!fire(&shot, body))
		return fail("the pointer chase left its range; please report this");
	if (calls_read && !err)
		err = counters_read(group, after);

	ticks = shot.end - shot.start;
	for (size_t i = 0; i < group->count; i++) {
		u32 count = KPU_COUNT_INVALID;

		if (!is_direct(side, i))
			count = kpu_counter_perf_delta(before[i], after[i]);
		else if (ticks * clock_ns_per_tick() < DIRECT_MAX_NS)
			count = direct_end(group->members[i].page, &shot, &readings[i]);
		batch->counters[i].counts[batch->samples] = count;
		batch->counters[i].err = batch->counters[i].err ?: err;
	}
	batch->ticks[batch->samples++] = ticks;
	kpu_probe_advance(probe, &shot);
	return 0;
}

static int run(struct side *side, struct kpu_probe *probe, size_t samples, struct batch *batch)
{
	const struct counters *group = side->group;
	u64 last_read[KPU_MAX_EVENTS] = {};
	int err = 0;

	if (kpu_probe_has(probe, kpu_op_is_tlb))
		return fail_unsupported("only the module can flush a TLB; load it");
	/* This also faults the buffer in, before anything is counted. */
	*batch = (struct batch){};
	for (size_t i = 0; i < group->count; i++)
		batch->counters[i].method = is_direct(side, i) ?
						    KPU_COUNTER_NAME :
						    counter_read_method(&group->members[i]);

	/* The group runs only here, so that the module's counters never compete with it. */
	counters_enable(group);
	while (!err && batch->samples < samples)
		err = take_sample(side, probe, batch, last_read);
	counters_disable(group);
	return err;
}

static bool agrees_with_read(const struct counters *group, size_t member)
{
	const struct kpu_probe loop = { .op = KPU_OP_LOOP, .count = KPU_CHECK_INSTRUCTIONS };
	const struct perf_event_mmap_page *page = group->members[member].page;
	u64 first[KPU_MAX_EVENTS], last[KPU_MAX_EVENTS];
	struct direct_reading reading;
	struct kpu_shot shot = {};

	if (counters_read(group, first))
		return false;
	reading = direct_begin(page, &shot);
	fire(&shot, kpu_shot_aim(&shot, &loop, loop.op));
	if (direct_end(page, &shot, &reading) == KPU_COUNT_INVALID || counters_read(group, last))
		return false;
	return kpu_counter_agrees(&shot, reading.slot, first[member] - reading.offset,
				  last[member] - reading.offset);
}

static void abandon_check(int signal)
{
	siglongjmp(refused_read, 1);
}

static bool passes_check(const struct counters *group, size_t member)
{
	/* A hypervisor or a firmware setting may trap the read, whatever perf's page says. */
	if (sigsetjmp(refused_read, 1))
		return false;
	for (int try = 0; try < KPU_CHECK_TRIES; try++)
		if (agrees_with_read(group, member))
			return true;
	return false;
}

static unsigned int find_direct(const struct counters *group)
{
	const struct sigaction guard = { .sa_handler = abandon_check };
	struct sigaction old_ill, old_segv;
	unsigned int direct = 0;

	sigaction(SIGILL, &guard, &old_ill);
	sigaction(SIGSEGV, &guard, &old_segv);
	counters_enable(group);
	for (size_t i = 0; i < group->count; i++)
		if (group->members[i].page && passes_check(group, i))
			direct |= 1U << i;
	counters_disable(group);
	sigaction(SIGILL, &old_ill, NULL);
	sigaction(SIGSEGV, &old_segv, NULL);
	return direct;
}

struct side side_user(const struct counters *group, bool direct)
{
	return (struct side){
		.name = "user",
		.run = run,
		.group = group ?: &no_counters,
		.direct = group && direct ? find_direct(group) : 0,
	};
}
