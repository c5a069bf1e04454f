#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Real IBS on a workload whose behaviour is known: ibs_load chases pointers, through 64 KiB or 1 GiB.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"

[ -d /sys/bus/event_source/devices/ibs_op ] || skip_all "no AMD IBS: it takes an AMD CPU on bare metal"
is_root || skip_all "AMD IBS takes root"

run kprobe-uarch ibs --ibsop --ibsfetch --period 100000 --no-show --json --record "$tmp/perf.data" \
	-- ibs_load 1000 1024
check_status "it exits as the command did" 7
check_json "both PMUs sample" '.tables.summary[0] | .op_samples > 1000 and .fetch_samples > 10'
check_json "the CPU is known, and its samples are valid" \
	'(.tables.summary[0] | .invalid_samples < .op_samples / 10) and (.notes | any(test("names no CPU")) | not)'
check_json "the chase has most of the miss latency" \
	'.tables.functions[0] | .function == "chase" and .share > 0.5'
# No DRAM answers within 100 cycles, and none that works takes 5000.
check_json "it waits for DRAM" '[.tables.latency[] | select(.source == "DRAM")] | max_by(.samples) |
	.median > 100 and .median < 5000'
if perf --version >/dev/null 2>&1; then
	check_json "perf sees the same samples in the recording" \
		--argjson n "$(perf script -F cpu -i "$tmp/perf.data" 2>/dev/null | wc -l)" \
		'.tables.summary[0] | .op_samples + .fetch_samples == $n'
	perf record -N -a -e ibs_op// -R -o "$tmp/theirs.data" -- ibs_load 1000 1024 >/dev/null 2>&1
	run kprobe-uarch ibs report -i "$tmp/theirs.data" --json
	check_json "perf's own recording gives the same answer" '.tables.functions[0].function == "chase"'
else
	skip "the comparison with perf" "perf is not installed"
fi

run kprobe-uarch ibs --period 100000 --no-show --json -- ibs_load 1000
check_json "a chase that fits L2 rarely goes to DRAM" \
	'[.tables.latency[] | select(.source == "DRAM") | .share] | add // 0 | . < 0.2'
run kprobe-uarch ibs --ibsop-native --ovfl-block --json -- ibs_load 300
check_json "the native period reaches the register, and nothing is lost" \
	'.tables.summary[0].lost == 0 and (.tables.op | length > 0 and all(.period == 1048560))'
finish
