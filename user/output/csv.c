// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "output/csv.h"
#include "output/escape.h"
#include "output/scalar.h"

static void write_text(FILE *out, const char *foreign)
{
	char *text __autofree = escape_controls(foreign);
	const char *first = text + strspn(text, " ");
	/* Spreadsheets in some locales split at semicolons. */
	bool quoted = strpbrk(text, ",;\"");

	if (quoted)
		putc_unlocked('"', out);
	/* An apostrophe keeps a spreadsheet from running the cell as a formula. */
	if (*first && strchr("=+-@", *first))
		putc_unlocked('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			putc_unlocked('"', out);
		putc_unlocked(*at, out);
	}
	if (quoted)
		putc_unlocked('"', out);
}

void csv_header(FILE *out, const struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (i)
			putc_unlocked(',', out);
		write_text(out, table->columns[i]);
	}
	putc_unlocked('\n', out);
}

void csv_row(FILE *out, const struct row *row)
{
	for (size_t i = 0; i < row->table->column_count; i++) {
		struct value value = row->values[i];

		if (i)
			putc_unlocked(',', out);
		if (value.type == VALUE_TEXT || value.type == VALUE_NAMES)
			write_text(out, value.text);
		else
			scalar_write(out, value);
	}
	putc_unlocked('\n', out);
}
