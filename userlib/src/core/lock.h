/* SPDX-License-Identifier: MIT */
#ifndef PM_LOCK_H
#define PM_LOCK_H

#include <stdbool.h>
#include <stddef.h>

#include "list.h"

#pragma GCC visibility push(hidden)

/*
 * The library has one lock. It guards the lists of handles and caches, and the debug
 * state. The fork handlers hold it across fork(), so the child finds all of that consistent.
 */
void pm_lock_enter(void);
void pm_lock_leave(void);

/*
 * For destructors that give memory back when a plugin is unloaded. Takes the lock and returns
 * true only if the lock is free and no handle is open. Otherwise the library is still in use,
 * and most likely the process is exiting.
 */
bool pm_lock_enter_if_unused(void);

/* For use without the lock. fork() also waits for malloc()'s, so these block signals too. */
void *pm_calloc(size_t count, size_t size);
void pm_free(void *memory);

/* Every handle in the process. */
extern struct pm_list pm_handles;

#pragma GCC visibility pop

#endif
