/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_REGISTRY_H
#define POOLMEM_POOL_REGISTRY_H

#include "pool/client.h"

/* Hears of each pool that enters or leaves the registry. What add() returns goes to remove(). */
struct poolmem_registry_observer {
	void *(*add)(u32 pool_id);
	void (*remove)(void *data);
};

/* Before there is any pool. */
void poolmem_registry_observe(const struct poolmem_registry_observer *observer);

/* Finds or creates a pool. The caller becomes a user, with a reference. */
struct poolmem_pool *poolmem_registry_open(const struct poolmem_ioc_attach *request,
					   bool *read_only);

/* One more user, with a reference, of a pool that has one. */
void poolmem_registry_join(struct poolmem_pool *pool);

/* Returns true for the last user. The reference stays with the caller. */
bool poolmem_registry_leave(struct poolmem_pool *pool);

/* May the calling task reach @pool by its id, through @asker? */
bool poolmem_registry_allows_id(const struct poolmem_client *asker,
				const struct poolmem_pool *pool);

/* For callers that only look: each returns a pool with a reference. */
struct poolmem_pool *poolmem_registry_find(const struct poolmem_client *client,
					   const struct poolmem_target *target, bool to_write);
struct poolmem_pool *poolmem_registry_get(u32 id);

/* The first pool whose id is at least *@id, which moves past it; NULL at the end. */
struct poolmem_pool *poolmem_registry_next(unsigned long *id);

/* For reclaim: it takes no mutex, and @visit runs under a spinlock. */
void poolmem_registry_visit(void (*visit)(struct poolmem_pool *, void *), void *context);

#endif
