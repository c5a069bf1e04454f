#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# inspect --file, on a sparse file whose cached pages are known because they were just written.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/inspect.sh"

# Shared memory is neither read ahead nor dropped, and its blocks count its pages.
directory=$(mktemp -d /dev/shm/inspect.XXXXXX) || skip_all "no /dev/shm"
at_exit 'rm -rf "$directory"'
chmod 755 "$directory"
file=$directory/data
for first in 0 100 20000; do
	dd if=/dev/zero of="$file" bs="$page" seek=$first count=3 2>/dev/null
done
chmod 644 "$file"
cached=$(($(stat -c %b "$file") * 512))

run kprobe-uarch inspect --file "$file" --frames --json
check_json "it finds the cached pages" --argjson cached "$cached" '.tables |
	.summary[0].resident_bytes == $cached and ([.frames[].bytes] | add) == $cached'
check_json "at their offsets" --arg offset "$(printf '0x%x' $((20000 * page)))" --argjson small $((cached == 9 * page)) \
	'$small == 0 or any(.tables.frames[]; .offset == $offset)'
check_equal "and brings no more in" "$cached" $(($(stat -c %b "$file") * 512))

: >"$directory/empty"
run kprobe-uarch inspect --file "$directory/empty" --json
check_json "an empty file" '.tables.summary[0].resident_bytes == 0'

odd=$directory/$(printf '=a\033[2J<b>')
echo text >"$odd"
run kprobe-uarch inspect --file "$odd" --plot "$tmp/map.svg"
check_status "a name with control characters" 0
check_equal "stays text" 0 "$(cat "$out" "$tmp/map.svg" | grep -c -e "$(printf '\033')" -e '<b>.*</text>')"

if is_root; then
	run as_user kprobe-uarch inspect --file "$file"
	check_error "the cache of another user's file is hidden" 4 sudo
fi
finish
