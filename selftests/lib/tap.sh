# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# TAP for the shell tests. A test is POSIX sh that busybox can run:
#
#	#!/bin/sh
#	# SPDX-License-Identifier: GPL-2.0
#	# guests: x86_64-6.12 arm64-6.1		(optional; see Documentation/testing.md)
#	. "$(dirname "$0")/../lib/tap.sh"
#
#	run kprobe-uarch pages --json		# sets $status and fills the files $out and $err
#	check_status "pages succeeds" 0
#	check_json "it maps something" '.tables.mapping[0].bytes > 0'
#	check_equal "nothing on stderr" "" "$(cat "$err")"
#	run as_user kprobe-uarch pages --side kernel
#	check_error "the module needs privilege" 4 'sudo'
#	check "any command can be a case" test -d /proc
#	skip "cache misses" "no PMU"
#	finish
#
# $tmp is a directory of the test's own, which any user can write to; it is removed at the end.
# A test that ends without finish or skip_all has failed.

tap_cases=0
tap_failures=0
tap_cleanup=:
status=0

tmp=$(mktemp -d) || exit 1
chmod 1777 "$tmp"
out=$tmp/stdout
err=$tmp/stderr
trap 'eval "$tap_cleanup"; rm -rf "$tmp"' EXIT
trap 'exit 1' HUP INT TERM

echo "TAP version 13"

# at_exit CODE: runs CODE when the test ends, however it ends; the last one given runs first.
at_exit() {
	tap_cleanup="$1; $tap_cleanup"
}

# diag [TEXT]: prints TEXT, or else standard input, as a comment.
# shellcheck disable=SC2120
diag() {
	if [ $# -gt 0 ]; then printf '%s\n' "$*"; else cat; fi | awk '{ print "# " $0 }'
}

# pass NAME
pass() {
	tap_cases=$((tap_cases + 1))
	printf 'ok %d %s\n' "$tap_cases" "$1"
}

# fail NAME [WHY]: also shows the start of what the last run printed.
fail() {
	tap_cases=$((tap_cases + 1))
	tap_failures=$((tap_failures + 1))
	[ -z "${2-}" ] || diag "$2"
	[ ! -s "$out" ] || head -n 10 "$out" | cut -c 1-200 | sed 's/^/stdout: /' | diag
	[ ! -s "$err" ] || head -n 20 "$err" | cut -c 1-300 | sed 's/^/stderr: /' | diag
	printf 'not ok %d %s\n' "$tap_cases" "$1"
}

# skip NAME WHAT_IS_MISSING
skip() {
	pass "$1 # SKIP $2"
}

# skip_all WHAT_IS_MISSING: ends the test.
skip_all() {
	skip "$(basename "$0")" "$1"
	echo "1..$tap_cases"
	[ "$tap_failures" -eq 0 ] || exit 1
	exit 4
}

finish() {
	echo "1..$tap_cases"
	exit $((tap_failures > 0))
}

# run COMMAND...
run() {
	status=0
	"$@" >"$out" 2>"$err" || status=$?
}

# check NAME COMMAND...: passes if COMMAND succeeds; its output is shown if not.
check() {
	tap_name=$1
	shift
	if "$@" >"$tmp/check" 2>&1; then
		pass "$tap_name"
	else
		fail "$tap_name" "$(printf 'failed: %s\n' "$*" && head -n 40 "$tmp/check")"
	fi
}

# check_equal NAME EXPECTED ACTUAL
check_equal() {
	if [ "$2" = "$3" ]; then pass "$1"; else fail "$1" "expected '$2', got '$3'"; fi
}

# check_status NAME STATUS: of the last run.
check_status() {
	check_equal "$1" "exit status $2" "exit status $status"
}

# check_json NAME [JQ_OPTION...] FILTER: the last run printed JSON of which FILTER gives only true.
check_json() {
	tap_name=$1
	shift
	check_equal "$tap_name" true "$(jq -c "$@" <"$out" 2>&1 | uniq)"
}

# check_error NAME STATUS REGEX: the last run ended with STATUS and one matching line on stderr.
check_error() {
	if [ "$status" -eq "$2" ] && [ "$(wc -l <"$err")" -eq 1 ] && grep -Eq -e "$3" "$err"; then
		pass "$1"
	else
		fail "$1" "expected status $2 and one line that matches '$3', got status $status"
	fi
}

is_root() {
	[ "$(id -u)" -eq 0 ]
}

# Whether this is a throwaway guest, where a test may change any setting and unload the module.
in_guest() {
	[ -n "${KPU_GUEST-}" ]
}

module_loaded() {
	[ -d /sys/module/kprobe_uarch ]
}

# as_user PROGRAM [ARGUMENT...]: runs it without privilege.
as_user() {
	if is_root; then unprivileged "$@"; else "$@"; fi
}

# load_driver NAME [PARAMETER...]: loads selftests/drivers/NAME.c until the test ends.
load_driver() {
	in_guest || skip_all "the stand-in driver $1 is loaded only in a guest"
	tap_driver=$1
	shift
	if ! insmod "/modules/$tap_driver.ko" "$@"; then
		fail "load $tap_driver"
		finish
	fi
	at_exit "rmmod $tap_driver 2>/dev/null"
}
