// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/mman.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/hugetlb.h"
#include "util/file.h"

static void *map_from_pool(size_t bytes, size_t page_size)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB;
	void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   flags | __builtin_ctzl(page_size) << MAP_HUGE_SHIFT, -1, 0);

	return start == MAP_FAILED ? NULL : start;
}

static long pool_read(size_t page_size, const char *name)
{
	long count;

	return file_read_number(&count, HUGETLB_SYSFS "/%s", page_size >> 10, name) ? -1 : count;
}

static int pool_write(size_t page_size, const char *name, long count)
{
	char *text __autofree = xasprintf("%ld", count);

	return file_write(text, HUGETLB_SYSFS "/%s", page_size >> 10, name);
}

static void *map_borrowed(size_t bytes, size_t page_size)
{
	const char *setting = "nr_overcommit_hugepages";
	long before = pool_read(page_size, setting), wanted = bytes / page_size;
	long surplus = pool_read(page_size, "surplus_hugepages");
	long total = pool_read(page_size, "nr_hugepages");
	void *start;

	if (before < 0 || surplus < 0 || total < 0)
		return NULL;
	/* The largest pages cannot be overcommitted, but turn surplus if the pool shrinks. */
	if (pool_write(page_size, setting, max(before, surplus + wanted)) == -EINVAL) {
		setting = "nr_hugepages";
		before = total - surplus;
		pool_write(page_size, setting, total + wanted);
	}
	start = map_from_pool(bytes, page_size);
	pool_write(page_size, setting, before);
	return start;
}

void *hugetlb_map(size_t bytes, size_t page_size)
{
	char *path __autofree = xasprintf(HUGETLB_SYSFS "/nr_overcommit_hugepages",
					  page_size >> 10);
	void *start = map_from_pool(bytes, page_size);
	sigset_t all, before;
	int lock;

	if (start)
		return start;
	lock = open(path, O_WRONLY | O_CLOEXEC);
	if (lock < 0)
		return NULL;
	/* Two runs at once must not take each other's raised value for the one to put back. */
	if (!flock(lock, LOCK_EX)) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &before);
		start = map_borrowed(bytes, page_size);
		sigprocmask(SIG_SETMASK, &before, NULL);
	}
	close(lock);
	return start;
}

char *hugetlb_remedy(size_t bytes, size_t page_size)
{
	long total = pool_read(page_size, "nr_hugepages");

	return xasprintf("echo %zu | sudo tee " HUGETLB_SYSFS "/nr_hugepages",
			 max(total, 0) + bytes / page_size, page_size >> 10);
}
