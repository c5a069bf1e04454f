// SPDX-License-Identifier: GPL-2.0
/* Splits the events into passes that the PMU can count at once. */
#include <errno.h>

#include "measure/machine.h"
#include "measure/probes/experiment.h"
#include "measure/probes/pass.h"
#include "util/error.h"

int experiment_open(struct experiment *experiment, const struct experiment_options *options,
		    struct result *result)
{
	*experiment = (struct experiment){ .result = result };
	experiment->cpu = machine_enter(result, options->cpu);
	if (experiment->cpu < 0 || event_list_parse(&experiment->events, options->events,
						    options->levels, experiment->cpu))
		return -1;
	if (sides_open(&experiment->sides, options->side, result)) {
		event_list_release(&experiment->events);
		return -1;
	}
	return 0;
}

void experiment_close(struct experiment *experiment)
{
	static const char *const columns[] = { "longest_ns", "budget_ns", NULL };

	if (experiment->longest_ns)
		table_add(result_table(experiment->result, "interrupts_off", columns),
			  v_int(experiment->longest_ns), v_int(KPU_DEFAULT_BUDGET_NS));
	sides_close(&experiment->sides);
	event_list_release(&experiment->events);
}

/* The module's events count a whole CPU, and on POWER those have fewer counters to choose from. */
static bool fits_kernel_side(struct experiment *experiment, const struct counters *group)
{
	struct side side = side_kernel(&experiment->sides.module, experiment->cpu, group);
	struct batch *batch __autofree = xcalloc(1, sizeof(*batch));

	/* A request that fails will do so again in the pass, and be reported there. */
	side.run(&side, &(struct kpu_probe){ .op = KPU_OP_EMPTY }, 1, batch);
	for (size_t i = 0; i < group->count; i++)
		if (batch->counters[i].err == -EBUSY)
			return false;
	return true;
}

/* Takes every event that fits beside the others; errors[] says -EBUSY for those that wait. */
static void fill_group(struct experiment *experiment, struct counters *group, int *errors,
		       bool *settled)
{
	for (size_t i = 0; i < experiment->events.count; i++) {
		if (settled[i])
			continue;
		errors[i] = counters_add(group, &experiment->events.events[i]);
		if (!errors[i] && group->count > 1 && experiment->sides.kernel &&
		    !fits_kernel_side(experiment, group)) {
			counters_drop_last(group);
			errors[i] = -EBUSY;
		}
		/* What finds no room even alone never will. */
		settled[i] = errors[i] != -EBUSY || !group->count;
	}
}

static bool all_set(const bool *flags, size_t count)
{
	while (count && flags[count - 1])
		count--;
	return !count;
}

static void report_failure(const struct experiment *experiment, const struct trial *trial,
			   const struct event *event, int err)
{
	static const char *const sides[] = { "user", "kernel" };

	for (size_t kernel = 0; kernel < ARRAY_SIZE(sides); kernel++) {
		struct measurement what = { trial->name, sides[kernel], trial_pass(trial),
					    event->name, NULL,		NULL };

		if (trial_runs_on(experiment, trial, kernel) && !kpu_op_is_tlb(trial->probe.op))
			measurements_add_failure(experiment->result, &what, event, err,
						 experiment->cpu);
	}
}

static int renew_trials(struct trial *trials, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (trials[i].renew && trials[i].renew(&trials[i]))
			return -1;
	return 0;
}

int experiment_run(struct experiment *experiment, struct trial *trials, size_t count)
{
	const struct event_list *events = &experiment->events;
	bool settled[EVENTS_MAX] = {}, first = true;
	int errors[EVENTS_MAX] = {}, err = 0;
	size_t samples = 0;

	for (size_t i = 0; i < count; i++)
		samples += trials[i].samples;
	if (samples > EXPERIMENT_MAX_SAMPLES)
		return fail_usage(
			"%zu samples on each side are more than the limit of %d; lower --repeat",
			samples, EXPERIMENT_MAX_SAMPLES);
	do {
		struct counters group = { .cpu = experiment->cpu };

		fill_group(experiment, &group, errors, settled);
		if (!first && group.count)
			err = renew_trials(trials, count);
		if (!err && (first || group.count))
			err = pass_run(experiment, &group, first, trials, count);
		counters_close(&group);
		first = false;
	} while (!err && !all_set(settled, events->count));

	for (size_t i = 0; !err && i < count; i++)
		for (size_t e = 0; e < events->count; e++)
			if (errors[e])
				report_failure(experiment, &trials[i], &events->events[e],
					       errors[e]);
	return err;
}

void trials_release(struct trial *trials, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(trials[i].user_time.values);
		free(trials[i].kernel_time.values);
	}
}
