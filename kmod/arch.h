/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What only the kernel side needs from an architecture:
 *   kpu_arch_line_size(), kpu_arch_flush_insns()
 *   kpu_arch_can_flush_tlb()
 *   kpu_arch_flush_tlb_page(), kpu_arch_flush_tlb_all()
 *	flush this CPU's TLB, with interrupts off, and return what that really covered
 *   kpu_arch_counter_index()	what kpu_shot_add_counter() takes for an active event, or -1
 *   kpu_arch_counters_stalled()	whether the PMU waits for an interrupt that is masked
 *   kpu_arch_user_begin(), kpu_arch_user_end()
 *	whatever user_access_begin() and user_access_end() leave undone
 */
#ifndef KPU_KMOD_ARCH_H
#define KPU_KMOD_ARCH_H

#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "kpu/counter.h"
#include "kpu/probe.h"

#ifndef CONFIG_PERF_EVENTS
#error "kprobe_uarch needs a kernel with CONFIG_PERF_EVENTS"
#endif

#if defined(CONFIG_X86_64)
#include "arch/x86.h"
#elif defined(CONFIG_ARM64)
#include "arch/arm64.h"
#elif defined(CONFIG_PPC_BOOK3S_64)
#include "arch/powerpc.h"
#endif

#endif
