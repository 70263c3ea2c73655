/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_CGROUP_H
#define POOLMEMCTL_CGROUP_H

/* The memory cgroup of a process, to free(); NULL if that cannot be read. */
char *cgroup_of(int pid);

#endif
