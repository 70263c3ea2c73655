/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CACHE_H
#define POOLMEM_CACHE_H

#include "allowance.h"
#include "classes.h"

enum poolmem_recall {
	POOLMEM_RECALL_NONE,
	POOLMEM_RECALL_SURPLUS,		/* unused classes, and what is over the allowance */
	POOLMEM_RECALL_ALL,
};

/* The kernel's own view of one stack. The thread can write only its top. */
struct poolmem_stock {
	u16 capacity;
	s16 streak;			/* refills in a row; overflows count down */
	bool is_stale;
};

/*
 * Under its client's lock. The stacks may be changed only in a call from the
 * thread itself, or after the handshake in recall.c. While @capacity_bytes is 0
 * the thread cannot use them at all.
 */
struct poolmem_cache {
	struct poolmem_client *client;
	struct poolmem_cache_area *area;
	struct poolmem_share *share;
	struct poolmem_arena *arena;
	u32 ring_head;
	enum poolmem_recall recall;
	bool is_active;			/* since the idle timer last looked */
	bool is_parked;			/* the timer has stopped looking */
	u64 capacity_bytes;		/* of all stacks, were they full */
	struct poolmem_allowance allowance;
	DECLARE_BITMAP(stocked, POOLMEM_MAX_CLASS + 1);	/* the classes that have capacity */
	struct poolmem_stock stocks[POOLMEM_MAX_CLASS + 1];
};

/* Returns a descriptor for the area. */
int __must_check poolmem_cache_create(struct poolmem_client *client, u32 id);
int __must_check poolmem_cache_destroy(struct poolmem_client *client, u32 id);
int __must_check poolmem_cache_sync(struct poolmem_client *client, u32 id);
int __must_check poolmem_cache_put(struct poolmem_client *client, u32 id, u64 offset);

/* The rest need the client's lock. */

void poolmem_cache_destroy_all(struct poolmem_client *client);

/* Does the chores of a thread that has called in. NULL for id 0; an ERR_PTR() for a bad one. */
struct poolmem_cache *poolmem_cache_enter(struct poolmem_pass *pass, struct poolmem_client *client,
					  u32 id);

/* Tells the thread whether to call in after each entry that it puts on its ring. */
void poolmem_cache_update_wake(struct poolmem_cache *cache);
bool poolmem_cache_drain_ring(struct poolmem_pass *pass, struct poolmem_cache *cache);
void poolmem_cache_drain_rings(struct poolmem_client *client);

/* Gives up what was recalled, and lets the thread go on. It must not be busy. */
void poolmem_cache_answer(struct poolmem_pass *pass, struct poolmem_cache *cache);

/* Calls @visit for each run of cached offsets, which user space may be changing. */
typedef void poolmem_cached_fn(const u64 *offsets, unsigned int count, u32 size, void *context);
void poolmem_cache_visit_runs(struct poolmem_client *client, poolmem_cached_fn *visit,
			      void *context);

#endif
