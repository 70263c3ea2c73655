/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_DEPOT_H
#define POOLMEM_TCACHE_DEPOT_H

#include "tcache/tcache.h"

/* All of these need the client's lock. */

/* Returns false if it does not take them. */
bool poolmem_depot_put(struct poolmem_tcache_set *set, unsigned int class, const u64 *offsets,
		       unsigned int count);
unsigned int poolmem_depot_take(struct poolmem_tcache_set *set, unsigned int class, u64 *offsets,
				unsigned int count);

/* Sets the room that @cache gives the depot, and frees what no longer fits. */
void poolmem_depot_set_share(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 bytes);

/* Frees at least @bytes if it can, except magazines so new that another thread may want them. */
void poolmem_depot_shrink(struct poolmem_batch *batch, struct poolmem_tcache_set *set, u64 bytes);
void poolmem_depot_empty(struct poolmem_batch *batch, struct poolmem_tcache_set *set);
void poolmem_depot_age(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
		       unsigned long max_age);

void poolmem_depot_visit_cached(const struct poolmem_tcache_set *set, poolmem_cached_fn *visit,
				void *context);

#endif
