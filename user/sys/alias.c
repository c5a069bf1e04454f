// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/alias.h"

/* An aligned range of addresses with nothing in it. */
static int reserve(struct region *region)
{
	size_t span = region->bytes + region->page_size;
	char *reserved = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end;

	if (reserved == MAP_FAILED)
		return -errno;
	region->start = (char *)round_up((uintptr_t)reserved, region->page_size);
	end = region->start + region->bytes;
	munmap(reserved, region->start - reserved);
	munmap(end, reserved + span - end);
	return 0;
}

static int map_copies(struct region *region, int fd)
{
	/* This fails where a fault would raise SIGBUS: in an empty pool, or past a cgroup's limit. */
	if (fallocate(fd, 0, 0, region->page_size))
		return -errno;
	for (size_t offset = 0; offset < region->bytes; offset += region->page_size)
		if (mmap(region->start + offset, region->page_size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) == MAP_FAILED)
			return -errno;
	return 0;
}

int alias_map(struct region *region, size_t page_size, size_t count)
{
	unsigned int size_flag = (unsigned int)__builtin_ctzl(page_size) << MAP_HUGE_SHIFT;
	int fd = memfd_create("kprobe-uarch", MFD_CLOEXEC | MFD_HUGETLB | size_flag);
	int err;

	*region = (struct region){
		.bytes = count * page_size,
		.backing = BACKING_HUGETLB,
		.page_size = page_size,
	};
	if (fd < 0)
		return -errno;
	err = reserve(region) ?: map_copies(region, fd);
	close(fd);
	if (err)
		region_unmap(region);
	return err;
}
