# SPDX-License-Identifier: GPL-2.0
#
# Installs the chosen tests of one suite with kselftest's lib.mk, from within its directory.
# The top-level Makefile has built the programs, in $(OUTPUT), and names the tests in $(NAMES).

TEST_PROGS := $(filter %.sh,$(NAMES))
TEST_GEN_PROGS := $(filter-out %.sh,$(NAMES))
TEST_FILES := $(filter-out %.c %.h %.sh,$(wildcard *))
OVERRIDE_TARGETS := 1

include $(KSRC)/tools/testing/selftests/lib.mk
