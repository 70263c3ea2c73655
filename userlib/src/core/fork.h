/* SPDX-License-Identifier: MIT */
#ifndef PM_FORK_H
#define PM_FORK_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* A counter that changes when a fork starts and when it ends. */
unsigned int pm_fork_epoch(void);

/*
 * Waits for a fork in progress. Call it after an ioctl that may have given the client a
 * reference or cache capacity: the child has neither, so the memory that it inherits must
 * not show them in use.
 */
void pm_fork_wait(void);

/* Issues FORK or FREE_ALL, and retries for as long as a thread is inside its cache. */
int pm_with_caches_idle(int fd, unsigned long command);

#pragma GCC visibility pop

#endif
