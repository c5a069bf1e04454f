// SPDX-License-Identifier: GPL-2.0
/* The steps and the verdict of `rob sweep`, on curves shaped like those of a Zen 3. */
#include <math.h>

#include "kselftest_harness.h"
#include "measure/window/sweep_report.h"

#define POINTS 300
#define MISS 320
#define TICK 24.5

FIXTURE(sweep)
{
	struct stats ticks[ACCESS_COUNT][POINTS];
	struct sweep_curves curves;
	struct result result;
};

/* The fillers take @before ticks each until the miss holds the timer up, and @after from then. */
static void shape(struct stats *points, unsigned int fits, double before, double after)
{
	for (unsigned int n = 1; n <= POINTS; n++) {
		double ticks = n <= fits ? 50 + n * before : MISS + 20 + (n - fits) * after;

		points[n - 1] = (struct stats){ .count = 9, .median = floor(ticks / TICK) * TICK };
	}
}

FIXTURE_SETUP(sweep)
{
	self->curves = (struct sweep_curves){
		.from = 1, .count = POINTS, .tries = 10, .miss_ticks = MISS, .timer_grain = 49
	};
	for (int access = 0; access < ACCESS_COUNT; access++) {
		self->curves.ticks[access] = self->ticks[access];
		shape(self->ticks[access], 37, 0.7, 12);
	}
	shape(self->ticks[ACCESS_NOP], 235, 0.2, 0.2);
}

FIXTURE_TEARDOWN(sweep)
{
	result_release(&self->result);
}

static const struct row *step_of(const struct result *result, const char *series)
{
	return row_find(result_find(result, "steps"), "series", series);
}

TEST_F(sweep, prefetches_that_hold_the_window)
{
	sweep_report(&self->curves, &self->result);
	EXPECT_EQ(37, row_number(step_of(&self->result, "Load"), "fillers"));
	EXPECT_EQ(242, row_number(step_of(&self->result, "NOP"), "index"));
	EXPECT_STREQ("ok", row_text(step_of(&self->result, "NOP"), "status"));
	EXPECT_NE(NULL, strstr(self->result.findings[0], "prefetches hold the window"));
}

TEST_F(sweep, prefetches_that_do_not)
{
	shape(self->ticks[ACCESS_PREFETCH], 235, 0.7, 0.5);
	sweep_report(&self->curves, &self->result);
	EXPECT_EQ(235, row_number(step_of(&self->result, "Prefetch"), "fillers"));
	EXPECT_NE(NULL, strstr(self->result.findings[0], "do not hold the window"));
}

TEST_F(sweep, slow_fillers_are_no_step)
{
	for (double slope = 0.1; slope < 5; slope += 0.1) {
		shape(self->ticks[ACCESS_PREFETCH], POINTS, slope, 0);
		result_release(&self->result);
		sweep_report(&self->curves, &self->result);
		EXPECT_STREQ("inconclusive",
			     row_text(step_of(&self->result, "Prefetch"), "status"));
		EXPECT_NE(NULL, strstr(self->result.findings[0], "not clear"));
	}
}

TEST_F(sweep, a_shared_core_is_not_ok)
{
	self->curves.shared = true;
	sweep_report(&self->curves, &self->result);
	EXPECT_STREQ("shared", row_text(step_of(&self->result, "Load"), "status"));
	EXPECT_NE(NULL, strstr(self->result.findings[0], "busy sibling"));
}

TEST_F(sweep, an_emulator_has_no_steps)
{
	self->curves.emulated = true;
	sweep_report(&self->curves, &self->result);
	EXPECT_STREQ("inconclusive", row_text(step_of(&self->result, "Load"), "status"));
}

TEST_HARNESS_MAIN
