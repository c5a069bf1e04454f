// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/machine.h"
#include "measure/window/rob_run.h"
#include "measure/window/sizes.h"
#include "measure/window/window.h"
#include "sys/progress.h"
#include "util/error.h"

struct core_type {
	char *name;
	int cpu;
};

static int measure_trial(struct window_rig *rig, struct rob_trial *trial)
{
	struct pattern pattern;
	int err;

	pattern_of_filler(&pattern, trial->filler);
	err = window_measure(rig, &pattern, &trial->window);
	pattern_release(&pattern);
	trial->measured = true;
	return err;
}

/* Loads take integer registers too, so their limit means nothing without that one. */
static bool is_needed(const struct rob_run *run, const struct filler *filler)
{
	u64 needed = run->structures;

	if (needed & BIT_ULL(STRUCTURE_LOAD_QUEUE))
		needed |= BIT_ULL(STRUCTURE_INT_REGS);
	return needed & BIT_ULL(filler->structure) && filler_is_present(filler);
}

static int measure_others(struct window_rig *rig, struct rob_run *run)
{
	for (size_t i = 1; i < run->trial_count && !rig->outgrown; i++) {
		struct rob_trial *trial = &run->trials[i];

		progress_show("rob", (double)i / run->trial_count);
		if (trial->filler->structure != STRUCTURE_ROB && is_needed(run, trial->filler) &&
		    measure_trial(rig, trial))
			return -1;
	}
	if (run->request->filler)
		return window_measure_guarded(rig, run->request->filler, &run->custom);
	return 0;
}

/* This comes last, so that a sibling would have to stay hidden from the start to the end. */
static int confirm_rob(struct window_rig *rig, struct rob_run *run)
{
	for (size_t i = 1; i < run->trial_count && !rig->outgrown; i++) {
		struct rob_trial *trial = &run->trials[i];

		if (trial->filler->structure != STRUCTURE_ROB || !filler_is_present(trial->filler))
			continue;
		if (measure_trial(rig, trial))
			return -1;
		if (windows_agree(&run->trials[0].window, &trial->window))
			break;
	}
	return 0;
}

static int measure_once(struct window_rig *rig, struct rob_run *run)
{
	struct rob_trial *nops = &run->trials[0];
	struct pattern pattern;
	int err;

	for (size_t i = 0; i < run->trial_count; i++)
		run->trials[i].measured = false;
	rig->outgrown = false;
	progress_show("rob", 0);
	if (measure_trial(rig, nops))
		return -1;
	pattern_of_filler(&pattern, nops->filler);
	if (nops->window.found && !nops->window.shared && !rig->gate.sharing.alone) {
		rig->known = &nops->window;
		rig->known_pattern = &pattern;
	}
	err = measure_others(rig, run) ?: confirm_rob(rig, run);
	rig->known = NULL;
	rig->known_pattern = NULL;
	pattern_release(&pattern);
	return err;
}

/* Starts over whenever the core proves to be wider or deeper than it seemed. */
static int measure_all(struct window_rig *rig, struct rob_run *run)
{
	for (;;) {
		unsigned int doubts = rig->gate.sharing.doubts;
		u64 deadline = rig->gate.deadline;

		if (measure_once(rig, run))
			return -1;
		if (!rig->outgrown && rig->gate.sharing.doubts == doubts)
			return 0;
		rig->gate.deadline = deadline;
		if (!gate_retry(&rig->gate))
			return measure_once(rig, run);
	}
}

static int measure_core_type(struct result *result, const struct rob_request *request,
			     const struct core_type *type, u64 timeout_ns)
{
	struct rob_run run = {
		.request = request,
		.structures = request->structures ?: ROB_MAIN_FIVE,
		.core_type = type->name,
	};
	struct window_rig rig;
	int err;

	if (cpu_pin(type->cpu) < 0 ||
	    window_rig_open(&rig, type->cpu, request->cpu < 0, timeout_ns))
		return -1;
	cpu_identify(&run.identity);
	if (run.identity.emulated)
		rig.attempts = 1;
	for (const struct filler *filler = emitter_native.fillers; filler->name; filler++)
		array_push(run.trials, run.trial_count)->filler = filler;
	err = request->filler ? window_check_filler(&rig, request->filler) : 0;
	if (!err)
		err = measure_all(&rig, &run);
	progress_clear();
	if (!err) {
		run.cpu = rig.gate.sharing.cpu;
		rob_report(&run, result);
		gate_note(&rig.gate, result);
		if (!type->name)
			result_set_machine(result, "cpu", v_int(run.cpu));
	}
	window_rig_close(&rig);
	free(run.trials);
	return err;
}

static void add_core_type(struct core_type **types, size_t *count, int cpu)
{
	char *name __autofree = cpu_core_type(cpu);

	for (size_t i = 0; i < *count; i++)
		if (!name || !strcmp((*types)[i].name, name))
			return;
	*array_push(*types, *count) = (struct core_type){ name ? xstrdup(name) : NULL, cpu };
}

int rob_measure(struct result *result, const struct rob_request *request)
{
	const struct cpu_list *allowed = cpu_allowed();
	struct core_type *types __autofree = NULL;
	int cpu = machine_enter(result, request->cpu), err = 0;
	size_t count = 0;

	if (cpu < 0)
		return -1;
	add_core_type(&types, &count, cpu);
	for (size_t i = 0; request->cpu < 0 && types[0].name && i < allowed->count; i++)
		add_core_type(&types, &count, allowed->cpus[i]);
	for (size_t i = 0; i < count; i++) {
		if (!err)
			err = measure_core_type(result, request, &types[i],
						request->timeout_ns / count);
		free(types[i].name);
	}
	return err;
}
