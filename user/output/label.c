// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <wchar.h>

#include "output/escape.h"
#include "output/label.h"

#define ELLIPSIS "..."

static size_t character_bytes(const char *utf8)
{
	size_t bytes = 1;

	while ((utf8[bytes] & 0xc0) == 0x80)
		bytes++;
	return bytes;
}

/* At least one, so that a limit in columns is a limit in bytes too. */
static int character_columns(const char *utf8, size_t bytes)
{
	wchar_t wide;

	return mbtowc(&wide, utf8, bytes) > 0 && wcwidth(wide) == 2 ? 2 : 1;
}

/* Copies what fits, and says whether that was all. */
static bool take(struct label *label, const char *utf8, int columns)
{
	char *end = label->text;

	*label = (struct label){};
	while (*utf8) {
		size_t bytes = character_bytes(utf8);
		int width = character_columns(utf8, bytes);

		if (label->width + width > columns)
			return false;
		end = mempcpy(end, utf8, bytes);
		label->width += width;
		utf8 += bytes;
	}
	return true;
}

struct label label_fit(const char *text, int columns)
{
	char *safe __autofree = escape_controls(text ?: "");
	struct label label;

	columns = min(columns, LABEL_COLUMNS_MAX);
	if (!take(&label, safe, columns)) {
		take(&label, safe, columns - (int)strlen(ELLIPSIS));
		strcat(label.text, ELLIPSIS);
		label.width += strlen(ELLIPSIS);
	}
	return label;
}
