// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

static int __init warning_init(void)
{
	WARN_ON(1);
	return 0;
}
module_init(warning_init);

MODULE_DESCRIPTION("Raises a kernel warning, to show that tools/guest notices");
MODULE_LICENSE("GPL");
