// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "output/escape.h"

/* The length of the UTF-8 character at @text, or 0 if the bytes there are not one. */
static size_t decode(const u8 *text, u32 *code)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	*code = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(u32 code)
{
	bool steers_lines = (code >= 0x2028 && code <= 0x202e) ||
			    (code >= 0x2066 && code <= 0x2069);
	bool outside_xml = code == 0xfffe || code == 0xffff;

	return code < 0x20 || (code >= 0x7f && code < 0xa0) || steers_lines || outside_xml;
}

static char *escape(const char *text, bool controls)
{
	char *escaped = xreallocarray(NULL, strlen(text) + 1, 4), *out = escaped;

	while (*text) {
		u32 code;
		size_t length = decode((const u8 *)text, &code);

		if (!length || (controls && is_control(code))) {
			out += sprintf(out, "\\x%02x", (u8)*text++);
		} else {
			out = mempcpy(out, text, length);
			text += length;
		}
	}
	*out = '\0';
	return escaped;
}

char *escape_controls(const char *text)
{
	return escape(text, true);
}

char *escape_invalid(const char *text)
{
	return escape(text, false);
}
