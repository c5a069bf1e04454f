/* SPDX-License-Identifier: GPL-2.0 */
/* kselftest's harness, with time for a case to finish under KASAN in an emulator on a busy host. */
#ifndef KPU_SELFTESTS_HARNESS_H
#define KPU_SELFTESTS_HARNESS_H

#include_next "kselftest_harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#endif
