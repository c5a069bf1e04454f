#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# guests: x86_64-6.12 arm64-6.12 ppc64le-6.12 full:all x86_64-debug+flat
# Seeded random and mutated requests. tools/guest fails the run on any kernel warning or leak.
. "$(dirname "$0")/../lib/tap.sh"

in_guest || skip_all "only a throwaway guest is sent random requests"

# The million has a guest of its own, so that it can run beside the other tests.
requests=2000
case ${KPU_TEST_FULL:+full}:$KPU_GUEST in
full:*-debug+flat) requests=1000000 ;;
full:*) requests=50000 ;;
esac
requests=${KPU_FUZZ_REQUESTS:-$requests}

run netlink-client fuzz "${KPU_TEST_SEED:-1}" "$requests"
diag <"$out"
check_status "$requests requests get answers that the interface allows" 0
check_json "most get past the policy" '.past_policy > .requests * 0.7'
check_json "each command is served, as well as refused" \
	'(.served | all(. > 0)) and (.served | add) < .past_policy'
finish
