/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_BIN_H
#define POOLMEM_TCACHE_BIN_H

#include "tcache/tcache.h"

/* All of these need the client's lock. */

void poolmem_bins_init(struct poolmem_tcache *cache);

/* Keeps the thread off the stacks, or lets it back. */
void poolmem_bins_close(struct poolmem_tcache *cache);
void poolmem_bins_open(struct poolmem_tcache *cache);

/* Refills a bin and takes one more buffer for the caller. It never waits or recalls. */
bool poolmem_bins_refill(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 const struct poolmem_shape *shape, u64 *offset);

/* Caches a buffer that the thread found no room for, or frees it. False if it is not held. */
bool poolmem_bins_overflow(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 offset);

/* Empties the stacks of large buffers, but for class @spared, unless the allowance is raised. */
void poolmem_bins_flush_large(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			      unsigned int spared);

/* For the idle timer. Returns whether there is now a surplus. */
bool poolmem_bins_age(struct poolmem_tcache *cache);
void poolmem_bins_drain_surplus(struct poolmem_batch *batch, struct poolmem_tcache *cache);
void poolmem_bins_drain(struct poolmem_batch *batch, struct poolmem_tcache *cache);

void poolmem_bins_visit_cached(const struct poolmem_tcache *cache, poolmem_cached_fn *visit,
			       void *context);

#endif
