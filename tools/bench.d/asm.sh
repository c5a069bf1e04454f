#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The speed of `asm`, and how close it comes to a known latency.

. "$(dirname "$0")/../lib/bench.sh"

RUNS=20

[[ $(uname -m) == x86_64 ]] || skip_part "the known latency is that of x86-64's imul"

target "asm 'imul rax, rax'" "$(seconds 9 kprobe-uarch asm 'imul rax, rax')" s '<' 0.2

for ((run = 0; run < RUNS; run++)); do
	kprobe-uarch asm 'imul rax, rax' --json 2>/dev/null |
		jq -c '.tables.measurements[] | select(.metric == "cycles") |
			{ median, ok: (.status == "ok"), right: ((.median - 3 | fabs) <= 0.05) }'
done >"$scratch/runs"

count() {
	jq -s "map(select($1)) | length" "$scratch/runs"
}

figure "asm: imul" "$(jq .median "$scratch/runs" | median)" cycles \
	"$(jq -rs 'map(.median) | "from \(min) to \(max)"' "$scratch/runs")"
target "asm, runs of $RUNS with imul at 3.00 +- 0.05" "$(count .right)" runs '>=' $((RUNS - 1))
target "asm, wrong values with status ok" "$(count '.ok and (.right | not)')" runs '==' 0
finish
