// SPDX-License-Identifier: GPL-2.0
/* The whole experiment on this CPU. Whatever the load, these hold. */
#include "kselftest_harness.h"
#include "measure/window/rob.h"
#include "measure/window/sizes.h"
#include "measure/window/window.h"
#include "util/error.h"

#define SECONDS(count) ((count)*NSEC_PER_SEC)

static const struct cpu_identity unknown = { .vendor = "Nobody", .family = 1, .model = 2 };
static const struct cpu_identity zen_1 = { .vendor = "AuthenticAMD", .family = 0x17, .model = 1 };

static const struct row *measure_as(struct result *result, const struct cpu_identity *identity)
{
	struct rob_request request = {
		.cpu = cpu_allowed()->cpus[0],
		.timeout_ns = SECONDS(5),
		.structures = BIT_ULL(STRUCTURE_ROB),
		.identity = identity,
	};

	return rob_measure(result, &request) ? NULL : row_first(result_find(result, "structures"));
}

TEST(the_identity_of_the_cpu_decides_nothing)
{
	struct result first = {}, second = {};
	const struct row *nameless = measure_as(&first, &unknown);
	const struct row *misnamed = measure_as(&second, &zen_1);

	ASSERT_NE(NULL, nameless);
	ASSERT_NE(NULL, misnamed);
	EXPECT_EQ(VALUE_NULL, row_value(nameless, "published").type);
	EXPECT_EQ(192, row_number(misnamed, "published"));
	if (row_is(nameless, "status", "ok") && row_is(misnamed, "status", "ok")) {
		EXPECT_LE(fabs(row_number(nameless, "entries") - row_number(misnamed, "entries")),
			  row_number(nameless, "first_high") - row_number(nameless, "last_low"));
	} else {
		SKIP(, "no out-of-order core that was free of its sibling");
	}
	result_release(&first);
	result_release(&second);
}

FIXTURE(rig)
{
	struct pattern nops;
	struct window window;
};

static struct window_rig rig;

FIXTURE_SETUP(rig)
{
	ASSERT_EQ(0, window_rig_open(&rig, cpu_pin(-1), false, SECONDS(1) / 20));
	pattern_of_filler(&self->nops, &emitter_native.fillers[0]);
}

FIXTURE_TEARDOWN(rig)
{
	pattern_release(&self->nops);
	window_rig_close(&rig);
}

TEST_F(rig, a_core_that_never_shows_its_width_is_shared)
{
	struct result result = {};

	rig.gate.sharing.alone = false;
	rig.gate.sharing.least_width = SHARING_WIDTH_MAX + 1;
	ASSERT_EQ(0, window_measure(&rig, &self->nops, &self->window));
	EXPECT_EQ(SIZE_SHARED, size_of_rob(&self->window, &self->window).status);
	gate_note(&rig.gate, &result);
	EXPECT_EQ(1, result.note_count);
	result_release(&result);
}

/* No core holds so many, and no miss is so quick. */
TEST_F(rig, a_window_smaller_than_the_known_one_is_shared)
{
	rig.gate.sharing.alone = true;
	rig.known = &(struct window){ .fits = WINDOW_FILLERS_MAX, .low_ns = -1e9, .high_ns = 1 };
	rig.known_pattern = &self->nops;
	ASSERT_EQ(0, window_measure(&rig, &self->nops, &self->window));
	EXPECT_TRUE(self->window.shared);
	EXPECT_FALSE(rig.outgrown);
}

/* Every core holds more, and no miss is so slow. */
TEST_F(rig, a_window_larger_than_the_known_one_is_noticed)
{
	rig.known = &(struct window){ .fits = 4, .low_ns = 1e9, .high_ns = 2e9 };
	rig.known_pattern = &self->nops;
	ASSERT_EQ(0, window_measure(&rig, &self->nops, &self->window));
	EXPECT_TRUE(rig.outgrown);
}

TEST_HARNESS_MAIN
