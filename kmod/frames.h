/* SPDX-License-Identifier: GPL-2.0 */
/* KPU_CMD_FRAMES and KPU_CMD_TRANSLATE. The caller has checked permission and the policy. */
#ifndef KPU_KMOD_FRAMES_H
#define KPU_KMOD_FRAMES_H

#include <net/genetlink.h>

int kpu_frames_start(struct netlink_callback *cb);
int kpu_frames_dump(struct sk_buff *skb, struct netlink_callback *cb);
int kpu_frames_done(struct netlink_callback *cb);
int kpu_translate_doit(struct genl_info *info);

#endif
