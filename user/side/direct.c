// SPDX-License-Identifier: GPL-2.0
#include "kpu/counter.h"
#include "kpu/probe.h"
#include "side/direct.h"

/* POWER lets user space read its counters, but perf does not say so. */
#ifdef __powerpc64__
#define ALWAYS_READABLE true
#else
#define ALWAYS_READABLE false
#endif

static u32 read_sequence(const struct perf_event_mmap_page *page)
{
	return __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
}

struct direct_reading direct_begin(const struct perf_event_mmap_page *page, struct kpu_shot *shot)
{
	struct direct_reading reading = { .slot = -1, .sequence = read_sequence(page) };
	u32 index = page->index;

	reading.offset = page->offset;
	/* The index counts from 1; 0 means that the event is off the PMU. */
	if (index && (ALWAYS_READABLE || (page->cap_user_rdpmc && page->pmc_width >= 32)))
		reading.slot = kpu_shot_add_counter(shot, index - 1);
	return reading;
}

u32 direct_end(const struct perf_event_mmap_page *page, const struct kpu_shot *shot,
	       const struct direct_reading *reading)
{
	return kpu_counter_delta(shot, reading->slot, reading->sequence, read_sequence(page));
}
