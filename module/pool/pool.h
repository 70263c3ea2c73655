/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_POOL_H
#define POOLMEM_POOL_POOL_H

#include "ipc/channel.h"
#include "os/key.h"
#include "pool/refusals.h"
#include "reclaim/holdback.h"
#include "reclaim/pressure.h"

/* A pool's entry in the registry, under its lock. Open clients and channel ends are the users. */
struct poolmem_registration {
	unsigned int users;
	u32 creator;			/* a real user id */
	u32 effective_creator;
	struct poolmem_key *key;	/* NULL if anonymous */
	void *observer_data;
};

/* Under the holders' lock. Closed clients stay in @all while they hold buffers back. */
struct poolmem_clients {
	struct xarray all;
	u32 next_id;
	unsigned int open;
	u64 ioctls_of_departed;
};

/* Each user has a reference, and so has each caller that is only looking at the pool. */
struct poolmem_pool {
	struct kref kref;
	u32 flags;			/* POOLMEM_POOL_* */
	atomic64_t failures;		/* see struct poolmem_totals */
	struct poolmem_registration registration;

	/* One for each layer, lowest first. */
	struct poolmem_backing *backing;
	struct poolmem_meta meta;
	struct poolmem_heap heap;
	struct poolmem_budget budget;
	struct poolmem_refs refs;
	struct poolmem_tcaches tcaches;
	struct poolmem_channels channels;
	struct poolmem_trimmer trimmer;
	struct poolmem_pressure pressure;
	struct poolmem_reaper reaper;
	struct poolmem_clients clients;
	struct poolmem_refusals refusals;
};

static inline u32 poolmem_pool_id(const struct poolmem_pool *pool)
{
	return pool->refs.pool_id;
}

/* @end_closed is called whenever one of its channel ends has been released. */
struct poolmem_pool *poolmem_pool_create(const struct poolmem_ioc_attach *request,
					 void (*end_closed)(struct poolmem_channels *channels));
void poolmem_pool_put(struct poolmem_pool *pool);

#endif
