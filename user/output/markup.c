// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output/escape.h"
#include "output/markup.h"
#include "util/base.h"

void markup_text(FILE *out, const char *text)
{
	char *safe __autofree = escape_controls(text);

	for (const char *next = safe; *next; next++) {
		if (strchr("<>&\"'", *next))
			fprintf(out, "&#%d;", *next);
		else
			fputc(*next, out);
	}
}

void markup_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	markup_text(out, text);
	fprintf(out, "</%s>", tag);
}
