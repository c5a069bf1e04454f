// SPDX-License-Identifier: GPL-2.0
/*
 * ibs_load MILLISECONDS [MIB]: a process, a thread of it and a child each chase pointers through
 * 64 KiB or MIB (a power of two), for that much CPU time. With $MARKS they go on until the stand-in
 * driver has marked that many more ops, since an emulator's timers fire late. Exits with status 7.
 */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "util/file.h"

#define EXIT_DONE 7
#define LINKS_PER_LINE 8

static u64 *links, line_count;
static long milliseconds, marks_due;

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long marks_so_far(void)
{
	char *marked __autofree = file_read("/sys/module/fake_ibs_x86/parameters/marked");

	return marked ? strtol(marked, NULL, 10) : -1;
}

/* Starting up is marked too, and on a slow kernel it could outweigh the chase. */
static void set_marks_due(const char *wanted)
{
	long at_start = wanted ? marks_so_far() : -1;

	if (at_start >= 0)
		marks_due = 2 * at_start + strtol(wanted, NULL, 10);
}

static __attribute__((noinline, used)) void *chase(void *unused)
{
	long end = cpu_milliseconds() + milliseconds;
	u64 at = 0;

	while (cpu_milliseconds() < end || (marks_due && marks_so_far() < marks_due))
		for (int i = 0; i < 1000000; i++)
			at = links[at];
	return links + at;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	pid_t child;

	if (argc < 2)
		return 2;
	milliseconds = strtol(argv[1], NULL, 10);
	line_count = (argc > 2 ? strtol(argv[2], NULL, 10) * MiB : 64 * KiB) / 64;
	links = xcalloc(line_count, 64);
	/* This generator visits every line before it repeats. */
	for (u64 line = 0; line < line_count; line++)
		links[line * LINKS_PER_LINE] = (line * 1664525 + 1013904223) % line_count *
					       LINKS_PER_LINE;
	set_marks_due(getenv("MARKS"));

	child = fork();
	if (!child)
		_exit(!chase(NULL));
	if (child < 0 || pthread_create(&thread, NULL, chase, NULL) || !chase(NULL))
		return 1;
	pthread_join(thread, NULL);
	waitpid(child, NULL, 0);
	return EXIT_DONE;
}
