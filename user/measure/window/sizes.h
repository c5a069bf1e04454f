/* SPDX-License-Identifier: GPL-2.0 */
/* From windows to the sizes of structures, and how far to trust them. Only measurements count. */
#ifndef KPU_MEASURE_SIZES_H
#define KPU_MEASURE_SIZES_H

#include "jit/emitter.h"
#include "measure/window/window_search.h"

struct structure_kind {
	const char *name;
	const char *title; /* for a sentence */
	unsigned int own_entries; /* that the two missing loads take */
};

extern const struct structure_kind structure_kinds[STRUCTURE_COUNT];

enum size_status {
	SIZE_OK,
	SIZE_SHARED,
	SIZE_INCONCLUSIVE,
};

extern const char *const size_status_names[];

struct size {
	enum size_status status;
	unsigned int entries; /* 0 if unknown; when shared, what this thread was left */
	const char *remark; /* or NULL */
};

/* Whether two kinds of filler met the same limit. */
bool windows_agree(const struct window *one, const struct window *other);

/* The window as it is, with @own_entries beside the fillers. */
struct size size_of_window(const struct window *window, unsigned int own_entries);
/* @other is the largest window of the fillers that are not NOPs. */
struct size size_of_rob(const struct window *nops, const struct window *other);
/* @sizes has the reorder buffer and the integer registers, which may have been the real limit. */
struct size size_of_structure(enum structure structure, const struct window *window,
			      const struct size sizes[STRUCTURE_COUNT]);

#endif
