/* SPDX-License-Identifier: MIT */
#ifndef PM_BUFFERS_H
#define PM_BUFFERS_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* All that poolmem_alloc() and poolmem_free() do when their fast paths do not apply. */
void *pm_alloc_slowly(struct poolmem *pool, size_t size, const void *caller);
int pm_free_slowly(struct poolmem *pool, void *buffer);

#pragma GCC visibility pop

#endif
