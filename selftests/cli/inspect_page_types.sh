#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The histogram of inspect --flags against that of the kernel's page-types.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/hold.sh"
. "$(dirname "$0")/../lib/inspect.sh"

sees_frames || skip_all "no CAP_SYS_ADMIN"
[ -n "${KPU_SOURCE-}" ] || skip_all "no kernel source to build page-types from"
# shellcheck source=tools/lib/page_types.sh
. "$KPU_SOURCE/tools/lib/page_types.sh"
source=${KSRC:-$("$KPU_SOURCE/tools/cache" source 2>/dev/null)}
[ -f "$source/tools/mm/page-types.c" ] || skip_all "no kernel source to build page-types from"
check "page-types builds" build_page_types "$source" "$tmp/page-types"

# same_histogram NAME OURS THEIRS: each is a string of arguments. The kernel ages pages at any
# time, so a difference counts only if it lasts. The exit of any process that read the clock flips
# the referenced flag of the vDSO's pages, so every other try has one more such process.
same_histogram() {
	for try in $(seq 20); do
		# shellcheck disable=SC2086
		ours=$(kprobe-uarch inspect --side user --flags --json $2 |
			jq -r '.tables.flags | group_by(.bits)[] | "\(.[0].bits) \(map(.pages) | add)"' | sort)
		[ $((try % 2)) -eq 1 ] || date >/dev/null
		# shellcheck disable=SC2086
		theirs=$("$tmp/page-types" $3 |
			awk '/^0x/ { sub(/^0x0*/, "", $1); print "0x" ($1 == "" ? 0 : $1), $2 }' | sort)
		[ "$ours" != "$theirs" ] || break
	done
	check_equal "$1" "${theirs:-something}" "$ours"
}

kinds="forked=1M base=80M thp=8M split=4M zero=1M huge_zero=4M shmem=4M sparse=1M swapped=1M"
# shellcheck disable=SC2086
hold "$tmp/held" hold_memory $kinds hugetlb=4M || hold "$tmp/held" hold_memory $kinds ||
	fail "set up a process"
same_histogram "a process" "$pid" "-p $pid"
same_histogram "a filter" "$pid --only anon,!thp" "-p $pid -b anonymous,~thp"
start=$(($(held_start thp) + 3 * page))
same_histogram "a range that cuts huge pages" "$pid $(printf %x $start)+$huge" \
	"-p $pid -a $((start / page))+$((huge / page))"
same_histogram "physical memory" "--pfn 0+256" "-a 0+256"
head -c 3145728 /dev/zero >"$tmp/file"
sync "$tmp/file"
same_histogram "a file" "--file $tmp/file" "-f $tmp/file"
finish
