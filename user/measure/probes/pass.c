// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>

#include "measure/machine.h"
#include "measure/probes/pass.h"
#include "result/stats.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/progress.h"

#define BASELINE_SAMPLES 32 /* in each round */
#define LANES_MAX 4

/* A way of measuring: a side, and which of its readings are wanted. */
struct lane {
	struct side side;
	bool kernel;
	bool timed;
	unsigned int members; /* a bit for each member of the side's group */
};

struct tally {
	struct readings readings;
	const char *method;
	int err;
};

/* One trial in one lane. */
struct track {
	struct trial *trial;
	const struct lane *lane;
	struct kpu_probe probe;
	size_t taken;
	struct tally time;
	struct tally counts[KPU_MAX_EVENTS];
};

struct pass {
	struct experiment *experiment;
	struct lane lanes[LANES_MAX];
	size_t lane_count;
	struct trial empty; /* its tracks come first, in the order of the lanes */
	struct track *tracks;
	size_t track_count;
	size_t rounds;
	struct batch *batch;
};

/* What read() gives for time, as the direct way gives the timer. */
static const struct event read_clock = {
	.name = "ns",
	.attr = { .type = PERF_TYPE_SOFTWARE,
		  .config = PERF_COUNT_SW_TASK_CLOCK,
		  .exclude_kernel = true,
		  .exclude_hv = true },
};

static void add_lane(struct pass *pass, struct side side, bool timed, unsigned int members)
{
	if (timed || members)
		pass->lanes[pass->lane_count++] = (struct lane){ side, !strcmp(side.name, "kernel"),
								 timed, members };
}

static void add_lanes(struct pass *pass, const struct counters *group, const struct counters *clock,
		      bool timed)
{
	struct experiment *experiment = pass->experiment;
	unsigned int all = (1U << group->count) - 1;

	if (experiment->sides.user) {
		struct side direct = side_user(group, true);

		add_lane(pass, direct, timed, all);
		if (experiment->also_read)
			add_lane(pass, side_user(group, false), false, direct.direct);
		add_lane(pass, side_user(clock, false), false, clock->count);
	}
	if (experiment->sides.kernel)
		add_lane(pass, side_kernel(&experiment->sides.module, experiment->cpu, group),
			 timed, all);
}

static void add_tracks(struct pass *pass, struct trial *trial)
{
	for (const struct lane *lane = pass->lanes; lane < pass->lanes + pass->lane_count; lane++) {
		struct kpu_probe probe = trial->probe;
		struct track *track;

		if (!trial_runs_on(pass->experiment, trial, lane->kernel))
			continue;
		/* Half a sweep apart, neither side finds what the other has just brought in. */
		if (lane->kernel && probe.stride)
			probe.offset = round_down(probe.length / 2, probe.stride);
		track = array_push(pass->tracks, pass->track_count);
		*track = (struct track){ .trial = trial, .lane = lane, .probe = probe };
	}
}

static void tally_add(struct tally *tally, double value)
{
	*array_push(tally->readings.values, tally->readings.count) = value;
}

static void tally_counts(struct tally *tally, const struct batch_counter *counter, size_t first,
			 size_t end)
{
	tally->err = tally->err ?: counter->err;
	if (tally->err)
		return;
	/* Each way of reading has its own overhead, so one series never mixes two. */
	tally->method = tally->method ?: counter->method;
	if (strcmp(tally->method, counter->method))
		return;
	for (size_t i = first; i < end; i++)
		if (counter->counts[i] != KPU_COUNT_INVALID)
			tally_add(tally, counter->counts[i]);
}

/* A first touch cannot spare a sample, yet faults on our own code must not count as its. */
static int rehearse(struct side *side, const struct kpu_probe *probe, struct batch *batch)
{
	struct kpu_probe scratch = *probe;
	u64 word = 0;

	scratch.address = (uintptr_t)&word;
	scratch.offset = 0;
	return side->run(side, &scratch, 1, batch);
}

static int run_batch(struct pass *pass, struct track *track, size_t wanted)
{
	struct kpu_probe *probe = &track->probe;
	struct batch *batch = pass->batch;
	struct side side = track->lane->side;
	/* The first sample finds the code cold. It is spent on the address before, and dropped. */
	size_t first = track->trial->renew ? 0 : 1;

	if (!first && rehearse(&side, probe, batch))
		return -1;
	if (first && probe->stride)
		probe->offset = (probe->offset + probe->length - probe->stride) % probe->length;
	if (side.run(&side, probe, min(first + wanted, (size_t)KPU_MAX_SAMPLES), batch))
		return -1;
	first = min(first, batch->samples - 1);

	for (size_t i = first; track->lane->timed && i < batch->samples; i++)
		tally_add(&track->time, batch->ticks[i] * clock_ns_per_tick());
	for (size_t i = 0; i < KPU_MAX_EVENTS; i++)
		if (track->lane->members & 1U << i)
			tally_counts(&track->counts[i], &batch->counters[i], first, batch->samples);
	track->taken += batch->samples - first;
	track->trial->tlb_method = batch->tlb_method ?: track->trial->tlb_method;
	pass->experiment->longest_ns = max(pass->experiment->longest_ns, batch->longest_ns);
	return interrupt_check();
}

