// SPDX-License-Identifier: GPL-2.0
/* The sharing detector's decision, on issue widths recorded in a Zen 3 guest. */
#include "kselftest_harness.h"
#include "measure/core/sharing.h"

#define TRACE 48
#define REPEATS 40

/* In hundredths. Two misses with 190 NOPs between them said which state each was taken in. */
static const int alone[TRACE] = { 598, 594, 602, 602, 594, 598, 598, 598, 598, 598, 602, 598,
				  602, 598, 602, 598, 594, 602, 594, 602, 598, 598, 598, 602,
				  594, 598, 598, 594, 602, 598, 598, 602, 594, 598, 598, 594,
				  598, 602, 594, 598, 594, 602, 598, 58,  598, 598, 598, 594 };
static const int steady_sibling[TRACE] = { 358, 358, 358, 362, 358, 358, 358, 357, 359, 358,
					   361, 361, 358, 355, 358, 358, 359, 359, 358, 361,
					   359, 358, 357, 359, 359, 361, 358, 358, 359, 359,
					   359, 361, 358, 358, 358, 358, 358, 359, 358, 359,
					   514, 387, 355, 358, 359, 361, 358, 361 };
static const int greedy_sibling[TRACE] = { 297, 297, 299, 294, 299, 291, 297, 56,  303, 295,
					   295, 293, 292, 283, 293, 293, 300, 293, 285, 296,
					   298, 399, 514, 489, 553, 550, 523, 461, 328, 322,
					   335, 97,  312, 323, 327, 312, 331, 300, 311, 309,
					   306, 289, 312, 298, 312, 316, 309, 312 };

/* Returns how many readings passed for quiet. */
static int play(struct sharing *sharing, const int *trace, int repeats, double scale)
{
	int quiet = 0;

	for (int i = 0; i < repeats * TRACE; i++)
		quiet += sharing_judge(sharing, trace[i % TRACE] * scale / 100);
	return quiet;
}

static int hold(struct sharing *sharing, double width, int readings)
{
	int quiet = 0;

	while (readings--)
		quiet += sharing_judge(sharing, width);
	return quiet;
}

FIXTURE(detector)
{
	struct sharing sharing;
};

FIXTURE_SETUP(detector)
{
	self->sharing = (struct sharing){ .least_width = 4 };
}

FIXTURE_TEARDOWN(detector)
{
}

TEST_F(detector, follows_the_sibling_as_it_comes_and_goes)
{
	struct sharing *sharing = &self->sharing;

	EXPECT_EQ(0, play(sharing, greedy_sibling, REPEATS, 1));
	play(sharing, alone, 1, 1);
	EXPECT_EQ(6, sharing->width);
	/* One reading of the trace was interrupted. */
	EXPECT_EQ(TRACE - 1, play(sharing, alone, 1, 1));
	EXPECT_EQ(0, play(sharing, steady_sibling, REPEATS, 1));
	EXPECT_EQ(TRACE - 1, play(sharing, alone, 1, 1));
	EXPECT_EQ(0, sharing->doubts);
}

TEST_F(detector, a_core_shared_throughout_is_never_quiet)
{
	EXPECT_EQ(0, play(&self->sharing, steady_sibling, REPEATS, 1));
	EXPECT_EQ(0, play(&self->sharing, greedy_sibling, REPEATS, 1));
	EXPECT_EQ(0, self->sharing.width);
}

TEST_F(detector, exactly_half_is_too_narrow_for_a_core_with_smt)
{
	EXPECT_EQ(0, hold(&self->sharing, 3, 10000));
}

/* The sibling's own interrupts give it away. */
TEST_F(detector, a_sibling_that_leaves_a_whole_width_is_found_out)
{
	double to_four = 4 / 3.585;

	play(&self->sharing, steady_sibling, 4, to_four);
	EXPECT_EQ(1, self->sharing.doubts);
	EXPECT_EQ(0, play(&self->sharing, steady_sibling, REPEATS, to_four));
}

TEST_F(detector, a_wider_core_casts_doubt_on_what_was_kept)
{
	EXPECT_GT(hold(&self->sharing, 5, 100), 0);
	hold(&self->sharing, 6, 100);
	EXPECT_EQ(6, self->sharing.width);
	EXPECT_GT(self->sharing.doubts, 0);
	EXPECT_EQ(0, hold(&self->sharing, 5, 100));
}

TEST_F(detector, rare_overshoots_cast_no_doubt)
{
	for (int i = 0; i < 20; i++) {
		hold(&self->sharing, 6, 5000);
		EXPECT_FALSE(sharing_judge(&self->sharing, 7.4));
	}
	EXPECT_EQ(0, self->sharing.doubts);
}

TEST(any_width_will_do)
{
	for (unsigned int width = 4; width <= SHARING_WIDTH_MAX; width++) {
		struct sharing sharing = { .least_width = 4 };

		EXPECT_GT(play(&sharing, alone, 2, width / 6.0), TRACE);
		EXPECT_EQ(width, sharing.width);
	}
}

TEST(a_core_without_a_sibling_is_always_quiet)
{
	struct sharing sharing = { .alone = true };

	EXPECT_EQ(TRACE, play(&sharing, greedy_sibling, 1, 1));
}

TEST_HARNESS_MAIN
