/* SPDX-License-Identifier: MIT */
#ifndef PM_LOCK_H
#define PM_LOCK_H

#include <sys/queue.h>

#pragma GCC visibility push(hidden)

/*
 * The library has one lock. It guards the lists of handles and caches, and the debug
 * state. The fork handlers hold it across fork(), so the child finds all of that consistent.
 */
void pm_lock_enter(void);
void pm_lock_leave(void);

/* Every handle in the process. */
LIST_HEAD(pm_handles, poolmem);
extern struct pm_handles pm_handles;

#pragma GCC visibility pop

#endif
