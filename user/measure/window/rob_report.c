// SPDX-License-Identifier: GPL-2.0
#include "measure/window/published.h"
#include "measure/window/rob_run.h"
#include "measure/window/sizes.h"
#include "util/words.h"

static const char *const structure_columns[] = {
	"name",	  "entries", "status", "published", "filler", "fillers", "last_low", "first_high",
	"low_ns", "high_ns", "cpu",    "core_type", "core",   "remark",	 NULL,
};

static const char *const curve_columns[] = { "name", "filler", "core_type", "fillers", "ns", NULL };

static const struct window unmeasured;

struct report {
	const struct rob_run *run;
	struct result *result;
	const struct published_core *core;
	struct size sizes[STRUCTURE_COUNT];
	const struct rob_trial *trials[STRUCTURE_COUNT]; /* NULL where nothing was measured */
};

/* Of the fillers after the NOPs that aim at @structure, the one that got furthest. */
static const struct rob_trial *best_trial(const struct rob_run *run, enum structure structure)
{
	const struct rob_trial *best = NULL;

	for (const struct rob_trial *trial = run->trials + 1;
	     trial < run->trials + run->trial_count; trial++) {
		if (!trial->measured || trial->filler->structure != structure)
			continue;
		if (!best || !best->window.found ||
		    (trial->window.found && trial->window.fits > best->window.fits))
			best = trial;
	}
	return best;
}

static struct size unless_emulated(const struct rob_run *run, struct size size)
{
	if (run->identity.emulated)
		return (struct size){ SIZE_INCONCLUSIVE, 0, "an emulator has no such structure" };
	return size;
}

static void judge_rob(struct report *report)
{
	const struct rob_trial *nops = report->run->trials;
	const struct rob_trial *other = best_trial(report->run, STRUCTURE_ROB);
	struct size size = size_of_rob(&nops->window, other ? &other->window : &unmeasured);
	bool fused = size.entries && size.entries < nops->window.fits;

	report->sizes[STRUCTURE_ROB] = unless_emulated(report->run, size);
	report->trials[STRUCTURE_ROB] = fused ? other : nops;
}

static void judge(struct report *report, enum structure structure)
{
	const struct rob_trial *trial = best_trial(report->run, structure);
	struct size size = { SIZE_INCONCLUSIVE, 0, "this CPU has none" };

	if (trial)
		size = unless_emulated(report->run,
				       size_of_structure(structure, &trial->window, report->sizes));
	report->sizes[structure] = size;
	report->trials[structure] = trial;
}

static void add_row(const struct report *report, const char *name, const char *filler,
		    const struct window *window, struct size size, unsigned int published)
{
	const struct rob_run *run = report->run;
	bool found = window->found && !run->identity.emulated;

	table_add(result_table(report->result, "structures", structure_columns), v_text(name),
		  v_if(size.entries || (found && size.status == SIZE_OK), v_int(size.entries)),
		  v_text(size_status_names[size.status]), v_if(published, v_int(published)),
		  v_text(filler), v_if(found, v_int(window->fits)),
		  v_if(found, v_int(window->last_low)), v_if(found, v_int(window->first_high)),
		  v_if(found, v_real(window->low_ns)), v_if(found, v_real(window->high_ns)),
		  v_int(run->cpu), v_text(run->core_type),
		  v_text(report->core ? report->core->name : NULL), v_text(size.remark));
}

static void add_structure(const struct report *report, enum structure structure)
{
	const struct rob_trial *trial = report->trials[structure];
	unsigned int published = report->core ? report->core->entries[structure] : 0;
	struct size size = report->sizes[structure];

	if (!size.remark && published && published != size.entries)
		size.remark = published_difference(report->core, structure);
	add_row(report, structure_kinds[structure].name, trial ? trial->filler->name : NULL,
		trial ? &trial->window : &unmeasured, size, published);
}

static void add_curve(const struct report *report, const char *name, const char *filler,
		      const struct window *window)
{
	struct table *curve = result_table(report->result, "curve", curve_columns);

	for (size_t i = 0; i < window->point_count; i++)
		table_add(curve, v_text(name), v_text(filler), v_text(report->run->core_type),
			  v_int(window->points[i].fillers), v_real(window->points[i].ns));
}

static void add_phrase(char **sentence, const char *title, struct size size)
{
	if (size.status == SIZE_OK)
		words_append(sentence, ", ", "%s %u", title, size.entries);
	else if (size.entries)
		words_append(sentence, ", ", "%s at least %u (shared)", title, size.entries);
	else
		words_append(sentence, ", ", "%s unknown", title);
}

static void add_custom(const struct report *report, char **sentence)
{
	const struct window *window = &report->run->custom;
	struct size size = unless_emulated(report->run, size_of_window(window, 0));

	size.remark = size.remark ?: "copies of the filler, beside the two loads that miss";
	add_row(report, "custom", "custom", window, size, 0);
	add_curve(report, "custom", "custom", window);
	add_phrase(sentence, "copies of the filler", size);
}

void rob_report(const struct rob_run *run, struct result *result)
{
	struct report report = { .run = run, .result = result };
	char *sentence __autofree = NULL;

	report.core = published_find(run->request->identity ?: &run->identity, run->core_type);
	judge_rob(&report);
	/* Downwards, since the load queue is held against the integer registers. */
	for (int structure = STRUCTURE_COUNT - 1; structure > STRUCTURE_ROB; structure--)
		judge(&report, structure);

	for (int structure = 0; structure < STRUCTURE_COUNT; structure++) {
		if (!(run->structures & BIT_ULL(structure)))
			continue;
		add_structure(&report, structure);
		if (report.trials[structure])
			add_phrase(&sentence, structure_kinds[structure].title,
				   report.sizes[structure]);
	}
	for (const struct rob_trial *trial = run->trials; trial < run->trials + run->trial_count;
	     trial++)
		if (trial->measured && run->structures & BIT_ULL(trial->filler->structure))
			add_curve(&report, structure_kinds[trial->filler->structure].name,
				  trial->filler->name, &trial->window);
	if (run->request->filler)
		add_custom(&report, &sentence);
	if (sentence)
		result_finding(result, "Entries%s%s: %s.", run->core_type ? " on " : "",
			       run->core_type ?: "", sentence);
}
