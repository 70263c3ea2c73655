/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_STOCK_H
#define POOLMEM_STOCK_H

#include "cache.h"

/* All of these need the client's lock. */

void poolmem_stock_init(struct poolmem_cache *cache);

/* Keeps the thread off the stacks, or lets it back. */
void poolmem_stock_close(struct poolmem_cache *cache);
void poolmem_stock_open(struct poolmem_cache *cache);

/* Stocks a stack and takes one more buffer for the caller. It never waits or recalls. */
bool poolmem_stock_refill(struct poolmem_pass *pass, struct poolmem_cache *cache,
			  const struct poolmem_shape *shape, u64 *offset);

/* Caches a buffer that the thread found no room for, or frees it. False if it is not held. */
bool poolmem_stock_overflow(struct poolmem_pass *pass, struct poolmem_cache *cache, u64 offset);

/* Empties the stacks of large buffers, but for class @spared, unless the thread is hot. */
void poolmem_stock_give_way(struct poolmem_pass *pass, struct poolmem_cache *cache,
			    unsigned int spared);

/* For the idle timer. Returns whether there is now a surplus. */
bool poolmem_stock_age(struct poolmem_cache *cache);
void poolmem_stock_give_up_surplus(struct poolmem_pass *pass, struct poolmem_cache *cache);
void poolmem_stock_give_up_all(struct poolmem_pass *pass, struct poolmem_cache *cache);

void poolmem_stock_visit_runs(const struct poolmem_cache *cache, poolmem_cached_fn *visit,
			      void *context);

#endif
