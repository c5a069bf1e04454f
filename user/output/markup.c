// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output/escape.h"
#include "output/markup.h"

/* U+FFFE and U+FFFF are valid UTF-8, but XML forbids them. */
static bool is_noncharacter(const char *text)
{
	return !strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3);
}

void markup_text(FILE *out, const char *text)
{
	char *safe __autofree = escape_controls(text);

	for (const char *next = safe; *next; next++) {
		if (strchr("<>&\"'", *next)) {
			fprintf(out, "&#%d;", *next);
		} else if (is_noncharacter(next)) {
			next += 2;
			fprintf(out, "\\xef\\xbf\\x%02x", (u8)*next);
		} else {
			fputc(*next, out);
		}
	}
}

void markup_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	markup_text(out, text);
	fprintf(out, "</%s>", tag);
}
