/* SPDX-License-Identifier: MIT */
#ifndef PM_FORK_H
#define PM_FORK_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* It changes when a fork starts and when it ends. */
unsigned int pm_fork_epoch(void);

/*
 * Call it after the kernel may have given the client a reference or a cache room.
 * If a fork is under way, its child has neither, and must not see them used.
 */
void pm_fork_wait(void);

/* FORK and FREE_ALL need every thread out of its cache. */
int pm_with_caches_idle(int fd, unsigned long command);

#pragma GCC visibility pop

#endif
