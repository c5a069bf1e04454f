/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_LEVELS_H
#define KPU_VIEW_LEVELS_H

#include "view/doc.h"

extern const struct view view_cache;
extern const struct view view_tlb;

#endif
