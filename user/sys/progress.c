// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/progress.h"

#define BAR_WIDTH 30
#define FIRST_DRAW_NS (NSEC_PER_SEC / 4)
#define REDRAW_NS (NSEC_PER_SEC / 10)

static u64 next_draw;
static bool visible;

void progress_show(const char *label, double share)
{
	u64 now = clock_ns();
	char bar[BAR_WIDTH + 1] = "";

	if (!next_draw)
		next_draw = isatty(STDERR_FILENO) ? now + FIRST_DRAW_NS : UINT64_MAX;
	if (now < next_draw)
		return;
	next_draw = now + REDRAW_NS;
	share = min(max(share, 0.0), 1.0);
	for (int i = 0; i < BAR_WIDTH; i++)
		bar[i] = i < share * BAR_WIDTH ? '#' : '.';
	fprintf(stderr, "\r[%s] %3.0f%% %.40s\033[K", bar, 100 * share, label);
	visible = true;
}

void progress_clear(void)
{
	if (visible)
		fputs("\r\033[K", stderr);
	visible = false;
}
