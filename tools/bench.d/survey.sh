#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The speed of `cache`, `tlb` and `survey`, how often they are right, and how often `report` takes
# the noise between two runs for a difference.
# shellcheck disable=SC2016

. "$(dirname "$0")/../lib/bench.sh"

RUNS=20
SURVEYS=3

# timed RUNS COMMAND: the median wall time; the results are kept as $scratch/COMMAND.N.
timed() {
	local run

	for ((run = 0; run < $1; run++)); do
		seconds 1 kprobe-uarch "$2" --json -o "$scratch/$2.$run"
	done | median
}

# levels COMMAND NAME FILTER: FILTER of the list of that level in all the runs.
levels() {
	jq -s --arg name "$2" 'def usual: group_by(.) | max_by(length)[0];
		def count(condition): map(select(condition)) | length;
		map(first(.tables.levels[] | select(.name == $name))) | '"$3" "$scratch/$1".*
}

# false_differences COMMAND RUNS: how many figures differ between one run and the next, of how many.
false_differences() {
	local run

	for ((run = 1; run < $2; run++)); do
		kprobe-uarch report "$scratch/$1.$((run - 1))" "$scratch/$1.$run" --json
	done | jq -rs '[.[].tables.differences[]] | "\(map(select(.verdict == "differs")) | length) \(length)"'
}

target "cache up to 128 MiB" "$(timed $RUNS cache)" s '<' 3
target "tlb" "$(timed $RUNS tlb)" s '<' 2
target "survey" "$(timed $SURVEYS survey)" s '<' 8

# Sizes are held against the OS's. Latency and entries are known for a Zen 3; elsewhere the runs
# have to agree with each other.
if kprobe-uarch rob --json 2>/dev/null | jq -e '.tables.structures[0].core == "Zen 3"' >/dev/null; then
	cycles=4 entries=64
else
	cycles=$(levels cache L1d 'map(.cycles // 0 | round) | usual')
	entries=$(levels tlb L1 'map(.entries // 0) | usual')
fi
l1_right=".bytes == .os_bytes and ((.cycles // 0) - $cycles | fabs) <= 0.2"
l2_right='.bytes * 1.5 >= .os_bytes and .bytes <= .os_bytes * 1.5'

target "L1d exact, at $cycles +- 0.2 cycles, of $RUNS runs" \
	"$(levels cache L1d "count($l1_right)")" runs '>=' $((RUNS - 1))
target "L2 within a factor of 1.5" \
	"$(levels cache L2 "count(.bytes and .os_bytes and $l2_right)")" runs '>=' $((RUNS - 1))
target "first TLB level exact, at $entries entries" \
	"$(levels tlb L1 "count(.entries == $entries)")" runs '>=' $((RUNS - 1))
target "wrong values with status ok" $((
	$(levels cache L1d "count(.status == \"ok\" and ($l1_right | not))") +
	$(levels cache L2 'count(.status == "ok" and .bytes != .os_bytes)') +
	$(levels tlb L1 "count(.status == \"ok\" and .entries != $entries)"))) values '==' 0
figure "L1d with status ok" "$(levels cache L1d 'count(.status == "ok")')" runs
figure "first TLB level with status ok" "$(levels tlb L1 'count(.status == "ok")')" runs

for command in cache:$RUNS tlb:$RUNS survey:$SURVEYS; do
	read -r differing judged < <(false_differences "${command%:*}" "${command#*:}")
	figure "report A B, differences between two runs of ${command%:*}" "$differing" "" "of $judged"
done
finish
