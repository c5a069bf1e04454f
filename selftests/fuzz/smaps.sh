#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Real lines, because a fuzzer learns nothing from a failed sscanf().

set -e
head -n 60 /proc/self/smaps >"$1/smaps"
grep -E '^Node|spanned|start_pfn' /proc/zoneinfo >"$1/zoneinfo"
