// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sys/hugetlb.h"
#include "sys/region.h"
#include "util/error.h"
#include "util/file.h"
#include "util/words.h"

const char *const backing_names[] = {
	[BACKING_BASE] = "base",
	[BACKING_THP] = "thp",
	[BACKING_HUGETLB] = "hugetlb",
};

static size_t field_bytes(const char *text, const char *key)
{
	char *value __autofree = text_field(text, key);

	return value ? strtoull(value, NULL, 10) * KiB : 0;
}

size_t meminfo_bytes(const char *key)
{
	char *text __autofree = file_read("/proc/meminfo");

	return field_bytes(text, key);
}

size_t base_page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

size_t thp_page_size(void)
{
	char *mode __autofree = NULL;
	long size;

	if (file_read_number(&size, THP_SYSFS "/hpage_pmd_size") ||
	    prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1)
		return 0;
	mode = file_read_choice(THP_SYSFS "/hugepages-%ldkB/enabled", size >> 10);
	if (!mode || !strcmp(mode, "inherit")) {
		free(mode);
		mode = file_read_choice(THP_SYSFS "/enabled");
	}
	return mode && strcmp(mode, "never") ? size : 0;
}

static int check_available(size_t bytes)
{
	size_t available = meminfo_bytes("MemAvailable");

	if (available && bytes > available)
		return fail_unsupported("%s is more than the %s of memory available; ask for less",
					words_size(bytes).text, words_size(available).text);
	return 0;
}

static int map_hugetlb(struct region *region)
{
	char *remedy __autofree = NULL;

	region->start = hugetlb_map(region->bytes, region->page_size);
	if (region->start)
		return 0;
	if (check_available(region->bytes))
		return -1;
	remedy = hugetlb_remedy(region->bytes, region->page_size);
	return fail_unsupported("too few huge pages of %s are free; reserve them: %s",
				words_size(region->page_size).text, remedy);
}

/* A guard page on each side keeps the mapping from merging, so smaps describes it alone. */
static int map_anonymous(struct region *region)
{
	size_t guard = base_page_size(), span = region->bytes + region->page_size + 2 * guard;
	char *reserved, *start, *end;

	if (check_available(region->bytes))
		return -1;
	reserved = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (reserved == MAP_FAILED)
		goto refused;
	start = (char *)round_up((uintptr_t)reserved + guard, region->page_size);
	end = start + region->bytes + guard;
	munmap(reserved, start - guard - reserved);
	munmap(end, reserved + span - end);
	region->start = start;
	if (mprotect(start, region->bytes, PROT_READ | PROT_WRITE))
		goto refused;
	madvise(start, region->bytes,
		region->backing == BACKING_THP ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	return 0;

refused:
	error_set(STATUS_FAILED, "cannot map %s: %s; ask for less, or raise ulimit -v",
		  words_size(region->bytes).text, strerror(errno));
	region_unmap(region);
	return -1;
}

int region_map(struct region *region, size_t bytes, enum backing backing, size_t huge_size)
{
	*region = (struct region){ .backing = backing, .page_size = base_page_size() };
	if (backing == BACKING_THP)
		region->page_size = thp_page_size();
	else if (backing == BACKING_HUGETLB)
		region->page_size = huge_size ?: hugetlb_page_size();
	if (!region->page_size && backing == BACKING_THP)
		return fail_unsupported("transparent huge pages are off; turn them on: %s",
					THP_REMEDY);
	if (!region->page_size)
		return fail_unsupported("this kernel has no hugetlb pages; use --thp");

	region->bytes = round_up(bytes, region->page_size);
	return backing == BACKING_HUGETLB ? map_hugetlb(region) : map_anonymous(region);
}

int region_lock(struct region *region)
{
	struct rlimit limit;

	if (!mlock2(region->start, region->bytes, 0))
		return 0;
	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur < region->bytes)
		return fail_unsupported(
			"cannot lock %s: the memlock limit is %s; raise it with 'ulimit -l %zu', or use sudo",
			words_size(region->bytes).text, words_size(limit.rlim_cur).text,
			region->bytes >> 10);
	return fail("cannot lock %s: %s; ask for less", words_size(region->bytes).text,
		    strerror(errno));
}

void region_touch(const struct region *region)
{
	size_t step = base_page_size();

	/* One call instead of two faults for each page, from Linux 5.14 on. */
	if (!madvise(region->start, region->bytes, MADV_POPULATE_WRITE))
		return;
	for (size_t offset = 0; offset < region->bytes; offset += step) {
		long *word = (long *)(region->start + offset);

		__atomic_store_n(word, __atomic_load_n(word, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
	}
}

int region_usage(const struct region *region, struct region_usage *usage)
{
	char *smaps __autofree = file_read("/proc/self/smaps");
	char *header __autofree = xasprintf("\n%08lx-", (unsigned long)region->start);
	const char *entry = smaps ? strstr(smaps, header) : NULL;
	char *flags __autofree = NULL;
	size_t hugetlb;

	if (smaps && !strncmp(smaps, header + 1, strlen(header + 1)))
		entry = smaps;
	if (!entry)
		return fail_unsupported("cannot find the mapping in /proc/self/smaps; mount /proc");
	hugetlb = field_bytes(entry, "Private_Hugetlb") + field_bytes(entry, "Shared_Hugetlb");
	flags = text_field(entry, "VmFlags");
	*usage = (struct region_usage){
		.page_size = field_bytes(entry, "KernelPageSize"),
		.resident_bytes = field_bytes(entry, "Rss") + hugetlb,
		.huge_bytes = field_bytes(entry, "AnonHugePages") + hugetlb,
		.locked = flags && strstr(flags, " lo"),
	};
	return 0;
}

void region_unmap(struct region *region)
{
	size_t guard = region->backing == BACKING_HUGETLB ? 0 : base_page_size();

	if (region->start)
		munmap(region->start - guard, region->bytes + 2 * guard);
	region->start = NULL;
}
