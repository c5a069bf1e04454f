#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Fails, in turn, each allocation that has a frame of the module on its stack.
# guests: x86_64-debug
. "$(dirname "$0")/../lib/tap.sh"

INJECTORS="/sys/kernel/debug/failslab /sys/kernel/debug/fail_page_alloc"

if ! in_guest || [ ! -d "${INJECTORS%% *}" ]; then
	skip_all "needs a guest whose kernel injects faults"
fi

# set_all FILE VALUE
set_all() {
	for injector in $INJECTORS; do
		[ ! -e "$injector/$1" ] || echo "$2" >"$injector/$1"
	done
}

# run_failing N COMMAND...: succeeds if it got as far as allocation N.
run_failing() {
	set_all times 1
	run sh -c 'echo "$0" >/proc/self/fail-nth && exec "$@"' "$@"
	for injector in $INJECTORS; do
		[ "$(cat "$injector/times")" != 0 ] || return 0
	done
	return 1
}

# A counter that cannot be made is a part of a good reply, and kvmalloc() has a second way.
request_is_orderly() {
	[ "$status" -eq 0 ] && grep -Eq '^(OK|ENOMEM) ' "$out"
}

load_is_orderly() {
	if [ "$status" -eq 0 ]; then rmmod kprobe_uarch; else ! module_loaded; fi
}

# fail_each NAME LEAST JUDGE COMMAND...
fail_each() {
	name=$1 least=$2 judge=$3 nth=1
	shift 3
	while run_failing $nth "$@"; do
		if ! $judge; then
			fail "$name survives the failure of allocation $nth"
			return
		fi
		nth=$((nth + 1))
	done
	check "$name survives the failure of each of $((nth - 1)) allocations" \
		test "$status" -eq 0 -a $nth -gt "$least"
}

set_all verbose 0
set_all ignore-gfp-wait N
set_all ignore-gfp-highmem N
set_all min-order 0
set_all stacktrace-depth 32
# Where x86-64 loads modules.
set_all require-start 0xffffffffa0000000
set_all require-end 0xffffffffff000000

fail_each info 1 request_is_orderly netlink-client plain 1
fail_each frames 0 request_is_orderly netlink-client plain 2
fail_each translate 1 request_is_orderly netlink-client plain 3
fail_each flush 1 request_is_orderly netlink-client plain 4
fail_each probe 6 request_is_orderly netlink-client plain 5
rmmod kprobe_uarch
fail_each loading 1 load_is_orderly insmod /modules/kprobe_uarch.ko
run netlink-client plain 5
check "the module works afterwards" grep -q '^OK' "$out"
finish
