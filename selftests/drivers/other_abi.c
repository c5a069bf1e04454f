// SPDX-License-Identifier: GPL-2.0
/* Stands in for a module from a release with another ABI. */
#include <linux/module.h>
#include <net/genetlink.h>

#include "uapi/kprobe_uarch.h"

static struct genl_family family;

static int answer(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header = reply ? genlmsg_put_reply(reply, info, &family, 0, KPU_CMD_INFO) : NULL;

	if (!header || nla_put_u32(reply, KPU_A_ABI, KPU_ABI_VERSION + 1) ||
	    nla_put_u32(reply, KPU_A_FEATURES, 0) || nla_put_u32(reply, KPU_A_FLUSH_INSNS, 0)) {
		nlmsg_free(reply);
		return -ENOMEM;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static const struct genl_small_ops ops[] = { { .cmd = KPU_CMD_INFO, .doit = answer } };

static struct genl_family family = {
	.name = KPU_FAMILY_NAME,
	.module = THIS_MODULE,
	.small_ops = ops,
	.n_small_ops = ARRAY_SIZE(ops),
};

static int __init other_abi_init(void)
{
	return genl_register_family(&family);
}

static void __exit other_abi_exit(void)
{
	genl_unregister_family(&family);
}

module_init(other_abi_init);
module_exit(other_abi_exit);
MODULE_DESCRIPTION("A kprobe_uarch family of another ABI, for tests");
MODULE_LICENSE("GPL");
