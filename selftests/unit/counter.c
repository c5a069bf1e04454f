// SPDX-License-Identifier: GPL-2.0
/* Reading counters directly, against a made-up register and perf page: no guest runs rdpmc. */
#include "kpu/counter.h"
#include "kpu/probe.h"
#include "kselftest_harness.h"
#include "side/direct.h"
#include "util/random.h"

static struct perf_event_mmap_page page_of_counter(u32 index)
{
	return (struct perf_event_mmap_page){
		.lock = 8,
		.index = index + 1,
		.cap_user_rdpmc = 1,
		.pmc_width = 48,
	};
}

TEST(a_count_survives_the_wrap_of_any_width)
{
	static const unsigned int widths[] = { 32, 40, 48, 64 };
	u64 seed = 8;

	for (int i = 0; i < 20000; i++) {
		u64 mask = UINT64_MAX >> (64 - widths[i % ARRAY_SIZE(widths)]);
		u64 count = random_below(&seed, 1 << 24),
		    start = mask - random_below(&seed, 1 << 24);
		struct kpu_shot shot = { .before[1] = start, .after[1] = (start + count) & mask };

		ASSERT_EQ(count, kpu_counter_delta(&shot, 1, 77, 77));
	}
}

TEST(a_reload_voids_the_sample)
{
	struct perf_event_mmap_page page = page_of_counter(2);
	struct kpu_shot shot = {};
	struct direct_reading reading = direct_begin(&page, &shot);

	ASSERT_LE(0, reading.slot);
	shot.before[reading.slot] = 100;
	shot.after[reading.slot] = 142;
	EXPECT_EQ(42, direct_end(&page, &shot, &reading));
	page.lock += 2;
	EXPECT_EQ(KPU_COUNT_INVALID, direct_end(&page, &shot, &reading));
}

TEST(an_event_off_the_pmu_is_not_read)
{
	struct perf_event_mmap_page page = page_of_counter(0);
	struct kpu_shot shot = {};
	struct direct_reading reading;

	page.index = 0;
	reading = direct_begin(&page, &shot);
	EXPECT_EQ(0, shot.shape);
	EXPECT_EQ(KPU_COUNT_INVALID, direct_end(&page, &shot, &reading));
}

#ifdef __x86_64__
TEST(rdpmc_gets_the_index_that_perf_gives)
{
	const u32 fixed_counter_1 = 1 << 30 | 1;
	struct perf_event_mmap_page general = page_of_counter(0);
	struct perf_event_mmap_page fixed = page_of_counter(fixed_counter_1);
	struct kpu_shot shot = {};

	EXPECT_EQ(0, direct_begin(&fixed, &shot).slot);
	EXPECT_EQ(1, direct_begin(&general, &shot).slot);
	EXPECT_EQ(fixed_counter_1, shot.select[0]);
	EXPECT_EQ(0, shot.select[1]);
	general.cap_user_rdpmc = 0;
	EXPECT_EQ(-1, direct_begin(&general, &shot).slot);
	EXPECT_EQ(2, shot.shape);
	EXPECT_EQ(2, kpu_shot_add_counter(&shot, 1));
	EXPECT_EQ(3, kpu_shot_add_counter(&shot, 2));
	EXPECT_EQ(-1, kpu_shot_add_counter(&shot, 3));
}
#endif

TEST(the_module_reads_only_real_x86_counters)
{
	EXPECT_EQ(0, kpu_x86_counter_index(0, 0xc1, 0));
	EXPECT_EQ(1 << 30 | 2, kpu_x86_counter_index(34, 0x30b, 1 << 30 | 2));
	/* A software event, one that is not scheduled, and a topdown metric. */
	EXPECT_EQ(-1, kpu_x86_counter_index(0, 0, 0));
	EXPECT_EQ(-1, kpu_x86_counter_index(-1, 0xc1, 0));
	EXPECT_EQ(-1, kpu_x86_counter_index(48, 0x30c, 1 << 30 | 3));
}

static bool agrees(u32 first, u32 before, u32 after, u32 last)
{
	struct kpu_shot shot = { .before[0] = before, .after[0] = after };

	return kpu_counter_agrees(&shot, 0, first, last);
}

TEST(the_self_check_knows_the_right_register)
{
	EXPECT_TRUE(agrees(1000, 1100, 101100, 101200));
	EXPECT_TRUE(agrees(0xffff0000, 0xffff0100, 0x87a0, 0x8800));
	/* An event that the loop does not cause. */
	EXPECT_TRUE(agrees(7, 7, 7, 7));
}

TEST(the_self_check_refuses_a_wrong_register)
{
	/* Another counter that runs as fast, one that reads 0, one stuck, one running backwards. */
	EXPECT_FALSE(agrees(1000, 5001100, 5101100, 101200));
	EXPECT_FALSE(agrees(1000, 0, 0, 101200));
	EXPECT_FALSE(agrees(1000, 1000, 1000, 101200));
	EXPECT_FALSE(agrees(1000, 101100, 1100, 101200));
}

TEST(a_count_too_large_for_a_sample_is_void)
{
	EXPECT_EQ(5, kpu_counter_perf_delta(1ULL << 40, (1ULL << 40) + 5));
	EXPECT_EQ(KPU_COUNT_INVALID, kpu_counter_perf_delta(0, 1ULL << 32));
}

TEST_HARNESS_MAIN
