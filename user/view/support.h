/* SPDX-License-Identifier: GPL-2.0 */
/* The views of the commands that say what this machine supports. */
#ifndef KPU_VIEW_SUPPORT_H
#define KPU_VIEW_SUPPORT_H

#include "view/doc.h"

extern const struct view doctor_view;
extern const struct view events_view;

#endif
