#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# guests: x86_64-6.12+lockdown
#
# Under confidentiality lockdown, the module answers nobody.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/probes.sh"

need_module
grep -qs '\[confidentiality\]' /sys/kernel/security/lockdown ||
	skip_all "needs a kernel under confidentiality lockdown"

run kprobe-uarch pages --side kernel
check_error "root is refused" 4 'locked down'
run kprobe-uarch pages --size 64k --json
check_json "the user side still works" '[.tables.measurements[].side] | unique == ["user"]'
finish
