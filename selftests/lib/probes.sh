# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2154
#
# For the tests of the commands that run probes. Comes after tap.sh.

# check_rows NAME [JQ_OPTION...] FILTER: check_json, where rows(CONDITION) gives the measurements
# that meet it and is an error if there is none.
check_rows() {
	rows_name=$1
	shift
	# Rotate the filter, which is last, to the front.
	for _ in $(seq 2 $#); do
		set -- "$@" "$1"
		shift
	done
	rows_filter=$1
	shift
	check_json "$rows_name" "$@" 'def rows(condition):
		[.tables.measurements[] | select(condition)] |
		if length == 0 then error("no such row") else .[] end; '"$rows_filter"
}

# set_for_now FILE VALUE: puts the old value back when the test ends.
set_for_now() {
	at_exit "echo '$(sed 's/.*\[\(.*\)\].*/\1/' "$1")' >'$1'"
	echo "$2" >"$1"
}

# pretend FILE DIRECTORY CONTENTS: covers DIRECTORY with a tree that holds only FILE.
pretend() {
	mount -t tmpfs pretend "$2"
	at_exit "umount $2"
	mkdir -p "${1%/*}"
	printf '%b' "$3" >"$1"
}

# In bytes; empty where the kernel has no hugetlb.
huge_page_size() {
	awk '/^Hugepagesize:/ { printf "%d", $2 * 1024 }' /proc/meminfo
}

base_page_size() {
	awk '/^KernelPageSize:/ { print $2 * 1024; exit }' /proc/self/smaps
}

huge_page_settings() {
	cat /sys/kernel/mm/hugepages/*/nr_hugepages /sys/kernel/mm/hugepages/*/nr_overcommit_hugepages
}

has_thp() {
	grep -Eqs '\[(always|madvise)\]' /sys/kernel/mm/transparent_hugepage/enabled
}

need_module() {
	is_root && module_loaded && return
	in_guest && fail "the module is loaded" && finish
	skip_all "needs root and the module"
}
