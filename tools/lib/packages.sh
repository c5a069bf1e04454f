# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Debian's names of the libraries that the tool links with.
# After a change here, `tools/cache clean` gets the guests the new ones.

# library_packages ARCH
library_packages() {
	echo libc6-dev libpfm4-dev libnl-genl-3-dev libjansson-dev libsmartcols-dev libdw-dev \
		libelf-dev libzstd-dev
	[[ $1 != x86_64 ]] || echo libzydis-dev
}
