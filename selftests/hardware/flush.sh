#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A flushed line really leaves the caches.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/probes.sh"

run kprobe-uarch flush --json
check_status "flush runs" 0
[ "$(jq .machine.emulated "$out")" != true ] || skip_all "an emulator has no caches"

check_json "a flushed line reloads at least three times slower than a cached one" \
	'.tables.flushes[] | select(.insn | test("clflush|civac|dcbf")) | .slowdown >= 3 and .evicted'
finish
