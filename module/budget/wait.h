/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_BUDGET_WAIT_H
#define POOLMEM_BUDGET_WAIT_H

#include "budget/account.h"

enum poolmem_wait_mode {
	POOLMEM_WAIT_WATCH,	/* only wants to know when the bytes are there */
	POOLMEM_WAIT_TRY,	/* charges them, but does not sleep */
	POOLMEM_WAIT_QUEUE,	/* charges them, and holds up later requests */
};

struct poolmem_waiter {
	struct list_head node;
	struct poolmem_account *account;
	struct poolmem_account *short_at;	/* NULL once served */
	struct poolmem_account *starves;	/* the same, but NULL if it can never fit */
	u64 bytes;
	enum poolmem_wait_mode mode;
	wait_queue_head_t *wake;
};

/* Serves those that it can, in order, and works out what holds up the rest. Needs the lock. */
void poolmem_waiters_serve(struct poolmem_budget *budget);

/* The same, for a caller without the lock. */
void poolmem_waiters_wake(struct poolmem_budget *budget);

void poolmem_waiters_enqueue(struct poolmem_budget *budget, struct poolmem_waiter *waiter);

/* Returns whether it was served. */
bool poolmem_waiters_dequeue(struct poolmem_budget *budget, struct poolmem_waiter *waiter);

/* Freeing the parent's buffer may now serve a waiter of the child's account. */
void poolmem_waiters_note_link(struct poolmem_budget *budget, const struct poolmem_account *parent,
			       const struct poolmem_account *child);

static inline bool poolmem_waiter_is_served(const struct poolmem_waiter *waiter)
{
	return !READ_ONCE(waiter->short_at);
}

#endif
