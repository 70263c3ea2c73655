// SPDX-License-Identifier: GPL-2.0-only
/* /proc/PID/cgroup, whose lines are ID:CONTROLLERS:PATH. */

#include "base.h"
#include "cgroup.h"

static bool names_memory(char *controllers)
{
	while (controllers)
		if (!strcmp(strsep(&controllers, ","), "memory"))
			return true;
	return false;
}

char *cgroup_of(int pid)
{
	scoped_text name = formatted("/proc/%d/cgroup", pid);
	FILE *file = fopen(name, "re");
	scoped_text line = NULL;
	char *cgroup = NULL;
	size_t room = 0;

	if (!file)
		return NULL;

	/* The unified hierarchy, which names no controllers, comes last. */
	while (!cgroup && getline(&line, &room, file) > 0) {
		char *rest = line, *controllers;

		strsep(&rest, ":");
		controllers = strsep(&rest, ":");
		if (rest && (!*controllers || names_memory(controllers)))
			cgroup = must(strndup(rest, strcspn(rest, "\n")));
	}
	fclose(file);
	return cgroup;
}
