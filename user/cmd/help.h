/* SPDX-License-Identifier: GPL-2.0 */
/* These fail only if stdout cannot be written. */
#ifndef KPU_CMD_HELP_H
#define KPU_CMD_HELP_H

#include "cmd/command.h"

int help_overview(void);
int help_command(const struct command *command, const struct cli_option *options);
int help_version(void);

#endif
