# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

# build_page_types KERNEL_SOURCE OUTPUT: the kernel's own tool, which inspect is compared with.
build_page_types() {
	cc -O2 -w -pthread -D_GNU_SOURCE -I"$1/tools/lib" -I"$1/tools/lib/api" -I"$1/tools/include" \
		-o "$2" "$1/tools/mm/page-types.c" "$1/tools/lib/api/fs/fs.c" "$1/tools/lib/api/debug.c" \
		"$1/tools/lib/str_error_r.c" "$1/tools/lib/string.c" "$1/tools/lib/ctype.c"
}
