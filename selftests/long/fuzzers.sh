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
done
finish
