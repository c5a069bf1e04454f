#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Writes seeds into the directory $1: every kind of record, in each format and for several CPUs.
set -e

records() {
	printf '%s\n' "compress $1" "kernel 0xffffffff81000000" "map 0x400000 0x1000 0 /app" "fork 1" \
		"op 0x61000 0x400010 0 3 0x6400160081 0x7000 0x5000" exec \
		"fetch 0x9f006e00001000 0x400010 0x5000 40" "lost 1" throttle round
}

records 0 | ibs_synth "$1/file" AuthenticAMD,25,1,0 0x3ff
records 81 | ibs_synth "$1/compressed" AuthenticAMD,21,96,0 0x7ff
records 0 | ibs_synth /dev/stdout AuthenticAMD,26,1,0 0x81bff | cat >"$1/pipe"
records 83 | ibs_synth /dev/stdout AuthenticAMD,16,1,0 0x7 | cat >"$1/compressed-pipe"
cp "$(dirname "$0")/../cli/ibs_recorded.data" "$1"
