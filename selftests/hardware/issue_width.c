// SPDX-License-Identifier: GPL-2.0
/* The sharing detector against a known issue width. */
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "measure/core/sharing.h"
#include "measure/window/published.h"
#include "result/stats.h"

#define ZEN_3_WIDTH 6
#define PROCESSES 30
#define READINGS 301

/* A sibling can only lower the width. */
static bool reads_too_wide(void)
{
	struct sharing sharing = {};
	double widths[READINGS];

	cpu_pin(-1);
	for (int i = 0; i < READINGS; i++) {
		sharing_quiet(&sharing);
		widths[i] = sharing.last_width;
	}
	return stats_median(widths, READINGS) > ZEN_3_WIDTH * 1.02;
}

/* Each process calibrates once, whatever the sibling is doing at that moment. */
TEST(no_calibration_overstates_the_width)
{
	const struct published_core *core;
	struct cpu_identity identity;

	cpu_identify(&identity);
	core = published_find(&identity, NULL);
	if (identity.emulated || !core || strcmp(core->name, "Zen 3"))
		SKIP(return, "no Zen 3");
	for (int i = 0; i < PROCESSES; i++) {
		pid_t pid = fork();
		int status;

		ASSERT_GE(pid, 0);
		if (!pid)
			_exit(reads_too_wide());
		ASSERT_EQ(pid, waitpid(pid, &status, 0));
		EXPECT_EQ(0, status);
	}
}

TEST_HARNESS_MAIN
