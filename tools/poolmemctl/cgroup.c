// SPDX-License-Identifier: GPL-2.0-only
/* The names of memory cgroups. */

#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base.h"
#include "cgroup.h"

static bool names_memory(char *controllers)
{
	while (controllers)
		if (!strcmp(strsep(&controllers, ","), "memory"))
			return true;
	return false;
}

/* The lines of /proc/PID/cgroup are ID:CONTROLLERS:PATH. */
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

char *cgroup_with_inode(uint64_t inode)
{
	char unified[] = "/sys/fs/cgroup", legacy[] = "/sys/fs/cgroup/memory";
	char *root = access("/sys/fs/cgroup/cgroup.procs", F_OK) ? legacy : unified;
	FTS *tree = must(fts_open((char *[]){ root, NULL },
				  FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL));
	char *cgroup = NULL;
	const FTSENT *entry;
	struct stat status;

	while (!cgroup && (entry = fts_read(tree)))
		if (entry->fts_info == FTS_D && !stat(entry->fts_path, &status) &&
		    status.st_ino == inode)
			cgroup = must(strdup(entry->fts_level ? entry->fts_path + strlen(root) : "/"));
	fts_close(tree);
	return cgroup;
}
