#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# Wrong usage gets one line with the remedy, and the right status.
. "$(dirname "$0")/../lib/tap.sh"

# refused REGEX ARGUMENT...
refused() {
	pattern=$1
	shift
	run kprobe-uarch "$@"
	check_error "refuses: $*" 2 "$pattern"
}

refused 'no command'
refused "did you mean 'pages'" page
refused 'did you mean --size' pages --sise 1
refused 'unknown option -Z' pages -Z
refused 'write --size SIZE' pages --size
refused 'takes no argument' pages --thp=yes
refused 'unexpected argument' pages 2M
refused 'such as 4096' pages --size 2Q
refused 'out of range' pages --size 0
refused 'out of range' pages --size 99999999999999999999
refused 'choose one kind' pages -H --thp
refused 'no huge pages of 3 MiB' pages --huge-size 3M
refused 'from 0 to 3' pages -p 4
refused 'does not exist; choose one of [0-9]' pages -C 8191
refused 'user, kernel, both' pages --side neither
refused 'choose one' pages --json --csv
refused 'add --csv' pages --table page
refused 'choose one of .*mapping' pages --size 4k --csv --table nothing
refused 'lower --repeat' pages -n 1000000
refused "did you mean 'cache-misses'" pages -e cache-mises
refused "did you mean 'instructions'" compare -e cycles,instrutions:u
refused 'empty' pages -e cycles,
refused 'give 1 to 1000000' compare --instructions 1000001
refused 'choose one of empty, loop' compare --probe loop,nothing
refused 'choose one of' flush --insn nothing
refused 'more than one pattern' events a b

run kprobe-uarch pages -e "$(printf 'a\033[2J\nb')"
check_error "foreign text in an error is inert" 2 'a\\x1b\[2J\\x0ab'

run kprobe-uarch pages --sise 1 --json
check_json "a failure has the envelope too" '.schema == 1 and .command == "pages" and
	.tables == {} and (.error | test("--size")) and (.machine.emulated | type) == "boolean"'

run kprobe-uarch PAGES --side USER -e Page-Faults --size 64K --json
check_json "names ignore letter case" '.tables.measurements[1].metric == "Page-Faults"'

run kprobe-uarch --version
check "--version" grep -Eq '^kprobe-uarch [0-9]+\.' "$out"

kprobe-uarch --help | awk -F '  ' '/^Examples/ { exit } /^  [a-z]/ { print $2 }' >"$tmp/commands"
check "--help lists the commands" grep -qx pages "$tmp/commands"
while read -r command; do
	# shellcheck disable=SC2086
	run kprobe-uarch $command --help
	check "$command --help fits, and has an example" awk 'length > 100 { wide = 1 }
		/^Examples:/ { examples = 1 } END { exit wide || !examples }' "$out"
done <"$tmp/commands"
finish
