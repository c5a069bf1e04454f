// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "side/pagemap.h"
#include "sys/region.h"
#include "util/file.h"

#define SWAP_TYPE_BITS 5
/* Up to ten of the highest types, by configuration, stand for migration, poison and markers. */
#define SWAP_TYPES_FOR_AREAS 22

struct scan_request {
	u64 size;
	u64 flags;
	u64 start;
	u64 end;
	u64 walk_end;
	u64 ranges;
	u64 room;
	u64 max_pages;
	u64 inverted;
	u64 all_of;
	u64 any_of;
	u64 wanted;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
/* The kernel holds the mmap lock for a whole call, so keep each to about a millisecond. */
#define SCAN_MAX_PAGES (1 << 18)

/* /proc may belong to an outer PID namespace, which knows the process by another number. */
static int pid_in_proc(int pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	char *about __autofree = NULL, *number __autofree = NULL;

	/* It also fails for a thread, and where a sandbox forbids it. */
	if (pidfd < 0)
		return errno == ESRCH ? -ESRCH : pid;
	about = file_read("/proc/self/fdinfo/%d", pidfd);
	close(pidfd);
	number = text_field(about, "Pid");
	if (!number)
		return pid;
	return atoi(number) > 0 ? atoi(number) : -ESRCH;
}

char *proc_path(int pid, const char *name)
{
	if (!pid)
		return xasprintf("/proc/self/%s", name);
	pid = pid_in_proc(pid);
	return pid < 0 ? NULL : xasprintf("/proc/%d/%s", pid, name);
}

int proc_open(int pid, const char *name)
{
	char *path __autofree = proc_path(pid, name);
	int fd;

	if (!path)
		return -ESRCH;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

ssize_t proc_read_words(int fd, u64 first, u64 *words, size_t count)
{
	ssize_t got = pread(fd, words, count * sizeof(*words), first * sizeof(*words));

	return got < 0 ? -errno : got / (ssize_t)sizeof(*words);
}

int pagemap_scan(int fd, u64 *start, u64 end, struct scan_range *ranges, size_t room)
{
	struct scan_request request = {
		.size = sizeof(request),
		.start = *start,
		.end = end,
		.ranges = (uintptr_t)ranges,
		.room = room,
		.max_pages = SCAN_MAX_PAGES,
		.any_of = SCAN_PRESENT | SCAN_SWAPPED,
		.wanted = SCAN_PRESENT | SCAN_SWAPPED | SCAN_ZERO | SCAN_HUGE,
	};
	int count = ioctl(fd, SCAN_IOCTL, &request);

	if (count < 0)
		return -errno;
	/* Some kernels leave walk_end where their own buffer was last emptied. */
	*start = count ? max(request.walk_end, ranges[count - 1].end) : request.walk_end;
	return count;
}

bool pagemap_decode(u64 entry, struct kpu_frame *frame)
{
	u64 number = entry & PAGEMAP_FRAME_MASK;
	u8 type = number & (BIT_ULL(SWAP_TYPE_BITS) - 1);

	frame->state = 0;
	if (entry & PAGEMAP_PRESENT) {
		frame->state = KPU_FRAME_PRESENT;
		frame->pfn = number;
	} else if (entry & PAGEMAP_SWAPPED && !(entry & PAGEMAP_GUARD) &&
		   type < SWAP_TYPES_FOR_AREAS) {
		frame->state = KPU_FRAME_SWAPPED;
		frame->swap_type = type;
		frame->swap_offset = number >> SWAP_TYPE_BITS;
	} else {
		return false;
	}
	frame->state |= (entry & PAGEMAP_FILE ? KPU_FRAME_FILE_OR_SHARED : 0) |
			(entry & PAGEMAP_EXCLUSIVE ? KPU_FRAME_EXCLUSIVE : 0) |
			(entry & PAGEMAP_SOFT_DIRTY ? KPU_FRAME_SOFT_DIRTY : 0) |
			(entry & PAGEMAP_UFFD_WP ? KPU_FRAME_UFFD_WP : 0);
	return number;
}

bool pagemap_is_alive(int fd)
{
	u64 entry;

	return proc_read_words(fd, 0, &entry, 1) == 1;
}

int nodes_of_pages(int pid, size_t count, const u64 *addresses, int *nodes)
{
	return syscall(SYS_move_pages, pid, count, addresses, NULL, nodes, 0) < 0 ? -errno : 0;
}

u64 pmd_entry_size(void)
{
	static long bytes = -1;

	if (bytes < 0 && file_read_number(&bytes, THP_SYSFS "/hpage_pmd_size"))
		bytes = 0;
	return bytes;
}
