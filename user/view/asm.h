/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_ASM_H
#define KPU_VIEW_ASM_H

#include "view/doc.h"

extern const struct view asm_view;

#endif
