/* SPDX-License-Identifier: GPL-2.0 */
/* SIGINT, SIGTERM and SIGHUP only set a flag, so that every command ends through its clean-up. */
#ifndef KPU_SYS_INTERRUPT_H
#define KPU_SYS_INTERRUPT_H

/* Blocking calls then give EINTR, and a closed pipe gives EPIPE. */
void interrupt_catch(void);
/* The signal that arrived, or 0. */
int interrupted(void);
/* For long loops: 0, or -1 from fail() once a signal has arrived. */
int interrupt_check(void);
/* In a new child: gives the signals back the dispositions that we started with. */
void interrupt_restore(void);
/* If a signal or a closed pipe was why the command failed, dies of it, as the shell expects. */
void interrupt_reraise(void);

#endif
