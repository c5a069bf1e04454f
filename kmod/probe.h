/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_PROBE_H
#define KPU_KMOD_PROBE_H

#include <net/genetlink.h>

int kpu_probe_doit(struct genl_info *info);

#endif
