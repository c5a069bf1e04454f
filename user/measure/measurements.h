/* SPDX-License-Identifier: GPL-2.0 */
/* The table `measurements`: a row for each probe, side and metric. */
#ifndef KPU_MEASURE_MEASUREMENTS_H
#define KPU_MEASURE_MEASUREMENTS_H

#include "result/result.h"
#include "sys/event.h"

/* Gross samples, in the order in which they were taken. */
struct readings {
	double *values;
	size_t count;
	double baseline; /* what an empty bracket reads */
};

struct measurement {
	const char *probe;
	const char *side;
	const char *pass;
	const char *metric; /* "ns", "cycles", or an event as it was named */
	const char *method;
	const char *status; /* for numbers that come with a doubt; NULL means ok */
};

/* A row with the statistics of @readings, net of their baseline and not below 0. */
void measurements_add(struct result *result, const struct measurement *what,
		      const struct readings *readings);
/* A row without numbers, and a note. @status is unsupported, not-counted or multiplexed. */
void measurements_add_missing(struct result *result, const struct measurement *what,
			      const char *status, const char *reason);
/* The same for an @err from counters_add() or counters_read(). */
void measurements_add_failure(struct result *result, const struct measurement *what,
			      const struct event *event, int err, int cpu);

/* How many samples stand far above the rest, as those do that an interrupt fell into. */
size_t readings_disturbed(const struct readings *readings, const char *metric);
/* stats_midmean() of the samples from @first up to @end, which stay in their order. */
double readings_typical(const struct readings *readings, size_t first, size_t end);

/* Thousandths are finer than any timer here, and keep the output short. */
static inline struct value v_rounded(double number)
{
	return v_real(round(number * 1000) / 1000);
}

#endif
