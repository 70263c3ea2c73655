/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_CLIENT_H
#define POOLMEM_POOL_CLIENT_H

#include "budget/wait.h"
#include "pool/pool.h"

/* Any other fork has the origin of its parent. */
enum poolmem_origin {
	POOLMEM_OPENED,			/* from the device */
	POOLMEM_INVITED,		/* its descriptor is an invitation */
	POOLMEM_ACCEPTED,
	POOLMEM_FORKED_FROM_INVITED,
};

struct poolmem_client {
	struct mutex attach_lock;	/* setting @pool, and @watch */
	struct poolmem_pool *pool;	/* set once, after all else is ready */
	bool read_only;
	enum poolmem_origin origin;	/* accepting changes it, under @attach_lock */
	struct poolmem_account *account;	/* NULL once closed */

	struct poolmem_holder holder;	/* its lock is the client's, and guards the next three */
	struct poolmem_tcache_set tcaches;
	struct poolmem_identity identity;
	u64 reserved_bytes;

	struct poolmem_holdback holdback;
	atomic64_t ioctls;
	unsigned long cgroup;		/* its last caller's, for the shrinker */
	struct poolmem_waiter watch;
	wait_queue_head_t wait;		/* for budget */
};

/* NULL until the client is attached. */
static inline struct poolmem_pool *poolmem_client_pool(const struct poolmem_client *client)
{
	/* Pairs with the release in join_pool(). */
	return smp_load_acquire(&client->pool);
}

struct poolmem_client *poolmem_client_create(void);

/* If it has a pool, it must hold nothing, and the caller needs the holders' lock. */
void poolmem_client_destroy(struct poolmem_client *client);

/* Returns @err, the result of a request for @bytes, and remembers it if it is a refusal. */
int poolmem_client_note_result(struct poolmem_client *client, u64 bytes, int err);

/* @label NULL keeps the label. */
void poolmem_client_identify(struct poolmem_client *client, const char *label);

#endif
