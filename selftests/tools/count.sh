#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# No way in which a test can go wrong is counted as a pass. The tests here are made up, and
# kselftest's real runner runs them.
. "$(dirname "$0")/../lib/tap.sh"

mkdir "$tmp/made-up"
cp -R ../kselftest ../run_kselftest.sh ../lib "$tmp"
echo made-up:test.sh >"$tmp/kselftest-list.txt"

# counted NAME TOTALS CODE [SECONDS]
counted() {
	printf '#!/bin/sh\n%s\n' "$3" >"$tmp/made-up/test.sh"
	chmod +x "$tmp/made-up/test.sh"
	"$tmp/run_kselftest.sh" --override-timeout "${4:-60}" 2>&1 | cat >"$tmp/log"
	check_totals "$1" "$2"
}

check_totals() {
	run awk -f "$KPU_SOURCE/selftests/count.awk" "$tmp/log"
	check_equal "$1" "$2" "$(tail -n 1 "$out"); $status"
}

TAP='. ../lib/tap.sh'
counted "passes and skips" "2 passed, 0 failed, 1 skipped; 0" \
	"$TAP; pass a; check b true; skip c 'no PMU'; finish"
sed -i '$d' "$tmp/log"
check_totals "a log that is cut short" "2 passed, 1 failed, 1 skipped; 1"
: >"$tmp/log"
check_totals "an empty log" "0 passed, 0 failed, 0 skipped; 1"

counted "a whole test skipped" "0 passed, 0 failed, 1 skipped; 0" "$TAP; skip_all 'no PMU'"
counted "a failure counts once" "1 passed, 1 failed, 0 skipped; 1" "$TAP; pass a; fail b; finish"
counted "a crash" "1 passed, 1 failed, 0 skipped; 1" 'echo 1..1; echo ok 1; kill -KILL $$'
counted "silence" "0 passed, 1 failed, 0 skipped; 1" true
counted "a skip without a reason" "0 passed, 1 failed, 0 skipped; 1" 'exit 4'
counted "an early end" "1 passed, 1 failed, 0 skipped; 1" "$TAP; pass a; exit 0"
counted "fewer cases than planned" "1 passed, 1 failed, 0 skipped; 1" 'echo 1..2; echo ok 1'
counted "a time-out" "0 passed, 1 failed, 0 skipped; 1" 'exec sleep 100' 1
counted "each check of tap.sh can fail" "0 passed, 8 failed, 0 skipped; 1" "$TAP
	run sh -c 'echo [true, false]; echo one >&2; echo two >&2; exit 3'
	check a false; check_equal b 1 2; check_status c 0; check_error d 3 one
	check_json e '.[]'; check_json f 'empty'; check_json g '.['
	run true; check_json h true; finish"
finish
