/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_CGROUPS_H
#define SELFTESTS_CGROUPS_H

/* A memory cgroup with a limit, and two inside it that have none of their own. */

#include <sys/stat.h>

#include "budgets.h"

#define ROOT_CGROUP	"/sys/fs/cgroup"
#define OUTER		ROOT_CGROUP "/poolmem-test"
#define INNER		OUTER "/inner"
#define SIBLING		OUTER "/sibling"

static inline int set_cgroup_bytes(const char *file, uint64_t bytes)
{
	char text[24];

	snprintf(text, sizeof(text), "%ju", (uintmax_t)bytes);
	return write_text(text, "%s", file);
}

/* For a fixture's setup. The memory controller stays on: this is the throw-away guest. */
static inline bool make_cgroups(uint64_t limit)
{
	if (!in_test_vm())
		return false;

	require(!write_text("+memory", ROOT_CGROUP "/cgroup.subtree_control"));
	require(!mkdir(OUTER, 0755) && !write_text("+memory", OUTER "/cgroup.subtree_control"));
	require(!set_cgroup_bytes(OUTER "/memory.max", limit));
	require(!mkdir(INNER, 0755) && !mkdir(SIBLING, 0755));
	return true;
}

/* For its teardown, which must run in the parent: the test itself is in one of them. */
static inline bool remove_cgroups(void)
{
	return !in_test_vm() || (eventually(!rmdir(INNER)) &&
				 eventually(!rmdir(SIBLING) || errno == ENOENT) && !rmdir(OUTER));
}

static inline void enter_cgroup(const char *cgroup)
{
	require(!write_text("0", "%s/cgroup.procs", cgroup));
}

/* The kernel updates it lazily. */
static inline uint64_t shmem_in(const char *cgroup)
{
	return number_after("\nshmem ", read_text("%s/memory.stat", cgroup));
}

#endif
