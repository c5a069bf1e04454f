// SPDX-License-Identifier: GPL-2.0
/* Sizes, numbers, times, lists and suggestions. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "kselftest_harness.h"
#include "sys/cpu.h"
#include "util/parse.h"
#include "util/random.h"
#include "util/words.h"

#define REFUSED UINT64_MAX

static u64 parsed(int (*parse)(const char *, u64 *), const char *text)
{
	u64 value;

	return parse(text, &value) ? REFUSED : value;
}

TEST(sizes)
{
	EXPECT_EQ(4096, parsed(parse_size, "4096"));
	EXPECT_EQ(65536, parsed(parse_size, "64k"));
	EXPECT_EQ(2097152, parsed(parse_size, "2M"));
	EXPECT_EQ(2097152, parsed(parse_size, "2mb"));
	EXPECT_EQ(2097152, parsed(parse_size, "2 MiB"));
	EXPECT_EQ(1610612736, parsed(parse_size, "1.5GiB"));
	EXPECT_EQ(8192, parsed(parse_size, "0x2000"));
}

TEST(times_and_addresses)
{
	EXPECT_EQ(500000000, parsed(parse_duration, "0.5"));
	EXPECT_EQ(500000000, parsed(parse_duration, ".5s"));
	EXPECT_EQ(100000000, parsed(parse_duration, "100ms"));
	EXPECT_EQ(0x7f00, parsed(parse_address, "7F00"));
	EXPECT_EQ(0x7f00, parsed(parse_address, "0X7f00"));
	EXPECT_EQ(10, parsed(parse_number, "010"));
}

TEST(nonsense_is_refused)
{
	static const char *const texts[] = { "",   "-1",    "+1", " 1", "1 ",  "M",    "2MM",
					     "0x", "0x0x1", "1.", ".",	"1,5", "1e3x", "2Q" };
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		EXPECT_EQ(-EINVAL, parse_size(texts[i], &value))
		TH_LOG("size '%s'", texts[i]);
		EXPECT_EQ(-EINVAL, parse_number(texts[i], &value));
		EXPECT_EQ(-EINVAL, parse_address(texts[i], &value));
	}
	EXPECT_EQ(-ERANGE, parse_number("18446744073709551616", &value));
	EXPECT_EQ(-ERANGE, parse_address("10000000000000000", &value));
	EXPECT_EQ(-ERANGE, parse_size("16777216T", &value));
}

TEST(what_printf_writes_is_read_back)
{
	u64 seed = 1;

	for (int i = 0; i < 20000; i++) {
		u64 number = random_next(&seed) >> (1 + random_below(&seed, 63));
		char text[40];

		snprintf(text, sizeof(text), "%" PRIu64, number);
		ASSERT_EQ(number, parsed(parse_number, text));
		snprintf(text, sizeof(text), "%" PRIx64, number);
		ASSERT_EQ(number, parsed(parse_address, text));
		snprintf(text, sizeof(text), "%" PRIu64 "MiB", number);
		ASSERT_EQ(number >> 44 ? REFUSED : number << 20, parsed(parse_size, text));
	}
}

TEST(shown_sizes_and_numbers_keep_three_digits)
{
	u64 seed = 2;

	for (int i = 0; i < 20000; i++) {
		u64 size = 1 + (random_next(&seed) >> (15 + random_below(&seed, 49)));
		double number = size / 1e5;

		ASSERT_GE(0.005 * size,
			  fabs((double)parsed(parse_size, words_size(size).text) - size));
		ASSERT_GE(0.0051 * number, fabs(atof(words_number(number).text) - number));
	}
	EXPECT_STREQ("7", words_number(0.07 * 100).text);
}

TEST(lists_keep_sysfs_terms_together)
{
	char text[] = "cycles, cpu/event=1,umask=2/u ,,r8", *rest = text;

	EXPECT_STREQ("cycles", list_next(&rest));
	EXPECT_STREQ("cpu/event=1,umask=2/u", list_next(&rest));
	EXPECT_STREQ("", list_next(&rest));
	EXPECT_STREQ("r8", list_next(&rest));
	EXPECT_EQ(NULL, list_next(&rest));
}

TEST(cpu_lists)
{
	struct cpu_list list;

	ASSERT_EQ(0, cpu_list_parse("8,0-2,4095", &list));
	ASSERT_EQ(5, list.count);
	EXPECT_EQ(0, memcmp(list.cpus, (int[]){ 0, 1, 2, 8, 4095 }, 5 * sizeof(int)));
	free(list.cpus);
	EXPECT_EQ(-EINVAL, cpu_list_parse("3-1", &list));
	EXPECT_EQ(-EINVAL, cpu_list_parse("0-99999999999", &list));
}

TEST(suggestions_are_close_or_absent)
{
	struct suggestion close = { .typed = "Cyclse" }, far = { .typed = "banana" };
	static const char *const known[] = { "cs", "bus-cycles", "cycles", "branches" };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		suggestion_offer(&close, known[i]);
		suggestion_offer(&far, known[i]);
	}
	EXPECT_STREQ("cycles", close.best);
	EXPECT_STREQ("", far.best);
}

TEST_HARNESS_MAIN
