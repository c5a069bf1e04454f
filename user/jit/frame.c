// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "jit/frame.h"
#include "util/error.h"

#define AREAS (FRAME_POINTERS + 1)
/* Every area has a gap of its own size on either side. */
#define MAPPING_BYTES ((2 * AREAS + 1) * FRAME_AREA_BYTES)

static int open_areas(struct frame *frame)
{
	for (int i = 0; i < AREAS; i++) {
		char *area = frame->mapping + (2 * i + 1) * FRAME_AREA_BYTES;
		u64 *pointer = i < FRAME_POINTERS ? &frame->pointers[i] : &frame->stack;

		if (mprotect(area, FRAME_AREA_BYTES, PROT_READ | PROT_WRITE))
			return -1;
		*pointer = (uintptr_t)area + FRAME_AREA_BYTES / 2;
	}
	return 0;
}

int frame_open(struct frame *frame)
{
	char *mapping = mmap(NULL, MAPPING_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int err;

	*frame = (struct frame){ .mapping = mapping == MAP_FAILED ? NULL : mapping };
	if (frame->mapping && !open_areas(frame))
		return 0;
	err = errno;
	frame_close(frame);
	return fail("cannot map scratch memory: %s; free some", strerror(err));
}

void frame_close(struct frame *frame)
{
	if (frame->mapping)
		munmap(frame->mapping, MAPPING_BYTES);
	frame->mapping = NULL;
}
