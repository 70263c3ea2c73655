/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_TCACHE_H
#define POOLMEM_TCACHE_TCACHE_H

#include "ref/batch.h"
#include "tcache/allowance.h"
#include "tcache/area.h"

struct poolmem_tcaches;

enum poolmem_recall_reason {
	POOLMEM_RECALL_FOR_IDLE,
	POOLMEM_RECALL_FOR_WAITERS,
	POOLMEM_RECALL_FOR_ALL,
};

/* Takes back the free buffers that higher layers keep. Returns whether they may have more. */
typedef bool poolmem_recall_t(struct poolmem_tcaches *tcaches, enum poolmem_recall_reason reason);

/* What all of a pool's tcaches have in common. */
struct poolmem_tcaches {
	struct poolmem_refs *refs;
	struct list_head sets;		/* under the holders' lock */
	poolmem_recall_t *recall_others;
	struct poolmem_work shortage_work;
	atomic64_t recalls;
	unsigned int area_length;
};

/* See depot.c. The client holds these buffers like any others. */
struct poolmem_depot {
	u64 bytes;
	u64 room;			/* the sum of the caches' shares */
	unsigned int buffers;
	struct list_head by_age;
	struct hlist_head by_class[POOLMEM_MAX_CLASS + 1];
};

/* One client's tcaches, under its holder's lock. */
struct poolmem_tcache_set {
	struct poolmem_tcaches *tcaches;
	struct poolmem_holder *holder;
	struct poolmem_account *account;
	bool read_only;

	struct list_head node;
	struct xarray caches;
	unsigned int count;
	struct poolmem_depot depot;
	struct poolmem_arena *arena;	/* for allocations that name no cache */
	bool has_allocated;
	bool awaits_barrier;		/* a recall of its caches is under way */
};

enum poolmem_recall_level {
	POOLMEM_RECALL_NONE,
	POOLMEM_RECALL_SURPLUS,		/* unused classes, and what is over the allowance */
	POOLMEM_RECALL_ALL,
};

/* The kernel's state for one class. The buffers are on a stack in the shared area. */
struct poolmem_tcache_bin {
	struct poolmem_block block;
	u16 capacity;
	u16 freed;			/* entries that were recalled from under a busy thread */
	u16 misses;			/* recent ones */
	s8 streak;			/* refills in a row; overflows count down */
	bool is_stale;
};

/*
 * Under its client's lock. The stacks may be changed only in a call from the
 * thread itself, or after the handshake in recall.c. While @capacity_bytes is 0
 * the thread cannot use them at all.
 */
struct poolmem_tcache {
	struct poolmem_tcache_set *set;
	struct poolmem_cache_area *area;
	struct poolmem_share *share;
	struct pid *process;		/* whose threads may use the area */
	struct poolmem_area_use area_use;
	struct poolmem_arena *arena;
	u32 ring_head;
	enum poolmem_recall_level recall;
	bool is_active;			/* since the idle timer last looked */
	bool is_parked;			/* the idle timer skips it until it calls in */
	bool was_busy;			/* recalled in mid-call: only the thread may clear stop */
	unsigned int misses;
	unsigned int latest_class;	/* for which it has made way; see fill.c */
	u64 capacity_bytes;		/* of all stacks, were they full */
	u64 depot_share;		/* its part of the depot's room */
	struct poolmem_allowance allowance;
	DECLARE_BITMAP(open_bins, POOLMEM_MAX_CLASS + 1);	/* the classes that have capacity */
	struct poolmem_tcache_bin bins[POOLMEM_MAX_CLASS + 1];
};

void poolmem_tcaches_init(struct poolmem_tcaches *tcaches, struct poolmem_refs *refs);

/* Both need the holders' lock. The caller of the first has set the set's first four fields. */
void poolmem_tcache_set_add(struct poolmem_tcache_set *set);
void poolmem_tcache_set_remove(struct poolmem_tcache_set *set);

/* Returns a descriptor for the area. */
int __must_check poolmem_tcache_create(struct poolmem_tcache_set *set, u32 id);
int __must_check poolmem_tcache_destroy(struct poolmem_tcache_set *set, u32 id);
int __must_check poolmem_tcache_sync(struct poolmem_tcache_set *set, u32 id);
int __must_check poolmem_tcache_put(struct poolmem_tcache_set *set, u32 id, u64 offset);

/* The rest need the client's lock. */

void poolmem_tcache_destroy_all(struct poolmem_tcache_set *set);

/* Is @hold the only reference to a buffer of the client's account? Its arena is locked. */
bool poolmem_tcache_set_owns(const struct poolmem_tcache_set *set, struct poolmem_hold *hold);

/*
 * For each ioctl that names a cache: finishes a pending recall and drains the
 * ring. Returns the cache, NULL for id 0, or an ERR_PTR() for an unknown id.
 */
struct poolmem_tcache *poolmem_tcache_enter(struct poolmem_batch *batch,
					    struct poolmem_tcache_set *set, u32 id);

/* Tells the thread whether to call in after each entry that it puts on its ring. */
void poolmem_tcache_update_wake(struct poolmem_tcache *cache);

/* The same for every cache of the set. Drain the rings after it. */
void poolmem_tcache_update_wakes(struct poolmem_tcache_set *set);

bool poolmem_tcache_drain_ring(struct poolmem_batch *batch, struct poolmem_tcache *cache);
void poolmem_tcache_drain_rings(struct poolmem_tcache_set *set);

/* Frees what was recalled, and reopens the stacks. The thread must not be busy. */
void poolmem_tcache_finish_recall(struct poolmem_batch *batch, struct poolmem_tcache *cache);

/* Calls @visit for each run of cached offsets, which user space may be changing. */
void poolmem_tcache_visit_cached(struct poolmem_tcache_set *set, poolmem_cached_fn *visit,
				 void *context);

#endif
