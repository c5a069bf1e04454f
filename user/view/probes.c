// SPDX-License-Identifier: GPL-2.0
#include "util/words.h"
#include "view/probes.h"

struct chart *doc_histogram(struct doc *doc, const struct result *result, const char *probe)
{
	const struct table *histogram = result_find(result, "histogram");
	char *title __autofree = xasprintf("%s, up to the 99th percentile", probe);
	struct chart *chart = doc_chart(doc, CHART_HISTOGRAM, title);

	chart->x.label = "time (ns)";
	chart->y.label = "samples";
	for_each_row(row, histogram)
		if (row_is(row, "probe", probe))
			chart_span(chart, row_text(row, "side"), row_number(row, "from_ns"),
				   row_number(row, "to_ns"), row_number(row, "samples"));
	return chart;
}

bool row_is_first_with(const struct row *row, const char *column)
{
	return row_find(row->table, column, row_text(row, column)) == row;
}

void doc_all_histograms(struct doc *doc, const struct result *result)
{
	const struct table *histogram = result_find(result, "histogram");

	for_each_row(row, histogram)
		if (row_is_first_with(row, "probe"))
			doc_histogram(doc, result, row_text(row, "probe"))->plot_only = true;
}

void doc_conditions(struct doc *doc, const struct result *result)
{
	const struct row *sections = row_first(result_find(result, "interrupts_off"));

	doc_machine(doc, result);
	if (sections)
		doc_sentence(doc, "Interrupts were off for at most %s us at a time.",
			     words_number(row_number(sections, "longest_ns") / 1000).text);
}
