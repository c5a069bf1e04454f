#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ibs report" beside perf, on made-up Zen 4 recordings: 8 CPUs, 20,000 sampled addresses in real
# binaries with symbols, and data all over 1 GiB. It needs 1.3 GB of temporary space.
. "$(dirname "$0")/../lib/bench.sh"

recording=$scratch/perf.data
report=(kprobe-uarch ibs report -i "$recording")

record() {
	rm -f "$recording"
	echo "workload $1" | ibs_synth "$recording" AuthenticAMD,25,17,0 0xbff || die "ibs_synth failed"
}

record 1000000
full=$(seconds 9 "${report[@]}")
listing=$(seconds 3 "${report[@]}" --samples --csv)
figure "ibs report, 1,000,000 samples" "$full" s
figure "ibs report --samples --csv" "$listing" s
if perf --version >/dev/null 2>&1; then
	theirs=$(seconds 3 perf report --stdio -i "$recording")
	figure "perf report --stdio" "$theirs" s "functions only"
	target "the full report against that" "$(ratio "$theirs" "$full")" x '>=' 20
	theirs=$(seconds 1 perf report -D -i "$recording")
	figure "perf report -D" "$theirs" s
	target "--samples --csv against that" "$(ratio "$theirs" "$listing")" x '>=' 10
else
	echo "skipped: the comparison needs perf"
fi

record 10000000
target "time for 10,000,000 samples over that for 1,000,000" \
	"$(ratio "$(seconds 3 "${report[@]}")" "$full")" x '<=' 12
target "memory for 10,000,000 samples" "$(peak_mib "${report[@]}")" MiB '<' 128
target "the same with --samples --csv" "$(peak_mib "${report[@]}" --samples --csv)" MiB '<' 128
finish
