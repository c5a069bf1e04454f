#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each libFuzzer target, for ten minutes.
. "$(dirname "$0")/../lib/tap.sh"

run "$KPU_SOURCE/tools/fuzz" --seconds "${KPU_FUZZ_SECONDS:-600}"
diag <"$out"
for source in "$KPU_SOURCE"/selftests/fuzz/*.c; do
	name=$(basename "$source" .c)
	check "$name" grep -Eq "^$name: clean after [1-9]" "$out"
	# A fuzzer that is turned away at the first line keeps a dozen inputs or so.
	check "$name gets into its parser" \
		test "$(sed -n "s/^$name: .* of which \([0-9]*\) .*/\1/p" "$out")" -ge 50
done
finish
