// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "jit/assemble.h"
#include "jit/guard.h"
#include "kpu/probe.h"
#include "measure/listing.h"
#include "measure/machine.h"
#include "measure/measurements.h"
#include "measure/snippet/snippet_run.h"
#include "result/stats.h"
#include "sys/clock.h"
#include "sys/pmu.h"
#include "util/error.h"
#include "util/words.h"

#define SAMPLES_DEFAULT 500
#define SAMPLES_LISTED 1000
#define GRAINS_LEAST 8
#define THE_SNIPPET "the snippet"
#define CYCLES "cycles"

static int assemble_snippet(const struct snippet_request *request, struct snippet *snippet)
{
	u64 most;

	if (assemble(request->code, THE_SNIPPET, &snippet->body) ||
	    (request->init && assemble(request->init, "--init", &snippet->init)))
		return -1;
	/* The two routines hold N and 2N copies. */
	most = CODE_BYTES_MAX / 3 / snippet->body.size;
	if (request->unroll > most)
		return fail_usage("--unroll makes too much code; give at most %llu, and use --loop",
				  (unsigned long long)most);
	return 0;
}

static void snippet_release(struct snippet *snippet)
{
	code_release(&snippet->init);
	code_release(&snippet->body);
}

/* The PMU's own cycles come first, where there is one. */
static int parse_events(const struct snippet_request *request, int cpu, struct event_list *events)
{
	char *pmu __autofree = pmu_of_cpu(cpu);
	char *names __autofree = pmu ? xstrdup(CYCLES) : NULL;

	if (request->events)
		words_append(&names, ",", "%s", request->events);
	return names ? event_list_parse(events, names, LEVEL_USER, cpu) : 0;
}

static const char *probe_name(const struct snippet_run *run)
{
	return run->request->name ?: "asm";
}

static bool is_cycles(const struct snippet_metric *metric)
{
	return metric->event && !strcasecmp(metric->event->name, CYCLES);
}

static const struct snippet_metric *best_cycles(const struct snippet_run *run)
{
	for (size_t i = METRIC_FIRST_EVENT; i < run->metric_count; i++)
		if (is_cycles(&run->metrics[i]) && !run->metrics[i].err)
			return &run->metrics[i];
	return &run->metrics[METRIC_CHAIN_CYCLES];
}

static bool is_too_brief(const struct snippet_run *run)
{
	const struct snippet_metric *ns = &run->metrics[METRIC_NS];
	struct readings readings = { ns->values, ns->count, 0 };
	double span_ns = readings_typical(&readings, 0, ns->count) * run->unroll * run->loop;

	return span_ns < GRAINS_LEAST * run->timer_grain * clock_ns_per_tick();
}

/* NULL for ok. */
static const char *status_of(const struct snippet_run *run, const struct snippet_metric *metric)
{
	if (run->gate.given_up)
		return "shared";
	return !metric->event && is_too_brief(run) ? "approximate" : NULL;
}

static void add_metric(struct result *result, const struct snippet_run *run, const char *name,
		       const struct snippet_metric *metric)
{
	struct measurement what = {
		.probe = probe_name(run),
		.side = "user",
		.pass = "resident",
		.metric = name,
		.method = metric->method,
		.status = status_of(run, metric),
	};

	if (metric->err)
		measurements_add_failure(result, &what, metric->event, metric->err, run->cpu);
	else
		measurements_add(result, &what,
				 &(struct readings){ metric->values, metric->count, 0 });
}

static void add_samples(struct result *result, const struct snippet_run *run,
			const struct snippet_metric *cycles)
{
	static const char *const columns[] = { "probe", "sample", CYCLES, NULL };
	struct table *table = result_table(result, "samples", columns);

	for (size_t i = 0; i < cycles->count && i < SAMPLES_LISTED; i++)
		table_add(table, v_text(probe_name(run)), v_int(i), v_rounded(cycles->values[i]));
}

