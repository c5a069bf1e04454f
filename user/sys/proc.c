// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/proc.h"
#include "util/file.h"

bool proc_is_outer(void)
{
	char *status __autofree = file_read("/proc/self/status");
	char *number_by_namespace __autofree = text_field(status, "NSpid");

	return number_by_namespace && strchr(number_by_namespace, '\t');
}

/* /proc may belong to an outer PID namespace, which knows the process by another number. */
static int pid_in_proc(int pid)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	char *about __autofree = NULL, *number __autofree = NULL;

	/* It also fails for a thread, and where a sandbox forbids it. */
	if (pidfd < 0)
		return errno == ESRCH ? -ESRCH : pid;
	about = file_read("/proc/self/fdinfo/%d", pidfd);
	close(pidfd);
	number = text_field(about, "Pid");
	if (!number)
		return pid;
	return atoi(number) > 0 ? atoi(number) : -ESRCH;
}

char *proc_path(int pid, const char *name)
{
	if (!pid)
		return xasprintf("/proc/self/%s", name);
	pid = pid_in_proc(pid);
	return pid < 0 ? NULL : xasprintf("/proc/%d/%s", pid, name);
}

int proc_open(int pid, const char *name)
{
	char *path __autofree = proc_path(pid, name);
	int fd;

	if (!path)
		return -ESRCH;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

ssize_t proc_read_words(int fd, u64 first, u64 *words, size_t count)
{
	ssize_t got = pread(fd, words, count * sizeof(*words), first * sizeof(*words));

	return got < 0 ? -errno : got / (ssize_t)sizeof(*words);
}
