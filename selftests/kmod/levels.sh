#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# guests: arm64-6.12 full:x86_64-6.12 full:ppc64le-6.1
#
# cache on both sides and on another node, tlb with hugetlb pages, and the survey with the module.
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/probes.sh"

need_module
node=$(sed 's/.*[-,]//' /sys/devices/system/node/has_memory)

run kprobe-uarch cache --max-size 2M --side both --node "$node" --json
check_status "cache runs on both sides" 0
check_json "each side has the whole curve" '.tables.curve | group_by(.side) |
	map([.[0].side, .[-1].bytes]) == [["kernel", 2097152], ["user", 2097152]]'
check_json "the memory is on the node" --argjson node "$node" '.tables.mapping[0].node == $node'
check_json "an emulator has no levels" '(.machine.emulated | not) or
	(.tables.levels + .tables.geometry | all(.status == "inconclusive" and .bytes == null))'

in_guest || finish
huge=$(huge_page_size)
if [ "$huge" ]; then
	set_for_now /proc/sys/vm/nr_hugepages 1
	run kprobe-uarch tlb --json
	check_status "tlb runs" 0
	check_json "one huge page stands in for thousands" --argjson huge "$huge" \
		'.tables.curve | (map(select(.stride == $huge).pages) | max) as $most |
		$most > 3000 and $most == (map(.pages) | max)'
	check_json "an emulator has no TLB" '.tables.levels | all(.status == "inconclusive")'
	check "the huge page is free again" grep -q '^HugePages_Free: *1$' /proc/meminfo
else
	skip "tlb with huge pages" "no hugetlb"
fi

run kprobe-uarch survey --only asm,flush,pcm --json
check_json "the survey multiplies on this architecture, and uses the module" '.tables |
	(.parts | map(.status) == ["ok", "ok", "unsupported"]) and
	any(.flush_measurements[]; .side == "kernel")'
finish
