// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <string.h>

#include "result/result.h"

static bool has_text(struct value value)
{
	return value.type == VALUE_TEXT || value.type == VALUE_NAMES;
}

static struct value value_copy(struct value value)
{
	if (has_text(value))
		value.text = xstrdup(value.text);
	return value;
}

static void value_release(struct value value)
{
	if (has_text(value))
		free((char *)value.text);
}

static void free_strings(char **strings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(strings[i]);
	free(strings);
}

static void table_free(struct table *table)
{
	for (size_t row = 0; row < table->row_count; row++) {
		for (size_t i = 0; i < table->column_count; i++)
			value_release(table->rows[row].values[i]);
		free((struct value *)table->rows[row].values);
	}
	free(table->rows);
	free_strings(table->columns, table->column_count);
	free(table->name);
	free(table);
}

void result_release(struct result *result)
{
	for (size_t i = 0; i < result->table_count; i++)
		table_free(result->tables[i]);
	free(result->tables);
	for (size_t i = 0; i < result->machine_count; i++) {
		free(result->machine[i].name);
		value_release(result->machine[i].value);
	}
	free(result->machine);
	free_strings(result->findings, result->finding_count);
	free_strings(result->notes, result->note_count);
	free_strings(result->argv, result->argc);
	free(result->command);
	free(result->subcommand);
	*result = (struct result){};
}

void result_finding(struct result *result, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*array_push(result->findings, result->finding_count) = xvasprintf(format, args);
	va_end(args);
}

void result_revise_note(struct result *result, const char *old, const char *note)
{
	char **place = NULL;

	for (size_t i = 0; old && !place && i < result->note_count; i++)
		if (!strcmp(result->notes[i], old))
			place = &result->notes[i];
	if (!place)
		place = array_push(result->notes, result->note_count);
	free(*place);
	*place = xstrdup(note);
}

void result_note(struct result *result, const char *format, ...)
{
	char *note __autofree = NULL;
	va_list args;

	va_start(args, format);
	note = xvasprintf(format, args);
	va_end(args);
	result_revise_note(result, note, note);
}

static struct fact *find_fact(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->machine_count; i++)
		if (!strcmp(result->machine[i].name, name))
			return &result->machine[i];
	return NULL;
}

void result_set_machine(struct result *result, const char *name, struct value value)
{
	struct fact *fact = find_fact(result, name);

	if (!fact) {
		fact = array_push(result->machine, result->machine_count);
		fact->name = xstrdup(name);
	}
	value = value_copy(value);
	value_release(fact->value);
	fact->value = value;
}

struct value result_machine(const struct result *result, const char *name)
{
	const struct fact *fact = find_fact(result, name);

	return fact ? fact->value : v_null();
}

const struct table *result_find(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->table_count; i++)
		if (!strcmp(result->tables[i]->name, name))
			return result->tables[i];
	return NULL;
}

struct table *result_table(struct result *result, const char *name, const char *const *columns)
{
	struct table *table = (struct table *)result_find(result, name);

	if (table)
		return table;
	table = xcalloc(1, sizeof(*table));
	table->name = xstrdup(name);
	table->keep_rows = true;
	for (; *columns; columns++)
		*array_push(table->columns, table->column_count) = xstrdup(*columns);
	*array_push(result->tables, result->table_count) = table;
	return table;
}

void result_stream(struct result *result, struct table *table, bool keep_rows)
{
	table->sink = result->sink;
	table->keep_rows = keep_rows || !table->sink;
}

int result_flush(struct result *result)
{
	return result->sink ? result->sink->flush(result->sink) : 0;
}

int table_append(struct table *table, const struct value *values, size_t count)
{
	int err = 0;

	assert(count == table->column_count);
	if (table->keep_rows) {
		struct value *copies = xcalloc(count, sizeof(*copies));

		for (size_t i = 0; i < count; i++)
			copies[i] = value_copy(values[i]);
		*array_push(table->rows, table->row_count) = (struct row){ table, copies };
	}
	if (table->sink) {
		err = table->sink->write(table->sink, &(struct row){ table, values });
		table->streamed_count++;
	}
	return err;
}

struct value row_value(const struct row *row, const char *column)
{
	for (size_t i = 0; row && i < row->table->column_count; i++)
		if (!strcmp(row->table->columns[i], column))
			return row->values[i];
	return v_null();
}

double value_number(struct value value)
{
	switch (value.type) {
	case VALUE_INT:
		return value.integer;
	case VALUE_REAL:
		return value.real;
	case VALUE_HEX:
		return value.bits;
	default:
		return NAN;
	}
}

double row_number(const struct row *row, const char *column)
{
	return value_number(row_value(row, column));
}

const char *row_text(const struct row *row, const char *column)
{
	struct value value = row_value(row, column);

	return has_text(value) ? value.text : "";
}

bool row_true(const struct row *row, const char *column)
{
	struct value value = row_value(row, column);

	return value.type == VALUE_BOOL && value.integer;
}

bool row_is(const struct row *row, const char *column, const char *text)
{
	return !strcmp(row_text(row, column), text);
}

const struct row *row_find_pairs(const struct table *table, const char *const *pairs)
{
	for_each_row(row, table) {
		const char *const *pair = pairs;

		while (pair[0] && row_is(row, pair[0], pair[1]))
			pair += 2;
		if (!pair[0])
			return row;
	}
	return NULL;
}

const struct row *row_first(const struct table *table)
{
	return table && table->row_count ? table->rows : NULL;
}
