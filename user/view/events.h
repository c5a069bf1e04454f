/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_EVENTS_H
#define KPU_VIEW_EVENTS_H

#include "view/doc.h"

extern const struct view events_view;

#endif
