/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPU_VIEW_LISTING_H
#define KPU_VIEW_LISTING_H

#include "view/doc.h"

/* Shows the table "code", and says whether the result has one. */
bool doc_listing(struct doc *doc, const struct result *result);

#endif
