#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Eight clients are killed at random while CPUs go offline and the module is unloaded under them.
# guests: x86_64-6.12 full:x86_64-6.1
. "$(dirname "$0")/../lib/tap.sh"

in_guest || skip_all "only a throwaway guest has its CPUs and the module taken away"

cycles=5
case ${KPU_TEST_FULL:+full}:$KPU_GUEST in
full:*-debug) cycles=200 ;;
full:*) cycles=20 ;;
esac
cycles=${KPU_SOAK_CYCLES:-$cycles}

run soak "${KPU_TEST_SEED:-1}" "$cycles" /modules/kprobe_uarch.ko
diag <"$out"
check_status "the module answers throughout" 0
check_json "the clients ran until they were killed" ".deaths == 0 and .kills == 8 + 3 * $cycles"
check_json "a CPU went offline and came back $cycles times" ".unplugs == $cycles"
check_json "the module was unloaded and loaded $cycles times" ".reloads == $cycles"
check_equal "no killed client holds the module" 0 "$(cat /sys/module/kprobe_uarch/refcnt)"
run netlink-client fuzz 1 500
check_json "it still serves probes" '.served[-1] > 0'
finish
