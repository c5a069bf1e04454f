/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded requests for the module, aimed at memory of every kind. */
#ifndef KPU_SELFTESTS_RANDOM_REQUEST_H
#define KPU_SELFTESTS_RANDOM_REQUEST_H

#include "side/module.h"

/* Maps the memory that the requests name. Returns 0 or -errno. */
int targets_map(void);
/* NULL, or what the module has done to that memory that it must not. */
const char *targets_damage(void);

/* Mostly valid, with each field now and then at or past its limits, missing or repeated. */
struct nl_msg *random_request(struct module *module, u64 *seed);
/* Changes a few bytes after the netlink header, so that it is still sent to our family. */
void mutate_request(struct nl_msg *request, u64 *seed);
/* A valid request that takes the command's longest path. */
struct nl_msg *plain_request(struct module *module, enum kpu_command command);

#endif
