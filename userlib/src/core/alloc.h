/* SPDX-License-Identifier: MIT */
#ifndef PM_ALLOC_H
#define PM_ALLOC_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* The slow path of poolmem_alloc(). */
void *pm_alloc_slowly(struct poolmem *pool, size_t size, const void *caller);

/*
 * Allocates without calling the hooks. As in the ABI, a @count of 0 asks for one buffer and not
 * a batch. Returns 0 or -1; or 1 if the one buffer came from a cache and still needs zeroing.
 */
int pm_alloc_buffers(struct poolmem *pool, size_t size, void **buffers, size_t count,
		     const struct poolmem_alloc_options *options);

#pragma GCC visibility pop

#endif
