/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_ROB_H
#define KPU_VIEW_ROB_H

#include "view/doc.h"

extern const struct view rob_view;
extern const struct view rob_sweep_view;

#endif
