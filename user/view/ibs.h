/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_IBS_H
#define KPU_VIEW_IBS_H

#include "view/doc.h"

extern const struct view ibs_view;

/* One row of the table "op" or "fetch". */
void ibs_show_sample(struct doc *doc, const struct row *row, bool first);

#endif
