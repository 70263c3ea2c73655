// SPDX-License-Identifier: MIT
/* Creating and destroying thread caches, and their return rings. */

#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cache.h"
#include "client.h"
#include "fork.h"
#include "lane.h"
#include "thread_exit.h"

#define CALLS_BETWEEN_RETRIES	4096

__thread struct pm_thread pm_thread;

/* The caches of closed handles, until their threads free them. Under the lock. */
static struct pm_list closed_caches;

static void destroy_in_kernel(const struct poolmem *pool, uint32_t id)
{
	struct poolmem_ioc_cache request = { .cache = id };

	pm_ioctl(pool->fd, CACHE_DESTROY, &request);
}

static void unmap_area(struct pm_cache *cache)
{
	/* Disable the thread's fast path. If that served another handle, it costs one slow call. */
	store_relaxed(&cache->thread->pool, NULL);
	pm_lanes_leave_all(cache);
	if (cache->area)
		munmap(cache->area, cache->pool->cache_length);
	cache->area = NULL;
	cache->id = 0;
}

static void detach(struct pm_cache *cache)
{
	unmap_area(cache);
	pm_list_remove(&cache->link);
	pm_list_add(&closed_caches, &cache->link);
	store_relaxed(&cache->pool, NULL);
}

static void release_area(struct pm_cache *cache)
{
	if (cache->id && pm_client_check(cache->pool))
		destroy_in_kernel(cache->pool, cache->id);
	unmap_area(cache);
}

static void free_detached(void)
{
	struct pm_cache **link = &pm_thread.caches, *cache;

	while ((cache = *link)) {
		if (cache->pool) {
			link = &cache->next_of_thread;
		} else {
			*link = cache->next_of_thread;
			pm_list_remove(&cache->link);
			free(cache);
		}
	}
}

static void on_thread_exit(void)
{
	struct pm_cache *cache;

	pm_thread.is_exiting = true;
	pm_lock_enter();
	for (cache = pm_thread.caches; cache; cache = cache->next_of_thread) {
		if (cache->pool) {
			release_area(cache);
			detach(cache);
		}
	}
	free_detached();
	pm_lock_leave();
}

static void free_list(struct pm_list *caches)
{
	struct pm_cache *cache;

	pm_list_for_each(cache, caches, link)
		free(cache);
	caches->first = NULL;
}

/* Threads outlive a plugin, and must not call into it when they exit. */
static void __attribute__((destructor(101))) on_unload(void)
{
	struct pm_cache *cache;

	if (!pm_is_in_plugin())
		return;

	if (pm_lock_enter_if_unused()) {
		pm_list_for_each(cache, &closed_caches, link)
			cache->thread->caches = NULL;
		free_list(&closed_caches);
		pm_lock_leave();
	}
	pm_thread_exit_cancel_all();
}

static void map_area(struct pm_cache *cache)
{
	struct poolmem *pool = cache->pool;
	struct poolmem_ioc_cache request = { .cache = ++pool->last_cache_id };
	const int fd = pm_ioctl(pool->fd, CACHE_CREATE, &request);
	void *area;

	cache->retry_in = CALLS_BETWEEN_RETRIES;
	if (fd < 0)
		return;

	area = mmap(NULL, pool->cache_length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (area == MAP_FAILED) {
		destroy_in_kernel(pool, request.cache);
		return;
	}
	cache->area = area;
	cache->id = request.cache;
}

static struct pm_cache *add_cache(struct poolmem *pool)
{
	struct pm_cache *cache;

	if (!pm_thread_exit_register(on_thread_exit))
		return NULL;
	cache = calloc(1, sizeof(*cache));
	if (!cache)
		return NULL;

	free_detached();
	cache->pool = pool;
	cache->thread = &pm_thread;
	cache->next_of_thread = pm_thread.caches;
	pm_thread.caches = cache;
	pm_list_add(&pool->caches, &cache->link);
	return cache;
}

static struct pm_cache *find(const struct poolmem *pool)
{
	struct pm_cache *cache = pm_thread.caches;

	while (cache && load_relaxed(&cache->pool) != pool)
		cache = cache->next_of_thread;
	return cache;
}

static struct pm_cache *find_or_create(struct poolmem *pool)
{
	struct pm_cache *cache = find(pool);
	int saved_errno;

	if (likely(cache && cache->area))
		return cache;
	if (!pool->uses_caches || pm_thread.is_exiting || (cache && --cache->retry_in))
		return NULL;

	saved_errno = errno;
	pm_lock_enter();
	cache = cache ?: add_cache(pool);
	if (cache)
		map_area(cache);
	pm_lock_leave();
	errno = saved_errno;
	return cache && cache->area ? cache : NULL;
}

struct pm_cache *pm_cache_switch(struct poolmem *pool)
{
	struct pm_cache *cache = find_or_create(pool);

	if (cache && !pool->hooks) {
		pm_thread.area = cache->area;
		pm_thread.cache = cache;
		store_relaxed(&pm_thread.pool, pool);
	}
	return cache;
}

uint32_t pm_cache_id(const struct poolmem *pool)
{
	const struct pm_cache *cache = find(pool);

	return cache ? cache->id : 0;
}

uint32_t pm_cache_id_to_drain(const struct poolmem *pool)
{
	const struct pm_cache *cache = find(pool);
	const struct poolmem_cache_area *area = cache ? cache->area : NULL;

	if (area && load_relaxed(&area->ring_tail) != load_relaxed(&area->ring_head))
		return cache->id;
	return 0;
}

void pm_cache_sync(const struct poolmem *pool)
{
	struct poolmem_ioc_cache request = { .cache = pm_cache_id(pool) };
	const int saved_errno = errno;

	pm_ioctl(pool->fd, CACHE_SYNC, &request);
	/* A fork's child does not inherit a buffer that this thread was popping. */
	pm_fork_wait();
	errno = saved_errno;
}

void pm_cache_return(const struct pm_cache *cache, uintptr_t offset)
{
	struct poolmem_cache_area *area = cache->area;
	const uint32_t tail = load_relaxed(&area->ring_tail);

	if (tail - load_acquire(&area->ring_head) >= POOLMEM_RING_ENTRIES)
		pm_cache_sync(cache->pool);

	store_relaxed(&area->ring[tail % POOLMEM_RING_ENTRIES], offset);
	store_release(&area->ring_tail, tail + 1);
	/* Either a new waiter sees this entry, or we see the ring_wake that it set. */
	full_barrier();
	if (load_relaxed(&area->ring_wake))
		pm_cache_sync(cache->pool);
}

void pm_cache_retire(struct pm_cache *cache)
{
	pm_lock_enter();
	release_area(cache);
	cache->retry_in = UINT_MAX;
	pm_lock_leave();
}

void pm_cache_close_all(struct poolmem *pool)
{
	struct pm_cache *cache;

	pm_list_for_each(cache, &pool->caches, link)
		detach(cache);
	free_detached();
	pm_lanes_free_finished(pool, true);
}

void pm_cache_forget_all(void)
{
	struct poolmem *pool;

	pm_list_for_each(pool, &pm_handles, handles)
		free_list(&pool->caches);
	free_list(&closed_caches);
	pm_thread.pool = NULL;
	pm_thread.caches = NULL;
	pm_thread_exit_reset();
}
