// SPDX-License-Identifier: GPL-2.0
#include "measure/memory/tlb.h"
#include "measure/memory/tlb_run.h"
#include "sys/alias.h"
#include "sys/hugetlb.h"
#include "sys/progress.h"
#include "util/error.h"
#include "util/words.h"

/* First levels come in multiples of four entries, and are found to the entry up to here. */
#define FINE_STEP 4
#define FINE_ENTRIES 128
#define POINTS_PER_OCTAVE 4
#define MOST_ENTRIES 12288
#define LEAST_ENTRIES 48
#define MEMORY_MAX (384 * MiB)
#define ADDRESSES_MAX (256 * GiB)
#define ROUNDS 12
/* Long rings take most of the time and give no exact answer, so they sit out most rounds. */
#define LONG_ENTRIES 512
#define LONG_EVERY 3

static void choose_sizes(struct latency_curve *curve, size_t most)
{
	size_t step = FINE_STEP;

	curve->count = 0;
	for (size_t size = FINE_STEP; size <= min(most, (size_t)MOST_ENTRIES); size += step) {
		curve->at[curve->count] = (struct latency){};
		curve->sizes[curve->count++] = size;
		if (size >= FINE_ENTRIES && !(size & (size - 1)))
			step = size / POINTS_PER_OCTAVE;
	}
}

static void restart(struct tlb_series *series)
{
	if (series->stride)
		choose_sizes(&series->curve, series->memory.region.bytes / series->stride);
}

static int measure_point(struct tlb_run *run, struct tlb_series *series, size_t point, u64 seed)
{
	const struct region *region = &series->memory.region;
	size_t pages = series->curve.sizes[point] - 1;

	if (point >= series->curve.count)
		return 0;
	return chase(&run->chaser, 0, ring_of_pages(region, pages, pages, series->stride, seed),
		     &series->curve.at[point]);
}

static int measure_small(struct tlb_run *run, size_t point, u64 seed)
{
	struct ring packed = ring_of_strides(&run->base.memory.region, run->packed.sizes[point] - 1,
					     cpu_line_size(), 0, seed);

	return chase(&run->chaser, 0, packed, &run->packed.at[point]) ?:
		       measure_point(run, &run->base, point, seed)    ?:
		       measure_point(run, &run->spread, point, seed);
}

static int measure_huge(struct tlb_run *run, size_t point, u64 seed)
{
	for (size_t i = 0; i < run->huge_count; i++)
		if (measure_point(run, &run->huge[i], point, seed))
			return -1;
	return 0;
}

static int sweep(struct tlb_run *run, int (*measure)(struct tlb_run *, size_t, u64))
{
	int rounds = run->chaser.emulated ? 1 : ROUNDS;

	for (int round = 0; round < rounds; round++) {
		progress_show("tlb", (double)round / rounds);
		for (size_t point = 0; point < run->packed.count; point++)
			if ((run->packed.sizes[point] <= LONG_ENTRIES || round % LONG_EVERY == 0) &&
			    measure(run, point, round))
				return -1;
	}
	return 0;
}

static int sweep_small(void *context)
{
	struct tlb_run *run = context;

	restart(&run->base);
	restart(&run->spread);
	run->packed = run->base.curve;
	return sweep(run, measure_small);
}

static int sweep_huge(void *context)
{
	struct tlb_run *run = context;

	for (size_t i = 0; i < run->huge_count; i++)
		restart(&run->huge[i]);
	return sweep(run, measure_huge);
}

static int map_series(struct tlb_series *series, size_t bytes, enum backing backing, size_t stride)
{
	int err = ring_memory_map(&series->memory, bytes, backing) ?:
			  ring_memory_fill(&series->memory);

	if (!err && backing != BACKING_BASE && !series->memory.huge)
		err = fail_unsupported("the kernel found too few free huge pages; try again later");
	if (err)
		ring_memory_unmap(&series->memory);
	else
		series->stride = stride;
	return err;
}

static int map_small(struct tlb_run *run)
{
	size_t page = base_page_size(), bytes = min(MOST_ENTRIES * page, MEMORY_MAX / 2);
	bool transparent = thp_page_size() || !hugetlb_page_size();

	if (map_series(&run->base, bytes, BACKING_BASE, page))
		return -1;
	if (map_series(&run->spread, bytes, transparent ? BACKING_THP : BACKING_HUGETLB, page)) {
		result_note(run->result, "huge pages were left out: %s", error_message());
		error_clear();
	}
	return 0;
}

/* Aliases of a hugetlb page reach any number of entries; THP reaches past the first level. */
static void map_huge(struct tlb_run *run, size_t page)
{
	struct tlb_series *series = &run->huge[run->huge_count];
	/* Each alias uses a line of its own. */
	size_t room = min(ADDRESSES_MAX / page, page / cpu_line_size() / 2);
	size_t aliases = min(room, run->packed.sizes[run->packed.count - 1]);

	if (aliases >= LEAST_ENTRIES && !alias_map(&series->memory.mapping, page, aliases)) {
		series->memory.region = series->memory.mapping;
		series->stride = page;
		run->huge_count++;
		return;
	}
	if (page == thp_page_size() && MEMORY_MAX / page >= LEAST_ENTRIES &&
	    !map_series(series, MEMORY_MAX, BACKING_THP, page))
		run->huge_count++;
	error_clear();
	result_note(run->result,
		    "pages of %s were %s; reserve one: echo 1 | sudo tee " HUGETLB_SYSFS
		    "/nr_hugepages",
		    words_size(page).text,
		    series->stride ? "too few to reach the second level" : "not measured",
		    page >> 10);
}

static int measure_huge_sizes(struct tlb_run *run, u64 timeout_ns)
{
	size_t sizes[HUGE_SIZES_MAX], count = hugetlb_page_sizes(sizes, HUGE_SIZES_MAX);

	if (!count && thp_page_size())
		sizes[count++] = thp_page_size();
	for (size_t i = 0; i < count; i++)
		map_huge(run, sizes[i]);
	return chaser_run(&run->chaser, timeout_ns, sweep_huge, run);
}

int tlb_measure(struct result *result, int cpu, u64 timeout_ns)
{
	struct tlb_run *run __autofree = xcalloc(1, sizeof(*run));
	int err;

	run->result = result;
	err = chaser_open(&run->chaser, result, SIDE_USER, cpu) || map_small(run) ||
	      chaser_run(&run->chaser, timeout_ns, sweep_small, run) ||
	      (!tlb_splinters(run) && measure_huge_sizes(run, timeout_ns / 4));
	if (!err)
		tlb_report(run);
	for (size_t i = 0; i < run->huge_count; i++)
		ring_memory_unmap(&run->huge[i].memory);
	ring_memory_unmap(&run->spread.memory);
	ring_memory_unmap(&run->base.memory);
	chaser_close(&run->chaser);
	return -err;
}