static void add_snippet(struct result *result, const struct snippet_run *run)
{
	static const char *const columns[] = { "probe",	 "code", "init", "bytes",
					       "unroll", "loop", NULL };

	table_add(result_table(result, "snippet", columns), v_text(probe_name(run)),
		  v_text(run->request->code), v_text(run->request->init),
		  v_int(run->snippet->body.size), v_int(run->unroll), v_int(run->loop));
}

/* This sorts the samples. */
static void add_finding(struct result *result, const struct snippet_run *run,
			const struct snippet_metric *cycles)
{
	const struct snippet_metric *ns = &run->metrics[METRIC_NS];
	const char *doubt = run->gate.given_up ? ", beside a busy sibling thread" : "";

	if (machine_is_emulated(result))
		doubt = ", by an emulator's clock";
	result_finding(result, "One copy of %s takes %.2f cycles (%s ns)%s.",
		       run->request->name ?: THE_SNIPPET,
		       fmax(stats_median(cycles->values, cycles->count), 0),
		       words_number(fmax(stats_median(ns->values, ns->count), 0)).text, doubt);
}

static void report(struct result *result, const struct snippet_run *run)
{
	const struct snippet_metric *cycles = best_cycles(run);

	result_set_machine(result, "cpu", v_int(run->gate.sharing.cpu));
	add_metric(result, run, CYCLES, cycles);
	add_metric(result, run, "ns", &run->metrics[METRIC_NS]);
	for (size_t i = METRIC_FIRST_EVENT; i < run->metric_count; i++)
		if (!is_cycles(&run->metrics[i]))
			add_metric(result, run, run->metrics[i].event->name, &run->metrics[i]);
	add_snippet(result, run);
	add_samples(result, run, cycles);
	add_finding(result, run, cycles);
	if (is_too_brief(run))
		result_note(result,
			    "so few copies are too brief for the timer; raise --unroll or --loop");
	gate_note(&run->gate, result);
}

static int run_guarded(struct result *result, const struct snippet_request *request,
		       const struct snippet *snippet, const struct event_list *events, int cpu)
{
	size_t room = request->repeat ?: SAMPLES_DEFAULT;
	size_t metric_count = METRIC_FIRST_EVENT + events->count;
	size_t bytes = sizeof(struct snippet_run) + metric_count * room * sizeof(double);
	struct snippet_run *run = guard_share(bytes);
	int err;

	*run = (struct snippet_run){ request, snippet, cpu, room, .metric_count = metric_count };
	run->what = request->init ? THE_SNIPPET " or its --init" : THE_SNIPPET;
	for (size_t i = 0; i < metric_count; i++)
		run->metrics[i].values = (double *)(run + 1) + i * room;
	for (size_t i = 0; i < events->count; i++)
		run->metrics[METRIC_FIRST_EVENT + i].event = &events->events[i];
	run->metrics[METRIC_NS].method = KPU_TIMER_NAME;
	run->metrics[METRIC_CHAIN_CYCLES].method = "chain";
	err = guard_run(run->what, snippet_run, run);
	if (!err)
		report(result, run);
	guard_unshare(run, bytes);
	return err;
}

int snippet_measure(struct result *result, const struct snippet_request *request)
{
	struct event_list events = {};
	struct snippet snippet = {};
	int err = assemble_snippet(request, &snippet);
	int cpu = err ? -1 : machine_enter(result, request->cpu);

	err = cpu < 0 ? -1 : parse_events(request, cpu, &events);
	if (!err)
		err = run_guarded(result, request, &snippet, &events, cpu);
	event_list_release(&events);
	snippet_release(&snippet);
	return err;
}

int snippet_list_code(struct result *result, const struct snippet_request *request,
		      struct code *code)
{
	struct snippet snippet = {};
	struct frame frame = {};
	bool looped = request->loop != 1;
	int err = assemble_snippet(request, &snippet);

	if (!err) {
		u64 unroll = request->unroll ?: snippet_default_unroll(&snippet, looped);
		size_t entry = routine_of_snippet(code, &frame, &snippet, unroll, looped);

		listing_add(result, request->name ?: "asm", code, entry);
	}
	snippet_release(&snippet);
	return err;
}
