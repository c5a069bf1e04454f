/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_DOCTOR_H
#define KPU_VIEW_DOCTOR_H

#include "view/doc.h"

extern const struct view doctor_view;

#endif
