/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_WAITERS_H
#define POOLMEM_WAITERS_H

#include "types.h"

enum poolmem_patience {
	POOLMEM_WATCHES,	/* only wants to know when the bytes are there */
	POOLMEM_TRIES,		/* takes them, but soon gives up */
	POOLMEM_QUEUES,		/* takes them, and holds up later requests */
};

struct poolmem_waiter {
	struct list_head node;
	struct poolmem_account *account;
	struct poolmem_account *short_at;	/* NULL once served */
	u64 bytes;
	enum poolmem_patience patience;
	wait_queue_head_t *wake;
};

/* Serves those that it can, in order, and works out what holds up the rest. Needs the lock. */
void poolmem_waiters_serve(struct poolmem_pool *pool);

/* The same, for a caller without the lock. */
void poolmem_waiters_announce(struct poolmem_pool *pool);

void poolmem_waiters_enqueue(struct poolmem_pool *pool, struct poolmem_waiter *waiter);

/* Returns whether it was served. */
bool poolmem_waiters_dequeue(struct poolmem_pool *pool, struct poolmem_waiter *waiter);

/* Freeing the parent's buffer may now serve a waiter of the child's account. */
void poolmem_waiters_note_link(struct poolmem_pool *pool, const struct poolmem_account *parent,
			       const struct poolmem_account *child);

static inline bool poolmem_waiter_is_served(const struct poolmem_waiter *waiter)
{
	return !READ_ONCE(waiter->short_at);
}

#endif
