/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_ROB_H
#define KPU_VIEW_ROB_H

#include "view/doc.h"

extern const struct view view_rob;
extern const struct view view_rob_sweep;

#endif
