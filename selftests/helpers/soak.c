// SPDX-License-Identifier: GPL-2.0
/*
 * soak SEED CYCLES MODULE: eight clients send random requests. In each cycle some are killed, a CPU
 * goes offline and comes back, and MODULE is unloaded and loaded. Prints what happened, as JSON.
 *
 * A script would spend a debug kernel's time on starting programs.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "random_client.h"
#include "random_request.h"
#include "sys/clock.h"
#include "sys/cpu.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/random.h"

#define CLIENTS 8
/* Between two upheavals, so that each meets clients that are at work. */
#define REQUESTS_PER_STEP 40
#define PATIENCE_NS (120 * NSEC_PER_SEC)
#define NAP_US 20000

struct soak {
	u64 seed;
	const char *module;
	pid_t clients[CLIENTS];
	struct tally *tallies; /* shared; a client carries on its predecessor's */
	unsigned int kills;
	unsigned int deaths;
	unsigned int unplugs;
	unsigned int reloads;
};

static void start_client(struct soak *soak, int client)
{
	u64 seed = random_next(&soak->seed);
	pid_t pid = fork();

	if (pid < 0)
		err(1, "cannot start a client");
	soak->clients[client] = pid;
	if (pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Or the upheavals would wait their turn behind eight busy clients. */
	if (nice(10) < 0 || targets_map())
		err(1, "cannot set up a client");
	for (;;) {
		send_random_requests(&seed, UINT64_MAX, &soak->tallies[client]);
		usleep(NAP_US);
	}
}

/* A client never ends by itself, unless it got a wrong answer. */
static void kill_client(struct soak *soak, int client)
{
	int status = 0;

	kill(soak->clients[client], SIGKILL);
	waitpid(soak->clients[client], &status, 0);
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		soak->kills++;
	else
		soak->deaths++;
}

static u64 requests_answered(const struct soak *soak)
{
	u64 total = 0;

	for (int client = 0; client < CLIENTS; client++)
		total += __atomic_load_n(&soak->tallies[client].requests, __ATOMIC_RELAXED);
	return total;
}

static void replace_a_client(struct soak *soak)
{
	u64 due = requests_answered(soak) + REQUESTS_PER_STEP, deadline = clock_ns() + PATIENCE_NS;
	int client = random_below(&soak->seed, CLIENTS);

	while (requests_answered(soak) < due) {
		if (clock_ns() > deadline)
			errx(1, "the clients get no answers");
		usleep(NAP_US);
	}
	kill_client(soak, client);
	start_client(soak, client);
}

static void cycle_a_cpu(struct soak *soak)
{
	int cpu = 1 + random_below(&soak->seed, sysconf(_SC_NPROCESSORS_CONF) - 1);

	if (file_write("0", CPU_SYSFS "/cpu%d/online", cpu))
		return;
	replace_a_client(soak);
	soak->unplugs += !file_write("1", CPU_SYSFS "/cpu%d/online", cpu);
}

static void reload_module(struct soak *soak)
{
	u64 deadline = clock_ns() + PATIENCE_NS;
	int fd = open(soak->module, O_RDONLY);

	/* A dump in progress holds the module. */
	while (syscall(SYS_delete_module, KPU_FAMILY_NAME, O_NONBLOCK)) {
		if (errno != EWOULDBLOCK || clock_ns() > deadline)
			err(1, "cannot unload the module");
		usleep(NAP_US);
	}
	if (syscall(SYS_finit_module, fd, "", 0))
		err(1, "cannot load %s", soak->module);
	close(fd);
	soak->reloads++;
}

int main(int argc, char **argv)
{
	struct soak soak = {};
	u64 cycles;

	if (argc != 4 || parse_number(argv[1], &soak.seed) || parse_number(argv[2], &cycles))
		errx(2, "usage: soak SEED CYCLES MODULE");
	soak.module = argv[3];
	soak.tallies = mmap(NULL, CLIENTS * sizeof(*soak.tallies), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (soak.tallies == MAP_FAILED)
		err(1, "cannot map the tallies");

	for (int client = 0; client < CLIENTS; client++)
		start_client(&soak, client);
	while (cycles--) {
		replace_a_client(&soak);
		cycle_a_cpu(&soak);
		replace_a_client(&soak);
		reload_module(&soak);
	}
	for (int client = 0; client < CLIENTS; client++)
		kill_client(&soak, client);

	printf("{\"requests\": %lu, \"kills\": %u, \"deaths\": %u, \"unplugs\": %u, \"reloads\": %u}\n",
	       requests_answered(&soak), soak.kills, soak.deaths, soak.unplugs, soak.reloads);
	return 0;
}
