// SPDX-License-Identifier: MIT
/* Allocating, when the fast path does not apply. */

#include <sys/param.h>

#include "alloc.h"
#include "fork.h"
#include "hooks.h"
#include "lend.h"
#include "stacks.h"

/* Below this, clearing a cached buffer is quicker than a system call. */
#define CLEAR_HERE_BELOW	(128 << 10)

static const struct poolmem_alloc_options default_options;

/* Sets a new buffer's state. If a fork ran since @epoch, the child may hold the buffer too. */
static void *adopt(struct poolmem *pool, uintptr_t offset, unsigned int class, unsigned int epoch)
{
	if (pm_is_covered(pool, offset)) {
		store_relaxed(pm_state(pool, offset), class);
		full_barrier();
		if (unlikely(epoch % 2 || epoch != pm_fork_epoch()))
			pm_states_share(pool, offset);
	}
	return pool->base + offset;
}

static int ask_kernel(struct poolmem *pool, struct pm_cache *cache,
		      struct poolmem_ioc_alloc *request)
{
	int ret;

	request->cache = cache ? cache->id : 0;
	ret = pm_ioctl(pool->fd, ALLOC, request);
	pm_fork_wait();

	/* The fast path assumes that every cached buffer has a state, so otherwise stop caching. */
	if (!ret && !pm_states_cover(pool, request->extent) && cache)
		pm_cache_retire(cache);
	return ret;
}

static struct poolmem_ioc_alloc make_request(size_t size,
					     const struct poolmem_alloc_options *options)
{
	return (struct poolmem_ioc_alloc){
		.flags = (options->flags & POOLMEM_ZERO ? POOLMEM_ALLOC_ZERO : 0) |
			 (options->flags & POOLMEM_COMMIT ? POOLMEM_ALLOC_COMMIT : 0),
		.bytes = size,
		.alignment = options->alignment,
		.timeout_ms = options->timeout_ms,
	};
}

static bool are_valid(const struct poolmem_alloc_options *options)
{
	return !(options->flags & ~(POOLMEM_ZERO | POOLMEM_COMMIT)) &&
	       powerof2(options->alignment) && pm_is_zero(options->spare, sizeof(options->spare));
}

static bool fits_a_cache(size_t size, const struct poolmem_alloc_options *options)
{
	return size - 1 < POOLMEM_CHUNK_SIZE && options->alignment <= POOLMEM_PAGE_SIZE &&
	       (!options->flags || (options->flags == POOLMEM_ZERO && size < CLEAR_HERE_BELOW));
}

static void *alloc_from_kernel(struct poolmem *pool, struct pm_cache *cache,
			       struct poolmem_ioc_alloc *request)
{
	const unsigned int epoch = pm_fork_epoch();

	if (ask_kernel(pool, cache, request))
		return NULL;
	return adopt(pool, request->offset, pm_class_of(pool, request->usable), epoch);
}

/* While the kernel wants a sync, a miss must reach it. */
static void *alloc_from_lanes(const struct poolmem *pool, struct pm_cache *cache, size_t size)
{
	if (!cache->lanes || size - 1 >= POOLMEM_CHUNK_SIZE || load_relaxed(&cache->area->stop))
		return NULL;
	return pm_lend_collect(cache, pm_class_of(pool, size));
}

static void *alloc_from_cache(struct poolmem *pool, struct pm_cache *cache, size_t size,
			      int32_t timeout_ms)
{
	struct poolmem_ioc_alloc request = {
		.flags = POOLMEM_ALLOC_REFILL, .bytes = size, .timeout_ms = timeout_ms,
	};
	uintptr_t offset;

	if (!pm_stacks_pop(pool, cache->area, pm_class_of(pool, size), &offset))
		return alloc_from_lanes(pool, cache, size) ?:
		       alloc_from_kernel(pool, cache, &request);
	if (pm_stacks_want_sync(cache->area))
		pm_cache_sync(pool);
	return pool->base + offset;
}

/* Returns 1 if the buffer has yet to be cleared, else 0 or -1. */
static int take_one(struct poolmem *pool, size_t size, void **buffer,
		    const struct poolmem_alloc_options *options)
{
	struct poolmem_ioc_alloc request = make_request(size, options);
	struct pm_cache *cache = pm_cache_use(pool);

	if (!cache || !fits_a_cache(size, options)) {
		*buffer = alloc_from_kernel(pool, cache, &request);
		return *buffer ? 0 : -1;
	}
	/* For alignments up to a page, rounding the size up selects a class that is aligned. */
	*buffer = alloc_from_cache(pool, cache, roundup(size, options->alignment ?: 1),
				   options->timeout_ms);
	return *buffer ? options->flags == POOLMEM_ZERO : -1;
}

static int take_batch(struct poolmem *pool, size_t size, void **buffers, size_t count,
		      const struct poolmem_alloc_options *options)
{
	struct poolmem_ioc_alloc request = make_request(size, options);
	const unsigned int epoch = pm_fork_epoch();
	uint64_t few[PM_STRIDE];
	uint64_t *offsets = count <= PM_STRIDE ? few : pm_calloc(count, sizeof(*offsets));
	size_t i;
	int ret;

	if (!offsets)
		return -1;

	/* Memcheck does not see the kernel fill the array, and would call it uninitialized. */
	memset(offsets, 0, count * sizeof(*offsets));
	request.count = count;
	request.offsets = (uintptr_t)offsets;
	ret = ask_kernel(pool, pm_cache_use(pool), &request);
	for (i = 0; !ret && i < count; i++)
		buffers[i] = adopt(pool, offsets[i], pm_class_of(pool, request.usable), epoch);
	if (offsets != few)
		pm_free(offsets);
	return ret;
}

int pm_alloc_buffers(struct poolmem *pool, size_t size, void **buffers, size_t count,
		     const struct poolmem_alloc_options *options)
{
	return count ? take_batch(pool, size, buffers, count, options) :
		       take_one(pool, size, buffers, options);
}

static void *alloc_one(struct poolmem *pool, size_t size,
		       const struct poolmem_alloc_options *options, const void *caller)
{
	void *buffer;
	const int ret = pool->hooks ? pool->hooks->alloc(pool, size, &buffer, 0, options, caller) :
				      take_one(pool, size, &buffer, options);

	return ret > 0 ? memset(buffer, 0, size) : buffer;
}

void *pm_alloc_slowly(struct poolmem *pool, size_t size, const void *caller)
{
	struct pm_cache *cache = pm_cache_use(pool);
	void *buffer = cache ? alloc_from_lanes(pool, cache, size) : NULL;

	return buffer ?: alloc_one(pool, size, &default_options, caller);
}

void *poolmem_alloc_with(struct poolmem *pool, size_t size,
			 const struct poolmem_alloc_options *options)
{
	options = options ?: &default_options;
	if (!are_valid(options))
		return pm_fail_null(EINVAL);
	return alloc_one(pool, size, options, PM_CALLER);
}

int poolmem_alloc_batch(struct poolmem *pool, size_t size, void **buffers, size_t count,
			const struct poolmem_alloc_options *options)
{
	options = options ?: &default_options;
	if (!count || count > POOLMEM_MAX_BATCH || !are_valid(options))
		return pm_fail(EINVAL);
	if (pool->hooks)
		return pool->hooks->alloc(pool, size, buffers, count, options, PM_CALLER);
	return take_batch(pool, size, buffers, count, options);
}