static int run_rounds(struct pass *pass)
{
	for (size_t round = 0; round < pass->rounds; round++) {
		for (size_t i = 0; i < pass->track_count; i++) {
			/* Every other round runs backwards, so that neither side always leads. */
			struct track *track =
				&pass->tracks[round % 2 ? pass->track_count - 1 - i : i];
			size_t due = track->trial->samples * (round + 1) / pass->rounds;

			while (track->taken < due)
				if (run_batch(pass, track, due - track->taken))
					return -1;
		}
		progress_show("measuring", (round + 1.0) / pass->rounds);
	}
	return 0;
}

static bool all_zero(const struct readings *readings)
{
	for (size_t i = 0; i < readings->count; i++)
		if (readings->values[i])
			return false;
	return true;
}

static void report_counts(const struct pass *pass, struct measurement *what,
			  const struct event *event, struct tally *tally, struct tally *empty)
{
	struct result *result = pass->experiment->result;
	int err = tally->err ?: empty->err;

	what->metric = event->name;
	what->method = tally->method;
	if (err) {
		measurements_add_failure(result, what, event, err, pass->experiment->cpu);
	} else if (!tally->readings.count || !empty->readings.count ||
		   strcmp(tally->method, empty->method)) {
		measurements_add_missing(
			result, what, "not-counted",
			"no sample gave a sound reading; try again on a quieter CPU");
	} else if (machine_is_emulated(result) && event->attr.type != PERF_TYPE_SOFTWARE &&
		   all_zero(&tally->readings)) {
		measurements_add_missing(result, what, "not-counted",
					 "the emulator does not count that; use real hardware");
	} else {
		tally->readings.baseline = stats_median(empty->readings.values,
							empty->readings.count);
		measurements_add(result, what, &tally->readings);
	}
}

static void report_track(const struct pass *pass, struct track *track)
{
	const struct lane *lane = track->lane;
	struct track *empty = &pass->tracks[lane - pass->lanes];
	struct trial *trial = track->trial;
	struct measurement what = { trial->name, lane->side.name, trial_pass(trial),
				    "ns",	 KPU_TIMER_NAME,  NULL };

	if (lane->timed) {
		struct readings *time = lane->kernel ? &trial->kernel_time : &trial->user_time;

		*time = track->time.readings;
		track->time.readings.values = NULL;
		time->baseline = stats_midmean(empty->time.readings.values,
					       empty->time.readings.count);
		measurements_add(pass->experiment->result, &what, time);
	}
	/* A TLB flush is not a timed region, so the empty one is no baseline for its counts. */
	for (size_t i = 0; i < KPU_MAX_EVENTS && !kpu_op_is_tlb(trial->probe.op); i++)
		if (lane->members & 1U << i)
			report_counts(pass, &what, lane->side.group->members[i].event,
				      &track->counts[i], &empty->counts[i]);
}

static void release(struct pass *pass)
{
	for (size_t i = 0; i < pass->track_count; i++) {
		free(pass->tracks[i].time.readings.values);
		for (size_t j = 0; j < KPU_MAX_EVENTS; j++)
			free(pass->tracks[i].counts[j].readings.values);
	}
	free(pass->tracks);
	free(pass->batch);
}

int pass_run(struct experiment *experiment, const struct counters *group, bool timed,
	     struct trial *trials, size_t count)
{
	struct pass pass = { .experiment = experiment, .rounds = EXPERIMENT_ROUNDS };
	struct counters clock = { .cpu = experiment->cpu };
	int err = 0;

	if (timed && experiment->also_read && experiment->sides.user)
		err = counters_add(&clock, &read_clock);
	if (err)
		result_note(experiment->result, "no timings through read(): %s",
			    event_problem(&read_clock, err, experiment->cpu));
	add_lanes(&pass, group, &clock, timed);
	for (size_t i = 0; i < count; i++)
		pass.rounds = max(pass.rounds,
				  DIV_ROUND_UP(trials[i].samples, KPU_MAX_SAMPLES - 1));
	pass.empty.samples = pass.rounds * BASELINE_SAMPLES;
	add_tracks(&pass, &pass.empty);
	for (size_t i = 0; i < count; i++)
		add_tracks(&pass, &trials[i]);
	pass.batch = xcalloc(1, sizeof(*pass.batch));

	err = run_rounds(&pass);
	for (size_t i = pass.lane_count; !err && i < pass.track_count; i++)
		report_track(&pass, &pass.tracks[i]);
	release(&pass);
	counters_close(&clock);
	return err;
}
