// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "result/part.h"

static void copy_table(struct result *to, const char *name, const struct table *from)
{
	const char **columns __autofree = xcalloc(from->column_count + 1, sizeof(*columns));
	struct table *copy;

	for (size_t i = 0; i < from->column_count; i++)
		columns[i] = from->columns[i];
	copy = result_table(to, name, columns);
	for_each_row(row, from)
		table_append(copy, row->values, from->column_count);
}

void part_insert(struct result *whole, const char *name, const struct result *part)
{
	static const char *const columns[] = { "part", "finding", NULL };
	struct table *findings = result_table(whole, "findings", columns);

	for (size_t i = 0; i < part->table_count; i++) {
		char *table __autofree = xasprintf("%s_%s", name, part->tables[i]->name);

		copy_table(whole, table, part->tables[i]);
	}
	for (size_t i = 0; i < part->finding_count; i++) {
		table_add(findings, v_text(name), v_text(part->findings[i]));
		result_finding(whole, "%s", part->findings[i]);
	}
	for (size_t i = 0; i < part->note_count; i++)
		result_note(whole, "%s", part->notes[i]);
}

void part_extract(struct result *part, const char *name, const struct result *whole)
{
	const struct table *findings = result_find(whole, "findings");
	size_t length = strlen(name);

	part->command = xstrdup(name);
	for (size_t i = 0; i < whole->argc; i++)
		*array_push(part->argv, part->argc) = xstrdup(whole->argv[i]);
	for (size_t i = 0; i < whole->machine_count; i++)
		result_set_machine(part, whole->machine[i].name, whole->machine[i].value);
	result_set_machine(part, "cpu",
			   row_value(row_find(result_find(whole, "parts"), "name", name), "cpu"));
	for (size_t i = 0; i < whole->table_count; i++) {
		const struct table *table = whole->tables[i];

		if (!strncmp(table->name, name, length) && table->name[length] == '_')
			copy_table(part, table->name + length + 1, table);
	}
	for_each_row(row, findings)
		if (row_is(row, "part", name))
			result_finding(part, "%s", row_text(row, "finding"));
}

const struct table *part_find(const struct result *result, const char *name, const char *table)
{
	char *prefixed __autofree = xasprintf("%s_%s", name, table);

	if (!strcmp(result->command, "survey"))
		return result_find(result, prefixed);
	return strcmp(result->command, name) ? NULL : result_find(result, table);
}
