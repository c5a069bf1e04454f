/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a command found: named tables of typed values, findings, notes and facts about the machine.
 * It holds exactly what the JSON holds, so a saved result can be shown again in any format.
 * Units are part of the column names, and sizes are bytes.
 */
#ifndef KPU_RESULT_RESULT_H
#define KPU_RESULT_RESULT_H

#include <math.h>

#include "util/base.h"

#define RESULT_SCHEMA 1

enum value_type {
	VALUE_NULL, /* unknown or invalid; never written as 0 */
	VALUE_BOOL,
	VALUE_INT,
	VALUE_REAL,
	VALUE_HEX, /* addresses, frame numbers and registers */
	VALUE_TEXT,
	VALUE_NAMES, /* comma-separated in .text; an array in JSON */
};

struct value {
	enum value_type type;
	union {
		s64 integer; /* VALUE_BOOL too */
		u64 bits;
		double real;
		const char *text;
	};
};

static inline struct value v_null(void)
{
	return (struct value){ .type = VALUE_NULL };
}

static inline struct value v_bool(bool truth)
{
	return (struct value){ .type = VALUE_BOOL, .integer = truth };
}

static inline struct value v_int(s64 integer)
{
	return (struct value){ .type = VALUE_INT, .integer = integer };
}

/* NaN and the infinities become null. */
static inline struct value v_real(double real)
{
	return (struct value){ .type = isfinite(real) ? VALUE_REAL : VALUE_NULL, .real = real };
}

static inline struct value v_hex(u64 bits)
{
	return (struct value){ .type = VALUE_HEX, .bits = bits };
}

/* NULL becomes null. A table keeps its own copy of the text. */
static inline struct value v_text(const char *text)
{
	return (struct value){ .type = text ? VALUE_TEXT : VALUE_NULL, .text = text };
}

static inline struct value v_names(const char *names)
{
	return (struct value){ .type = names ? VALUE_NAMES : VALUE_NULL, .text = names };
}

static inline struct value v_if(bool valid, struct value value)
{
	return valid ? value : v_null();
}

struct table;

struct row {
	const struct table *table;
	const struct value *values; /* one for each column */
};

/* Where the rows of a streamed table go, as they are added. */
struct row_sink {
	int (*write)(struct row_sink *sink, const struct row *row);
	int (*flush)(struct row_sink *sink);
};

struct table {
	char *name;
	char **columns;
	size_t column_count;
	struct row *rows; /* the rows that were kept */
	size_t row_count;
	size_t streamed_count; /* the rows that went to the sink */
	struct row_sink *sink;
	bool keep_rows;
};

struct fact {
	char *name;
	struct value value;
};

struct result {
	char *command;
	char *subcommand; /* or NULL */
	char **argv;
	size_t argc;
	struct fact *machine;
	size_t machine_count;
	char **findings; /* the answer, in sentences */
	size_t finding_count;
	char **notes; /* what was missing or is doubtful, and what to do about it */
	size_t note_count;
	struct table **tables;
	size_t table_count;
	struct row_sink *sink;
};

/* A result starts zeroed. */
void result_release(struct result *result);
void result_finding(struct result *result, const char *format, ...) __printf(2, 3);
/* A note that is there already is not added again. */
void result_note(struct result *result, const char *format, ...) __printf(2, 3);
/* Puts @note in the place of @old, or adds it if that is NULL or not there. */
void result_revise_note(struct result *result, const char *old, const char *note);

void result_set_machine(struct result *result, const char *name, struct value value);
struct value result_machine(const struct result *result, const char *name);

/* The table of that name, which is added with the NULL-terminated @columns if it is new. */
struct table *result_table(struct result *result, const char *name, const char *const *columns);
/* NULL if there is none; for_each_row() and row_find() take that as an empty table. */
const struct table *result_find(const struct result *result, const char *name);

/* From now on rows are written as they are added, and are kept only if @keep_rows is set. */
void result_stream(struct result *result, struct table *table, bool keep_rows);
/* Pushes out the rows so far, for a command that is about to wait. */
int result_flush(struct result *result);

/* Adds a row of one value for each column. Only a streamed table can fail. */
int table_append(struct table *table, const struct value *values, size_t count);

#define table_add(table, ...)                                                \
	({                                                                   \
		const struct value table_values[] = { __VA_ARGS__ };         \
		table_append(table, table_values, ARRAY_SIZE(table_values)); \
	})

#define for_each_row(each, table)                                     \
	for (const struct row *each = (table) ? (table)->rows : NULL; \
	     each && each < (table)->rows + (table)->row_count; each++)

/*
 * Readers. A result may come from a file that someone edited, so a NULL row, a missing column
 * and a value of another type all read as null: NAN, "" or false.
 */
struct value row_value(const struct row *row, const char *column);
double value_number(struct value value);
double row_number(const struct row *row, const char *column);
const char *row_text(const struct row *row, const char *column);
bool row_true(const struct row *row, const char *column);
bool row_is(const struct row *row, const char *column, const char *text);

/* The first row that has all the given pairs of column and text: row_find(t, "side", "user"). */
const struct row *row_find_pairs(const struct table *table, const char *const *pairs);
#define row_find(table, ...) row_find_pairs(table, (const char *const[]){ __VA_ARGS__, NULL })
const struct row *row_first(const struct table *table);

#endif
