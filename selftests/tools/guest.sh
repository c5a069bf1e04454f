#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# tools/guest passes on exactly what it is given, and fails when the guest's kernel does.
. "$(dirname "$0")/../lib/tap.sh"

guest() {
	"$KPU_SOURCE/tools/guest" "$@"
}

# So that what the first use says of its downloads is not taken for the command's stderr.
run guest --build-only
[ "$status" -ne 4 ] || skip_all "$(cat "$err")"

# shellcheck disable=SC1003
set -- "it's" '"$HOME" `id` \' '' 'two
lines' '* &' --help "$(printf '\377\r')"
head -c 3000000 /dev/urandom >"$tmp/bytes"
{ printf '<%s>' "$@" && echo 65534 && cat "$tmp/bytes"; } >"$tmp/expected"
run guest --profile flat --user --file "$tmp/bytes" -- sh -c \
	'sleep 1000 & printf "<%s>" "$@"; id -u; cat bytes; printf "a\r\nb" >&2; exit 42' sh "$@"
check_status "the exit status is relayed, though a child lives on" 42
check "arguments, files and stdout arrive byte for byte" cmp "$tmp/expected" "$out"
printf 'a\r\nb' >"$tmp/expected"
check "so does stderr, and nothing else" cmp "$tmp/expected" "$err"

run guest --profile flat --helpers -- insmod /modules/warning.ko
check_status "a kernel warning fails a command that succeeded" 125
check "the warning is shown" grep -q 'WARNING:.*warning\.c' "$err"

run guest --profile flat -- reboot -f
check_status "a guest that dies early fails" 125

# Each write makes the kernel patch the scheduler, which the other CPU is running.
# shellcheck disable=SC2016
run guest --profile poison --profile nomodule -- sh -c 'while :; do echo | cat >/dev/null; done &
	for n in $(seq 150); do echo $((n % 2)) >/proc/sys/kernel/sched_schedstats || exit; done'
check_status "parallel CPUs survive a kernel that patches itself" 0

run guest --timeout 1 -- sleep 1000
check_error "a time-out" 124 'stopped after 1 s'

run guest --arch vax -- true
check_error "an unknown architecture" 2 "unknown architecture 'vax'"
run guest --kernel 2.6 -- true
check_error "an unknown kernel" 2 "no kernel '2.6'"
run guest --guest arm64-6.12+hash -- true
check_error "a profile of another architecture" 2 "no profile 'hash'"
run guest --timeout soon -- true
check_error "a time-out that is no number" 2 'positive number'
run guest --file "$tmp/absent" -- true
check_error "a missing file" 2 'no such file'
run guest
check_error "no command" 2 'no command'
finish
