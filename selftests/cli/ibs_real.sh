#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Registers that real CPUs gave, and perf.data files that other versions of perf wrote. They are
# other people's, so they are read from $KPU_TEST_DATA; see Documentation/ibs.md.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"

data=${KPU_TEST_DATA-}
[ -r "$data/real-ibs-samples.tsv" ] || skip_all "KPU_TEST_DATA names no folder with samples of AMD IBS hardware"

# The rules once more, from the raw registers in the same row.
rules='
def digits: ltrimstr("0x") | explode | reverse | map(if . > 57 then . - 87 else . - 48 end);
def bit($n): (digits[$n / 4 | floor] // 0) / [1, 2, 4, 8][$n % 4] | floor % 2 == 1;
def bits($low; $high): . as $register |
	reduce range($high; $low - 1; -1) as $n (0; 2 * . + (if $register | bit($n) then 1 else 0 end));
def only($valid): if $valid then . else null end;
def op_is_right:
	.raw_data3 as $d | (($d | bit(0)) or ($d | bit(1))) as $memory |
	(($d | bit(0)) and ($d | bit(7))) as $missed | ($missed and ($d | bit(20))) as $left |
	.valid and .rip == .raw_rip and .load == ($d | bit(0)) and .store == ($d | bit(1)) and
	.l1_miss == ($d | bit(7) | only($memory)) and
	.miss_latency == ($d | bits(32; 47) | only($missed)) and
	.linear_address == (.raw_linear | only($memory and ($d | bit(17)))) and
	.physical_address == (.raw_physical | only(. != "0x0" and $memory and ($d | bit(18)))) and
	.data_source_code == (.raw_data2 | bits(0; 2) | only($left)) and
	(.data_source != null) == $left and .remote == (.raw_data2 | bit(4) | only($left)) and
	.tag_to_retire == (.raw_data | bits(16; 31)) and
	(.raw_data | bit(37)) as $branch | .target == (.raw_target | only($branch));
def fetch_is_right:
	.raw_ctl as $c |
	.valid and .linear_address == .raw_linear and .latency == ($c | bits(32; 47)) and
	.completed == ($c | bit(50)) and .l1_miss == ($c | bit(51)) and
	.physical_address == (.raw_physical | only(. != "0x0" and ($c | bit(52)))) and
	(.page_size != null) == ($c | bit(52));
'

rows=0
grep -v '^#' "$data/real-ibs-samples.tsv" >"$tmp/rows"
while read -r source kind cpu _ registers; do
	case $cpu in
	zen4*) set -- AuthenticAMD,25,17,0 0xbff ;;
	pre-zen) set -- AuthenticAMD,16,2,0 0x7 ;;
	*) set -- AuthenticAMD,23,49,0 0x3ff ;;
	esac
	echo "$kind $(echo "$registers" | tr -- '-\t' '0 ' | sed 's/[0-9a-f][0-9a-f]*/0x&/g')" |
		ibs_synth "$tmp/row.data" "$@"
	run kprobe-uarch ibs report -i "$tmp/row.data" --samples --json
	check_json "row $((rows += 1)), a $kind of $source, follows the validity rules" \
		"$rules .tables.${kind}[0] | ${kind}_is_right"
done <"$tmp/rows"
check "there were rows" test "$rows" -gt 0

# The counts are those of perf 6.1. It refuses the last file, whose count is not known.
while read -r file samples lost; do
	run kprobe-uarch ibs report -i "$data/perfdata/$file" --json
	check_json "$file has $samples samples, none of IBS" \
		"(.tables.summary[0] | .other_samples $samples and .lost == $lost and
		  .op_samples + .fetch_samples == 0 and (.truncated | not)) and
		 (.notes | any(test(\"perf record -e ibs_op// -R\"))) and $status == 0"
done <<END
perf.data.branch_stack_spec ==8 0
perf.data.group_desc-4.14 ==13 0
perf.data.lost_samples-4.4 ==191 2
perf.data.raw-3.4 ==441 0
perf.data.piped.header_features_aligned-6.12 ==9 0
sleep.compressed2.data >0 0
END
finish
