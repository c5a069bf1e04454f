/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_DIFFERENCE_H
#define KPU_VIEW_DIFFERENCE_H

#include "view/doc.h"

extern const struct view difference_view;

#endif
