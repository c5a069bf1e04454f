#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Sizes and latencies against what others have published. A busy sibling may take away the status
# "ok", but must never leave a wrong number with it.
. "$(dirname "$0")/../lib/tap.sh"

# check_ok NAME ROW CONDITION
check_ok() {
	if jq -e "$2 | .status == \"shared\"" <"$out" >/dev/null; then
		skip "$1" "no core that is free of its sibling thread"
	else
		check_json "$1" "$2 | .status == \"ok\" and $3"
	fi
}

row() {
	echo "first(.tables.$1[] | select(.$2 == \"$3\"))"
}

run kprobe-uarch rob --json
core=$(jq -r 'if .machine.emulated then "emulated" else .tables.structures[0].core end' <"$out")
case $core in
'Zen '[234] | Skylake | 'Ice Lake' | 'Golden Cove') ;;
*) skip_all "no AMD Zen 2 to 4, or Intel Skylake to Golden Cove" ;;
esac

# Intel's steps lie a few entries off the published sizes.
for name in rob store-queue; do
	check_ok "$name is near its published size" "$(row structures name $name)" \
		'(.entries / .published - 1 | fabs) < 0.05'
done

if [ "$core" = 'Zen 3' ]; then
	for size in rob=256 load-queue=116 store-queue=64 vec-regs=142; do
		check_ok "$size" "$(row structures name "${size%=*}")" ".entries == ${size#*=}"
	done
	run kprobe-uarch rob --filler 'mov [rsi], ecx; mov [rsi+64], ecx' --json
	check_ok "32 pairs of stores fit" "$(row structures name custom)" '.entries == 32'
	run kprobe-uarch rob sweep --to 100 --cached --json
	check_ok "the sweep's stores stop at the store queue" "$(row steps series Store)" \
		'.fillers >= 60 and .fillers <= 64'
else
	skip "sizes to the entry" "no Zen 3"
fi

run kprobe-uarch asm 'imul rax, rax' --json
check_ok "imul takes 3 cycles" "$(row measurements metric cycles)" '(.median - 3 | fabs) <= 0.05'
run kprobe-uarch asm 'imul r15, r15; add r15, rax' --json
check_ok "imul and add take 4, without a loop" "$(row measurements metric cycles)" \
	'(.median - 4 | fabs) <= 0.1'

finish
