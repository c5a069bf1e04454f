// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "measure/core/cycles.h"
#include "measure/core/loops.h"
#include "measure/core/sharing.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "util/error.h"
#include "util/file.h"

/* Around a whole width: the timer rounds by 1%, and the loop's own branch may cost a cycle. */
#define NEAR_BELOW 0.97
#define NEAR_ABOVE 1.02
#define CLEARLY_ABOVE 1.04
#define STEADY_RUN 32
/* An unshared core overshoots once in some 20,000 readings, when both chains are disturbed. */
#define STRAYS_ALWAYS 2
#define READINGS_PER_STRAY 1000
/* A sibling can leave a steady whole width for 1,000 readings before something disturbs it. */
#define FIRST_READINGS 2048
#define READINGS_PER_CPU 400
/* Longer than a host polls before it lets a virtual CPU sleep, and wakes it on an idle core. */
#define NAP_US 500

static bool is_trusted(const struct sharing *sharing, unsigned int width)
{
	const struct sharing_level *level = &sharing->levels[width];

	return level->steady && width >= sharing->least_width &&
	       level->above <= STRAYS_ALWAYS + level->at / READINGS_PER_STRAY;
}

/* The whole width that a reading is close to, or 0. */
static unsigned int whole_width(double width)
{
	double whole = round(width / sqrt(NEAR_BELOW * NEAR_ABOVE));

	if (whole > SHARING_WIDTH_MAX || width < whole * NEAR_BELOW || width > whole * NEAR_ABOVE)
		return 0;
	return whole >= 1 ? whole : 0;
}

static void count_reading(struct sharing *sharing, double width, unsigned int whole)
{
	for (unsigned int i = 1; i <= SHARING_WIDTH_MAX && width > i * CLEARLY_ABOVE; i++)
		sharing->levels[i].above++;
	if (whole != sharing->run_width)
		sharing->run_length = 0;
	sharing->run_width = whole;
	sharing->levels[whole].at++;
	if (++sharing->run_length >= STEADY_RUN)
		sharing->levels[whole].steady = true;
}

bool sharing_judge(struct sharing *sharing, double width)
{
	unsigned int whole = whole_width(width), best = SHARING_WIDTH_MAX;
	bool quiet;

	count_reading(sharing, width, whole);
	while (best && !is_trusted(sharing, best))
		best--;
	if (sharing->width && best != sharing->width && !sharing->alone)
		sharing->doubts++;
	sharing->width = best;
	sharing->last_width = width;
	quiet = sharing->alone || (whole && whole == best);
	sharing->readings++;
	sharing->quiet_readings += quiet;
	return quiet;
}

bool sharing_quiet(struct sharing *sharing)
{
	double before = cycles_per_tick_once();
	double nops = nops_per_tick_once();

	/* An interrupt in one chain would otherwise pass for a wider core. */
	sharing->cycles_per_tick = fmax(before, cycles_per_tick_once());
	return sharing_judge(sharing, nops / sharing->cycles_per_tick);
}

static bool has_no_sibling(int cpu)
{
	char *path __autofree = xasprintf(CPU_SYSFS "/cpu%d/topology/thread_siblings_list", cpu);
	struct cpu_identity identity;
	struct cpu_list siblings;

	cpu_identify(&identity);
	if (identity.emulated)
		return true;
	if ((identity.hypervisor[0] && smt_least_width) || cpu_list_read(path, &siblings))
		return false;
	free(siblings.cpus);
	return siblings.count == 1;
}

static void list_alike(struct cpu_list *list, int cpu)
{
	const struct cpu_list *allowed = cpu_allowed();
	char *type __autofree = cpu_core_type(cpu);

	for (size_t i = 0; i < allowed->count; i++) {
		char *other __autofree = type ? cpu_core_type(allowed->cpus[i]) : NULL;

		if (!type || (other && !strcmp(type, other)))
			*array_push(list->cpus, list->count) = allowed->cpus[i];
	}
}

void sharing_start(struct sharing *sharing, int cpu, bool roam)
{
	*sharing = (struct sharing){
		.cpu = cpu,
		.alone = has_no_sibling(cpu),
		.least_width = smt_least_width,
	};
	if (roam && !sharing->alone)
		list_alike(&sharing->others, cpu);
	for (int i = 0; i < (sharing->alone ? 1 : FIRST_READINGS); i++)
		sharing_quiet(sharing);
}

void sharing_end(struct sharing *sharing)
{
	free(sharing->others.cpus);
	sharing->others = (struct cpu_list){};
}

static void try_elsewhere(struct sharing *sharing)
{
	int cpu;

	usleep(NAP_US);
	if (!sharing->others.count)
		return;
	cpu = sharing->others.cpus[sharing->turn++ % sharing->others.count];
	/* A CPU that has gone offline is one place fewer to try. */
	if (cpu_pin(cpu) < 0)
		error_clear();
	else
		sharing->cpu = cpu;
}

bool sharing_wait(struct sharing *sharing, u64 deadline)
{
	for (unsigned int tries = 1; !sharing_quiet(sharing); tries++) {
		if (interrupted() || clock_ns() >= deadline)
			return false;
		if (tries % READINGS_PER_CPU == 0)
			try_elsewhere(sharing);
	}
	return true;
}
