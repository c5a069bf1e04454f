// SPDX-License-Identifier: GPL-2.0
/* The views of cache and tlb. */
#include "view/levels.h"

static char *show_cell(const struct row *row, const char *column, enum show show)
{
	return value_show(row_value(row, column), show);
}

/* Where a size is not exact: from the last size that hits to the first that misses. */
static void grid_range(struct grid *grid, const struct row *row, const char *low_column,
		       const char *high_column, enum show show)
{
	char *low __autofree = show_cell(row, low_column, show);
	char *high __autofree = show_cell(row, high_column, show);

	if (row_is(row, "status", "ok") || isnan(row_number(row, low_column)))
		grid_text(grid, "%s", "");
	else if (isnan(row_number(row, high_column)))
		grid_text(grid, "%s or more", low);
	else
		grid_text(grid, "%s to %s", low, high);
}

static void show_cache_levels(struct doc *doc, const struct table *levels)
{
	bool sided = row_find(levels, "side", "kernel");
	struct grid *grid = doc_grid(doc);

	grid_column(grid, "level", SHOW_TEXT);
	if (sided)
		grid_column(grid, "side", SHOW_TEXT);
	grid_column(grid, "size", SHOW_BYTES);
	grid_column(grid, "OS claims", SHOW_BYTES);
	grid_column(grid, "cycles", SHOW_NUMBER);
	grid_column(grid, "ns", SHOW_NUMBER);
	grid_column(grid, "status", SHOW_TEXT);
	grid_column(grid, "fades out", SHOW_TEXT);
	for_each_row(row, levels) {
		grid_value(grid, row_value(row, "name"));
		if (sided)
			grid_value(grid, row_value(row, "side"));
		grid_value(grid, row_value(row, "bytes"));
		grid_value(grid, row_value(row, "os_bytes"));
		grid_value(grid, row_value(row, "cycles"));
		grid_value(grid, row_value(row, "ns"));
		grid_value(grid, row_value(row, "status"));
		grid_range(grid, row, "low_bytes", "high_bytes", SHOW_BYTES);
	}
}

static void show_geometry(struct doc *doc, const struct row *row)
{
	char *os_ways __autofree = show_cell(row, "os_ways", SHOW_NUMBER);
	char *os_line __autofree = show_cell(row, "os_line_size", SHOW_NUMBER);

	if (row_number(row, "line_size") > 0)
		doc_sentence(
			doc,
			"The L1d has %.0f ways and lines of %.0f bytes (%s); the OS claims %s and %s.",
			row_number(row, "ways"), row_number(row, "line_size"),
			row_text(row, "status"), os_ways, os_line);
}

static void show_cache_method(struct doc *doc, const struct result *result)
{
	const struct row *mapping = row_first(result_find(result, "mapping"));
	bool pmu = row_find(result_find(result, "levels"), "method", "pmu");
	char *page __autofree = show_cell(mapping, "page_size", SHOW_BYTES);
	char *node __autofree = show_cell(mapping, "node", SHOW_NUMBER);

	if (mapping)
		doc_sentence(doc, "Pages of %s on node %s; TLB misses taken out; cycles from %s.",
			     page, node, pmu ? "the PMU" : "a calibrated chain");
}

static void chart_cache(struct doc *doc, const struct table *levels, const struct table *curve)
{
	struct chart *chart = doc_chart(doc, CHART_LINES, "Latency of a load, by working set");

	chart->x = (struct axis){ "working set", AXIS_BYTES, .logarithmic = true };
	chart->y = (struct axis){ "cycles", AXIS_NUMBER, .logarithmic = true };
	for_each_row(row, curve)
		chart_point(chart, row_text(row, "side"), row_number(row, "bytes"),
			    row_number(row, "cycles"));
	for_each_row(row, levels) {
		char *size __autofree = show_cell(row, "bytes", SHOW_BYTES);

		if (row_is(row, "side", row_text(levels->rows, "side")))
			chart_mark(chart, row_number(row, "bytes"), "%s %s%s",
				   row_text(row, "name"), row_is(row, "status", "ok") ? "" : "~",
				   size);
	}
}

static void show_cache(struct doc *doc, const struct result *result)
{
	const struct table *levels = result_find(result, "levels");

	doc_findings(doc, result);
	show_cache_levels(doc, levels);
	show_geometry(doc, row_first(result_find(result, "geometry")));
	chart_cache(doc, levels, result_find(result, "curve"));
	show_cache_method(doc, result);
	doc_machine(doc, result);
}

static void show_tlb_levels(struct doc *doc, const struct table *levels)
{
	static const struct doc_column columns[] = {
		{ "page_size", "pages", SHOW_BYTES },
		{ "name", "level", SHOW_TEXT },
		{ "entries", "entries", SHOW_NUMBER },
		{ "reach_bytes", "reach", SHOW_BYTES },
		{ "miss_cycles", "miss cycles", SHOW_NUMBER },
		{ "miss_ns", "miss ns", SHOW_NUMBER },
		{ "status", "status", SHOW_TEXT },
	};
	struct grid *grid = doc_grid(doc);

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		grid_column(grid, columns[i].heading, columns[i].show);
	grid_column(grid, "fades out", SHOW_TEXT);
	for_each_row(row, levels) {
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			grid_value(grid, row_value(row, columns[i].name));
		grid_range(grid, row, "low_entries", "high_entries", SHOW_NUMBER);
	}
}

static char *tlb_series_name(const struct row *row)
{
	char *page __autofree = show_cell(row, "page_size", SHOW_BYTES);
	char *stride __autofree = show_cell(row, "stride", SHOW_BYTES);

	if (row_number(row, "stride") < row_number(row, "page_size"))
		return xasprintf("%s pieces of %s pages", stride, page);
	return xasprintf("%s pages", page);
}

static void chart_tlb(struct doc *doc, const struct table *levels, const struct table *curve)
{
	struct chart *chart = doc_chart(doc, CHART_LINES,
					"Latency of a load that hits the L1d, by pages in use");
	double hit = row_number(row_first(curve), "packed_cycles");

	chart->x = (struct axis){ "pages in use", AXIS_BINARY, .logarithmic = true };
	chart->y = (struct axis){ "cycles", AXIS_NUMBER, .logarithmic = true };
	for_each_row(row, curve) {
		char *name __autofree = tlb_series_name(row);

		chart_point(chart, name, row_number(row, "pages"),
			    hit + row_number(row, "tlb_cycles"));
	}
	for_each_row(row, levels) {
		char *page __autofree = show_cell(row, "page_size", SHOW_BYTES);

		chart_mark(chart, row_number(row, "entries"), "%s %s%.0f x %s",
			   row_text(row, "name"), row_is(row, "status", "ok") ? "" : "~",
			   row_number(row, "entries"), page);
	}
}

static void show_tlb(struct doc *doc, const struct result *result)
{
	const struct table *levels = result_find(result, "levels");

	doc_findings(doc, result);
	show_tlb_levels(doc, levels);
	chart_tlb(doc, levels, result_find(result, "curve"));
	doc_machine(doc, result);
}

const struct view view_cache = { .show = show_cache, .csv_table = "levels" };
const struct view view_tlb = { .show = show_tlb, .csv_table = "levels" };
