/* SPDX-License-Identifier: MIT */
#ifndef PM_CACHE_H
#define PM_CACHE_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* One thread's cache for one handle. Its thread frees it; closing the handle only empties it. */
struct pm_cache {
	struct poolmem *pool;			/* NULL once the handle is closed */
	struct poolmem_cache_area *area;	/* NULL if the kernel gave none */
	uint32_t id;				/* 0 if so */
	unsigned int retry_in;			/* without an area: calls until the next try */
	struct pm_lane *lanes;			/* that its thread has joined */
	bool is_reading_lane;			/* so no lane of the handle may be freed */
	struct pm_thread *thread;
	struct pm_cache *next_of_thread;

	struct pm_link link;			/* among its handle's caches, or the closed */
};

/* fast.c relies on @pool being first. */
struct pm_thread {
	const struct poolmem *pool;		/* the handle that the fast path serves */
	struct poolmem_cache_area *area;	/* of that handle's cache */
	struct pm_cache *cache;
	struct pm_cache *caches;
	bool is_exiting;
};

/* lib.mk chooses how thread-local data is reached, which differs between the two libraries. */
extern __thread struct pm_thread pm_thread;

struct pm_cache *pm_cache_switch(struct poolmem *pool);

/*
 * Returns the calling thread's cache, which is created on first use, or NULL if it cannot have
 * one. Unless the handle has hooks, the thread's fast path serves this handle from now on.
 */
static inline struct pm_cache *pm_cache_use(struct poolmem *pool)
{
	return load_relaxed(&pm_thread.pool) == pool ? pm_thread.cache : pm_cache_switch(pool);
}

/* The id of the calling thread's cache if it has one already, else 0. */
uint32_t pm_cache_id(const struct poolmem *pool);

/* Likewise, but only while its ring has entries: naming a cache costs the kernel a lock. */
uint32_t pm_cache_id_to_drain(const struct poolmem *pool);

/* Makes the CACHE_SYNC call that the kernel has asked for. Keeps errno. */
void pm_cache_sync(const struct poolmem *pool);

/* Hands a reference back through the ring. */
void pm_cache_return(const struct pm_cache *cache, uintptr_t offset);

/* Destroys the calling thread's cache, and does not try to create it again. */
void pm_cache_retire(struct pm_cache *cache);

/* Unmaps every thread's cache of a handle that is being closed. Needs the lock. */
void pm_cache_close_all(struct poolmem *pool);

/* Frees all caches in a fork's child, which inherits neither their areas nor their threads. */
void pm_cache_forget_all(void);

#pragma GCC visibility pop

#endif
