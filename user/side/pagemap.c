// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "side/pagemap.h"
#include "sys/proc.h"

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
