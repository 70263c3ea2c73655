/* SPDX-License-Identifier: MIT */
#ifndef PM_LEAKS_H
#define PM_LEAKS_H

#include "../core/handle.h"

#pragma GCC visibility push(hidden)

/* Writes to stderr, if leak detection is on and there is something to say. */
void pm_leaks_report_at_close(const struct poolmem *pool);

/* Call it once a handle detects leaks. Until then, exit() has no need of the lock. */
void pm_leaks_report_at_exit(void);

#pragma GCC visibility pop

#endif
