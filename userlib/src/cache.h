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
	unsigned int retry_in;			/* calls until it is asked again */
	struct pm_thread *thread;
	struct pm_cache *next_of_thread;

	LIST_ENTRY(pm_cache) of_pool;
};

struct pm_thread {
	const struct poolmem *pool;		/* the fast path is open for this handle */
	struct poolmem_cache_area *area;	/* its area */
	struct pm_cache *caches;
	bool is_exiting;
};

extern __thread struct pm_thread pm_thread __attribute__((tls_model("initial-exec")));

/* The calling thread's cache, made on first use. NULL if it has to do without. */
struct pm_cache *pm_cache_get(struct poolmem *pool);

/* The id of the calling thread's cache if it has one already, else 0. */
uint32_t pm_cache_id(const struct poolmem *pool);

/* Likewise, but only while its ring has entries: naming a cache costs the kernel a lock. */
uint32_t pm_cache_id_to_drain(const struct poolmem *pool);

/* Calls in, as the kernel has asked. It keeps errno. */
void pm_cache_sync(const struct poolmem *pool);

/* Hands a reference back through the ring. */
void pm_cache_return(const struct pm_cache *cache, uintptr_t offset);

/* Gives the calling thread's cache back for good. */
void pm_cache_retire(struct pm_cache *cache);

/* Both need the lock. The second is for a fork's child, which has no areas and one thread. */
void pm_cache_close_all(struct poolmem *pool);
void pm_cache_forget_all(struct poolmem *pool);

#pragma GCC visibility pop

#endif
