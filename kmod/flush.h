/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_KMOD_FLUSH_H
#define KPU_KMOD_FLUSH_H

#include <net/genetlink.h>

#include "uapi/kprobe_uarch.h"

int kpu_flush_doit(struct genl_info *info);

/* 0, or -EOPNOTSUPP where this machine cannot do it. */
int kpu_flush_check_insn(enum kpu_flush_insn insn, struct netlink_ext_ack *extack);
int kpu_flush_check_tlb(struct netlink_ext_ack *extack);

#endif
