// SPDX-License-Identifier: GPL-2.0
#include "measure/chain.h"
#include "measure/memory/rings.h"
#include "sys/interrupt.h"

#define SKEW_PERIOD 64
/*
 * AMD's L1 knows a line by a hash of its virtual address, and holds only one line for each hash
 * in a set. Nearby pages collide where they straddle a large power of two.
 */
#define ALIGNMENT (2 * MiB)
#define FILL_BYTES (size_t)(64 * MiB)

static char **word_at(const struct region *region, size_t offset)
{
	return (char **)(region->start + offset);
}

struct ring ring_of_lines(const struct region *region, size_t bytes, size_t window, u64 seed)
{
	size_t line = cpu_line_size(), pair = 2 * line;
	size_t *offsets __autofree = xcalloc(min(bytes, window) / pair + 1, sizeof(*offsets));
	char *first = NULL, **last = &first;

	for (size_t half = 0; half < pair; half += line) {
		for (size_t from = 0; from < bytes; from += window) {
			size_t count = min(window, bytes - from) / pair;

			/* Which of a pair comes first varies, or half the sets would lie idle. */
			for (size_t i = 0; i < count; i++)
				offsets[i] = from + i * pair + (half ^ __builtin_parityl(i) * line);
			chain_link(region, offsets, count, seed++);
			*last = region->start + offsets[0];
			last = word_at(region, offsets[count - 1]);
		}
	}
	*last = first;
	return (struct ring){ region, first - region->start, bytes / line };
}

struct ring ring_of_pages(const struct region *region, size_t lines, size_t pages, size_t stride,
			  u64 seed)
{
	size_t *offsets __autofree = xcalloc(lines, sizeof(*offsets));
	size_t line = cpu_line_size();

	/* The skew keeps a line's place in its page from following the page's cache colour. */
	for (size_t i = 0; i < lines; i++)
		offsets[i] = i * pages / lines * stride + (i + i / SKEW_PERIOD) * line % stride;
	chain_link(region, offsets, lines, seed);
	return (struct ring){ region, offsets[0], lines };
}

struct ring ring_of_strides(const struct region *region, size_t count, size_t stride, size_t shift,
			    u64 seed)
{
	size_t *offsets __autofree = xcalloc(count, sizeof(*offsets));

	for (size_t i = 0; i < count; i++)
		offsets[i] = i * stride + (i < count / 2 ? 0 : shift);
	chain_link(region, offsets, count, seed);
	return (struct ring){ region, offsets[0], count };
}

int ring_memory_map(struct ring_memory *memory, size_t bytes, enum backing backing)
{
	struct region *mapping = &memory->mapping;

	*memory = (struct ring_memory){};
	if (region_map(mapping, bytes + (backing == BACKING_BASE ? ALIGNMENT : 0), backing, 0))
		return -1;
	memory->region = *mapping;
	if (backing == BACKING_BASE) {
		memory->region.start = (char *)round_up((uintptr_t)mapping->start, ALIGNMENT);
		memory->region.bytes -= ALIGNMENT;
	}
	return 0;
}

int ring_memory_fill(struct ring_memory *memory)
{
	struct region piece = memory->region;
	struct region_usage usage;

	for (size_t done = 0; done < memory->region.bytes; done += piece.bytes) {
		piece.start = memory->region.start + done;
		piece.bytes = min(memory->region.bytes - done, max(piece.page_size, FILL_BYTES));
		region_touch(&piece);
		if (interrupt_check())
			return -1;
	}
	if (region_usage(&memory->mapping, &usage))
		return -1;
	memory->huge = usage.huge_bytes >= memory->region.bytes;
	return 0;
}

void ring_memory_unmap(struct ring_memory *memory)
{
	region_unmap(&memory->mapping);
}
