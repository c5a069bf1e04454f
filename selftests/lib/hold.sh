# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A stopped process with known memory. Needs at_exit.

# hold FILE COMMAND...: runs a hold_memory command, with its report in FILE, until it has stopped.
# Sets $pid. Fails if it could not set its memory up.
hold() {
	held=$1
	shift
	: >"$held"
	"$@" >"$held" &
	hold_job=$!
	while pid=$(held_start pid) && ! grep -qs '^State:.T' "/proc/${pid:-0}/status"; do
		grep -qs '^State:.[^Z]' "/proc/$hold_job/status" || return 1
		sleep 0.05
	done
	# The number may belong to another process once this one has been released.
	at_exit release
}

# release: ends the process.
release() {
	[ -n "$pid" ] || return 0
	kill -9 "$pid"
	wait "$hold_job" 2>/dev/null || :
	pid=
}

# held_start KIND: the address of its mapping of that kind.
held_start() {
	awk -v kind="$1" '$1 == kind { print $2; exit }' "$held"
}
