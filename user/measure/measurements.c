// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "measure/measurements.h"
#include "result/stats.h"
#include "util/words.h"

static const char *const columns[] = {
	"probe",  "side",      "pass",	     "metric",	    "status", "method", "samples",
	"total",  "min",       "median",     "p99",	    "max",    "mean",	"baseline",
	"spread", "disturbed", "median_low", "median_high", "reason", NULL,
};

static double *copy_values(const double *values, size_t count)
{
	double *copy = xcalloc(count, sizeof(*copy));

	for (size_t i = 0; i < count; i++)
		copy[i] = values[i];
	return copy;
}

/* The least that an interrupt adds; a cache miss or a timer's step must not pass for one. */
static double smallest_disturbance(const char *metric)
{
	if (!strcmp(metric, "ns") || strcasestr(metric, "clock"))
		return 1000;
	return strcasestr(metric, "cycles") ? 2000 : 0;
}

static size_t count_disturbed(const double *sorted, const struct stats *stats, const char *metric)
{
	/* Tukey's fence for far outliers. */
	double fence = stats->q3 + 3 * (stats->q3 - stats->q1) + smallest_disturbance(metric);
	size_t calm = stats->count;

	while (calm && sorted[calm - 1] > fence)
		calm--;
	return stats->count - calm;
}

size_t readings_disturbed(const struct readings *readings, const char *metric)
{
	double *sorted __autofree = copy_values(readings->values, readings->count);
	struct stats stats = stats_of(sorted, readings->count);

	return count_disturbed(sorted, &stats, metric);
}

double readings_typical(const struct readings *readings, size_t first, size_t end)
{
	double *part __autofree = copy_values(readings->values + first, end - first);

	return stats_midmean(part, end - first);
}

static double above(double gross, double baseline)
{
	return gross < baseline ? 0 : gross - baseline;
}

void measurements_add(struct result *result, const struct measurement *what,
		      const struct readings *readings)
{
	double *sorted __autofree = copy_values(readings->values, readings->count);
	struct stats gross = stats_of(sorted, readings->count);
	struct interval median = stats_median_interval(sorted, gross.count);
	double zero = readings->baseline, total = above(gross.total, zero * gross.count);
	double disturbed = count_disturbed(sorted, &gross, what->metric);

	table_add(result_table(result, "measurements", columns), v_text(what->probe),
		  v_text(what->side), v_text(what->pass), v_text(what->metric),
		  v_text(what->status ?: "ok"), v_text(what->method), v_int(gross.count),
		  v_rounded(total), v_rounded(above(gross.min, zero)),
		  v_rounded(above(gross.median, zero)), v_rounded(above(gross.p99, zero)),
		  v_rounded(above(gross.max, zero)), v_real(round(total / gross.count * 1e9) / 1e9),
		  v_rounded(zero), v_rounded(gross.q3 - gross.q1),
		  v_real(round(disturbed / gross.count * 1e9) / 1e9),
		  v_rounded(above(median.low, zero)), v_rounded(above(median.high, zero)),
		  v_null());
}

/* Events that are missing for one reason share one note. NULL if none is. */
static char *missing_note(const struct table *table, const char *reason)
{
	char *names __autofree = NULL;

	for_each_row(row, table) {
		const char *metric = row_text(row, "metric");

		if (row == row_find(table, "metric", metric, "reason", reason))
			words_append(&names, ", ", "%s",
				     strcmp(metric, "ns") ? metric : "some timings");
	}
	return names ? xasprintf("no figure for %s: %s", names, reason) : NULL;
}

void measurements_add_missing(struct result *result, const struct measurement *what,
			      const char *status, const char *reason)
{
	struct value values[ARRAY_SIZE(columns) - 1] = {
		v_text(what->probe), v_text(what->side), v_text(what->pass), v_text(what->metric),
		v_text(status),	     v_null(),		 v_int(0),
	};
	struct table *table = result_table(result, "measurements", columns);
	bool noted = row_find(table, "metric", what->metric, "reason", reason);
	char *before __autofree = noted ? NULL : missing_note(table, reason);

	values[ARRAY_SIZE(values) - 1] = v_text(reason);
	table_append(table, values, ARRAY_SIZE(values));
	if (!noted) {
		char *after __autofree = missing_note(table, reason);

		result_revise_note(result, before, after);
	}
}

void measurements_add_failure(struct result *result, const struct measurement *what,
			      const struct event *event, int err, int cpu)
{
	if (err == -EAGAIN)
		measurements_add_missing(
			result, what, "multiplexed",
			"the counter ran only part of the time; stop other profilers");
	else
		measurements_add_missing(result, what,
					 err == -EBUSY ? "not-counted" : "unsupported",
					 event_problem(event, err, cpu));
}
