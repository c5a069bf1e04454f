// SPDX-License-Identifier: GPL-2.0
/* The search for a window, and the sizes that follow from it, on made-up cores. */
#include <math.h>

#include "kselftest_harness.h"
#include "measure/window/published.h"
#include "measure/window/sizes.h"
#include "util/random.h"

#define MISS_NS 100

struct core {
	struct window_sampler sampler;
	unsigned int fits;
	unsigned int blur; /* the fillers over which the second miss slips out */
	int drift; /* of the step, at each look */
	u64 random;
};

static int sample(struct window_sampler *sampler, const unsigned int *fillers, size_t count,
		  unsigned int rounds, double *ns)
{
	struct core *core = container_of(sampler, struct core, sampler);

	if (count > WINDOW_GRID_MAX)
		return -1;
	for (size_t i = 0; i < count; i++) {
		double late = ((double)fillers[i] - core->fits) / (core->blur + 1);

		ns[i] = 40 + fillers[i] * 0.05 + MISS_NS * (1 + fmin(fmax(late, 0), 1));
		ns[i] *= 1 + random_below(&core->random, 50) / 1000.0;
	}
	core->fits += core->drift;
	return 0;
}

static struct window search(struct core core)
{
	struct window window = {};

	core.sampler = (struct window_sampler){ sample, 3 };
	core.random = core.fits;
	if (window_search(&core.sampler, &window))
		abort();
	return window;
}

TEST(finds_every_size_to_the_entry)
{
	for (unsigned int fits = 4; fits <= WINDOW_FILLERS_MAX; fits++) {
		struct window window = search((struct core){ .fits = fits });

		ASSERT_TRUE(window.found)
		TH_LOG("with %u fillers", fits);
		ASSERT_EQ(fits, window.fits);
	}
}

TEST(the_curve_ascends)
{
	struct window window = search((struct core){ .fits = 2000 });

	ASSERT_GT(window.point_count, WINDOW_GRID_MAX);
	for (size_t i = 1; i < window.point_count; i++)
		ASSERT_LT(window.points[i - 1].fillers, window.points[i].fillers);
}

TEST(a_slight_blur_gives_its_middle)
{
	struct window window = search((struct core){ .fits = 220, .blur = 4 });

	ASSERT_TRUE(window.found);
	EXPECT_EQ(222, window.fits);
	EXPECT_GT(window.first_high, window.last_low + 1);
}

TEST(no_clear_step_is_not_found)
{
	EXPECT_FALSE(search((struct core){ .fits = 100000 }).found);
	EXPECT_FALSE(search((struct core){ .fits = 200, .blur = 60 }).found);
	EXPECT_FALSE(search((struct core){ .fits = 200, .blur = 1000 }).found);
	EXPECT_FALSE(search((struct core){ .fits = 200, .drift = 1 }).found);
}

#define FOUND(count) (&(struct window){ .found = true, .fits = count })
#define SHARED(count) (&(struct window){ .found = true, .fits = count, .shared = true })
#define NO_STEP (&(struct window){})

#define EXPECT_SIZE(status_, entries_, call)       \
	do {                                       \
		struct size size = call;           \
		EXPECT_EQ(status_, size.status);   \
		EXPECT_EQ(entries_, size.entries); \
	} while (0)

TEST(the_reorder_buffer_needs_a_second_filler)
{
	EXPECT_SIZE(SIZE_OK, 256, size_of_rob(FOUND(254), FOUND(254)));
	EXPECT_SIZE(SIZE_OK, 512, size_of_rob(FOUND(510), FOUND(504)));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0, size_of_rob(FOUND(254), NO_STEP));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0, size_of_rob(FOUND(254), FOUND(190)));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0, size_of_rob(FOUND(126), FOUND(254)));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0, size_of_rob(NO_STEP, FOUND(254)));
}

TEST(fused_nops_are_not_a_busy_sibling)
{
	EXPECT_SIZE(SIZE_OK, 320, size_of_rob(FOUND(636), FOUND(318)));
	EXPECT_SIZE(SIZE_SHARED, 256, size_of_rob(FOUND(254), SHARED(126)));
	EXPECT_SIZE(SIZE_SHARED, 128, size_of_rob(SHARED(126), SHARED(126)));
}

TEST(the_smallest_structure_does_not_pass_for_another)
{
	const struct size sizes[STRUCTURE_COUNT] = {
		[STRUCTURE_ROB] = { SIZE_OK, 448, NULL },
		[STRUCTURE_INT_REGS] = { SIZE_OK, 202, NULL },
	};

	EXPECT_SIZE(SIZE_OK, 116, size_of_structure(STRUCTURE_LOAD_QUEUE, FOUND(114), sizes));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0,
		    size_of_structure(STRUCTURE_LOAD_QUEUE, FOUND(200), sizes));
	EXPECT_SIZE(SIZE_OK, 200, size_of_structure(STRUCTURE_VEC_REGS, FOUND(200), sizes));
	EXPECT_SIZE(SIZE_INCONCLUSIVE, 0, size_of_structure(STRUCTURE_BRANCHES, FOUND(446), sizes));
	EXPECT_SIZE(SIZE_SHARED, 32, size_of_structure(STRUCTURE_STORE_QUEUE, SHARED(32), sizes));
}

static const char *core_name(const char *vendor, unsigned int family, unsigned int model,
			     const char *core_type)
{
	struct cpu_identity identity = { .family = family, .model = model };
	const struct published_core *core;

	snprintf(identity.vendor, sizeof(identity.vendor), "%s", vendor);
	core = published_find(&identity, core_type);
	return core ? core->name : "unknown";
}

TEST(published_sizes_go_by_identity_and_core_type)
{
	EXPECT_STREQ("Zen 3", core_name("AuthenticAMD", 0x19, 0x00, NULL));
	EXPECT_STREQ("Zen 4", core_name("AuthenticAMD", 0x19, 0x11, NULL));
	EXPECT_STREQ("unknown", core_name("AuthenticAMD", 0x1a, 0x50, NULL));
	EXPECT_STREQ("Golden Cove", core_name("GenuineIntel", 6, 0xbf, "cpu_core"));
	EXPECT_STREQ("Gracemont", core_name("GenuineIntel", 6, 0xbf, "cpu_atom"));
	EXPECT_STREQ("unknown", core_name("GenuineIntel", 6, 0xaa, "cpu_atom"));
	EXPECT_STREQ("Skylake", core_name("GenuineIntel", 6, 0x4e, NULL));
	EXPECT_STREQ("POWER9", core_name("IBM", 0, 0x4e, NULL));
	EXPECT_STREQ("Neoverse V2", core_name("0x41", 0, 0xd4f, NULL));
}

TEST_HARNESS_MAIN
