/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_PCM_H
#define KPU_VIEW_PCM_H

#include "view/doc.h"

extern const struct view pcm_view;

#endif
