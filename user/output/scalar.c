// SPDX-License-Identifier: GPL-2.0
#include "output/scalar.h"

/* printf() would take most of the time of a listing of millions of rows. */
static inline void write_digits(FILE *out, u64 number, unsigned int base)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[count++] = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	while (count)
		putc_unlocked(digits[--count], out);
}

static inline void write_word(FILE *out, const char *word)
{
	for (; *word; word++)
		putc_unlocked(*word, out);
}

void scalar_write(FILE *out, struct value value)
{
	switch (value.type) {
	case VALUE_BOOL:
		write_word(out, value.integer ? "true" : "false");
		break;
	case VALUE_INT:
		if (value.integer < 0)
			putc_unlocked('-', out);
		write_digits(out, value.integer < 0 ? -value.bits : value.bits, 10);
		break;
	case VALUE_REAL:
		fprintf(out, "%.15g", value.real);
		break;
	case VALUE_HEX:
		write_word(out, "0x");
		write_digits(out, value.bits, 16);
		break;
	default:
		break;
	}
}
