/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_FILL_H
#define POOLMEM_TCACHE_FILL_H

#include "tcache/tcache.h"

/* All of these need the client's lock. */

/*
 * Makes *@count buffers for which the client's account has been charged. If it stops
 * short, it gives back the charge for the rest, lowers *@count, and returns why.
 * @cache is the calling thread's, or NULL.
 */
int poolmem_alloc_charged(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
			  struct poolmem_tcache *cache, const struct poolmem_shape *shape,
			  u64 *offsets, unsigned int *count);

/* Call it before a request. It clears a packed heap of cached buffers for a new size. */
void poolmem_alloc_make_way(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			    const struct poolmem_shape *shape);

void poolmem_alloc_note_bytes(struct poolmem_refs *refs, s64 change);

#endif
