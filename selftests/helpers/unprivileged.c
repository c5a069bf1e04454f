// SPDX-License-Identifier: GPL-2.0
/*
 * unprivileged PROGRAM [ARGUMENT...]: runs a program as the user nobody.
 *
 * The program is opened first, because a checkout often lies where that user may not look.
 */
#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOBODY 65534

static int open_program(const char *name)
{
	const char *path = getenv("PATH");
	char file[PATH_MAX];

	if (strchr(name, '/'))
		return open(name, O_PATH);

	while (path && *path) {
		int length = strcspn(path, ":");

		snprintf(file, sizeof(file), "%.*s/%s", length, path, name);
		if (!access(file, X_OK))
			return open(file, O_PATH);
		path += length + (path[length] == ':');
	}
	return -1;
}

int main(int argc, char **argv)
{
	int program;

	if (argc < 2)
		errx(2, "usage: unprivileged PROGRAM [ARGUMENT...]");

	program = open_program(argv[1]);
	if (program < 0)
		err(127, "%s", argv[1]);
	if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
		err(126, "cannot become the user nobody");

	fexecve(program, argv + 1, environ);
	err(126, "%s", argv[1]);
}
