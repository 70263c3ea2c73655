/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_CGROUP_H
#define POOLMEMCTL_CGROUP_H

#include <stdint.h>

/* The memory cgroup of a process, to free(); NULL if that cannot be read. */
char *cgroup_of(int pid);

/* Likewise, by the inode number of its folder. */
char *cgroup_with_inode(uint64_t inode);

#endif
