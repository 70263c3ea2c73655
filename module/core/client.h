/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CLIENT_H
#define POOLMEM_CLIENT_H

#include "depot.h"
#include "pool.h"
#include "waiters.h"

struct poolmem_client {
	struct mutex attach_lock;	/* setting @pool, and @watch */
	struct poolmem_pool *pool;	/* set once, after the next three */
	u32 id;
	bool read_only;
	struct poolmem_account *account;	/* NULL once closed */

	struct mutex lock;		/* what follows, and the caches */
	struct list_head holds;
	unsigned int references;
	unsigned int held_buffers;
	u64 held_bytes;
	u64 reserved_bytes;
	struct poolmem_arena *arena;	/* for allocations that name no cache */
	struct xarray caches;
	unsigned int cache_count;
	struct poolmem_depot depot;
	struct poolmem_identity identity;
	bool has_allocated;
	bool awaits_barrier;		/* a recall of its caches is under way */
	bool is_closed;
	unsigned long closed_at;
	unsigned long next_look;
	u64 held_back_bytes;

	atomic64_t account_bits;	/* the lineages of all that it has held */
	atomic64_t ioctls;
	struct poolmem_waiter watch;
	wait_queue_head_t wait;		/* for budget */
};

/* NULL until the client is attached. */
static inline struct poolmem_pool *poolmem_client_pool(const struct poolmem_client *client)
{
	/* Pairs with the release in enrol(). */
	return smp_load_acquire(&client->pool);
}

struct poolmem_client *poolmem_client_create(void);
void poolmem_client_destroy(struct poolmem_client *client);
int __must_check poolmem_client_attach(struct poolmem_client *client,
				       const struct poolmem_ioc_attach *request);

/* @label NULL keeps the label. */
void poolmem_client_identify(struct poolmem_client *client, const char *label);

/* Both return a descriptor. */
int __must_check poolmem_client_invite(struct poolmem_client *host, bool read_only, u64 limit,
				       u64 guarantee);
int __must_check poolmem_client_fork(struct poolmem_client *parent);

/* Takes it off the pool's list. The caller holds clients_lock. */
void poolmem_client_strike(struct poolmem_client *client);

#endif
