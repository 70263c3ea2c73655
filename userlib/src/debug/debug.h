/* SPDX-License-Identifier: MIT */
#ifndef PM_DEBUG_H
#define PM_DEBUG_H

#include "../core/handle.h"

#pragma GCC visibility push(hidden)

/*
 * Installs the hooks if the environment or a sanitizer calls for them. @is_private says that the
 * pool can have no other client yet.
 */
int pm_debug_open(struct poolmem *pool, bool is_private);

/* The range for a pool of the default size; 0 leaves the choice to the kernel. */
uint64_t pm_debug_default_range(void);

#pragma GCC visibility pop

#endif
