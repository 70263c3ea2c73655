// SPDX-License-Identifier: MIT
/* Allocating and freeing, beyond the fast paths. */

#include <stdlib.h>
#include <sys/param.h>

#include "buffers.h"
#include "fork.h"
#include "inspect.h"
#include "quarantine.h"
#include "stacks.h"

/* Below this, clearing a cached buffer is quicker than a system call. */
#define CLEAR_HERE_BELOW	(128 << 10)

static const struct poolmem_alloc_options default_options;

/* Also opens the fast path for this handle, unless it is inspected. */
static struct pm_cache *use_cache(struct poolmem *pool)
{
	struct pm_cache *cache = pm_cache_get(pool);

	if (cache && !pool->inspector) {
		pm_thread.area = cache->area;
		store_relaxed(&pm_thread.pool, pool);
	}
	return cache;
}

static unsigned int class_of(const struct poolmem *pool, uint64_t size)
{
	return size <= POOLMEM_CHUNK_SIZE ? pool->class_of[pm_size_cell(size)] : PM_HUGE;
}

/* Records a buffer fresh from the kernel. A fork since @epoch may have shared it. */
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

	/* The fast path takes for granted that whatever it pops has a state. */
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
	return adopt(pool, request->offset, class_of(pool, request->usable), epoch);
}

/* Up to a page, a multiple of an alignment has a class that is aligned to it. */
static void *alloc_from_cache(struct poolmem *pool, struct pm_cache *cache, size_t size,
			      int32_t timeout_ms)
{
	struct poolmem_ioc_alloc request = {
		.flags = POOLMEM_ALLOC_REFILL, .bytes = size, .timeout_ms = timeout_ms,
	};
	uintptr_t offset;
	bool hit, must_call_in;

	pm_stacks_enter(cache->area);
	hit = pm_stacks_pop(pool, cache->area, class_of(pool, size), &offset);
	must_call_in = pm_stacks_leave(cache->area);
	if (!hit)
		return alloc_from_kernel(pool, cache, &request);
	if (must_call_in)
		pm_cache_sync(pool);
	return pool->base + offset;
}

/* Returns 1 if the buffer has yet to be cleared, else 0 or -1. */
static int take_one(struct poolmem *pool, size_t size, void **buffer,
		    const struct poolmem_alloc_options *options)
{
	struct poolmem_ioc_alloc request = make_request(size, options);
	struct pm_cache *cache = use_cache(pool);

	if (!cache || !fits_a_cache(size, options)) {
		*buffer = alloc_from_kernel(pool, cache, &request);
		return *buffer ? 0 : -1;
	}
	*buffer = alloc_from_cache(pool, cache, roundup(size, options->alignment ?: 1),
				   options->timeout_ms);
	return *buffer ? options->flags == POOLMEM_ZERO : -1;
}

static int take_batch(struct poolmem *pool, size_t size, void **buffers, size_t count,
		      const struct poolmem_alloc_options *options)
{
	struct poolmem_ioc_alloc request = make_request(size, options);
	const unsigned int epoch = pm_fork_epoch();
	uint64_t *offsets = calloc(count, sizeof(*offsets));
	size_t i;
	int ret;

	if (!offsets)
		return -1;

	request.count = count;
	request.offsets = (uintptr_t)offsets;
	ret = ask_kernel(pool, use_cache(pool), &request);
	for (i = 0; !ret && i < count; i++)
		buffers[i] = adopt(pool, offsets[i], class_of(pool, request.usable), epoch);
	free(offsets);
	return ret;
}

/* As in the ABI, @count is 0 for one buffer that is no batch. */
static int take(struct poolmem *pool, size_t size, void **buffers, size_t count,
		const struct poolmem_alloc_options *options)
{
	return count ? take_batch(pool, size, buffers, count, options) :
		       take_one(pool, size, buffers, options);
}

/* Neither a red zone nor the quarantine is worth a failure or a wait. */
static int take_padded(struct poolmem *pool, size_t size, void **buffers, size_t count,
		       const struct poolmem_alloc_options *options)
{
	struct poolmem_alloc_options at_once = *options;
	const size_t padded = pm_inspect_pad(pool, size);
	int ret;

	at_once.timeout_ms = 0;
	do {
		ret = take(pool, padded, buffers, count, &at_once);
		if (ret >= 0 || errno != ENOMEM)
			return ret;
	} while (pm_quarantine_end(pool));
	return take(pool, size, buffers, count, options);
}

static int take_inspected(struct poolmem *pool, size_t size, void **buffers, size_t count,
			  const struct poolmem_alloc_options *options, const void *caller)
{
	const int ret = pool->inspector->poisons ?
				take_padded(pool, size, buffers, count, options) :
				take(pool, size, buffers, count, options);

	for (size_t i = 0; ret >= 0 && i < MAX(count, 1); i++)
		pm_inspect_allocated(pool, buffers[i], size, caller);
	return ret;
}

static void *alloc_one(struct poolmem *pool, size_t size,
		       const struct poolmem_alloc_options *options, const void *caller)
{
	void *buffer;
	const int ret = pool->inspector ? take_inspected(pool, size, &buffer, 0, options, caller) :
					  take_one(pool, size, &buffer, options);

	return ret > 0 ? memset(buffer, 0, size) : buffer;
}

void *pm_alloc_slowly(struct poolmem *pool, size_t size, const void *caller)
{
	return alloc_one(pool, size, &default_options, caller);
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
	if (pool->inspector)
		return take_inspected(pool, size, buffers, count, options, PM_CALLER);
	return take_batch(pool, size, buffers, count, options);
}

static bool free_to_stack(struct poolmem *pool, const struct pm_cache *cache, uintptr_t offset)
{
	bool hit;

	pm_stacks_enter(cache->area);
	hit = pm_stacks_push(pool, cache->area, offset);
	if (pm_stacks_leave(cache->area))
		pm_cache_sync(pool);
	return hit;
}

int pm_free_slowly(struct poolmem *pool, void *buffer)
{
	const uintptr_t offset = pm_offset(pool, buffer);
	struct poolmem_ioc_free request = { .offset = offset };
	const struct pm_cache *cache;
	unsigned int state;
	int ret;

	if (!buffer || (pool->inspector && pm_inspect_free(pool, buffer)))
		return 0;

	cache = use_cache(pool);
	if (cache && pm_is_covered(pool, offset) && free_to_stack(pool, cache, offset))
		return 0;

	state = pm_states_lose(pool, offset);
	if (state == PM_NOT_HELD)
		return pm_fail(EINVAL);
	if (cache && !pm_is_exclusive(state) && state != PM_UNKNOWN) {
		pm_cache_return(cache, offset);
		return 0;
	}

	if (cache) {
		request.cache = cache->id;
		request.flags = pm_is_exclusive(state) ? POOLMEM_FREE_TO_CACHE : 0;
	}
	ret = pm_ioctl(pool->fd, FREE, &request);
	pm_fork_wait();
	return ret;
}

/* Returns how many of @buffers it got through; errno tells why, if that is not all. */
static size_t free_stride(struct poolmem *pool, void *const *buffers, size_t count)
{
	uint64_t offsets[PM_STRIDE];
	struct poolmem_ioc_free request = {
		.offset = (uintptr_t)offsets, .cache = pm_cache_id(pool),
	};
	size_t done;
	int freed;

	for (done = 0; done < count; done++) {
		if (!buffers[done])
			continue;
		if (pool->inspector)
			free(pm_inspect_lose(pool, buffers[done]));
		offsets[request.count] = pm_offset(pool, buffers[done]);
		if (pm_states_lose(pool, offsets[request.count]) == PM_NOT_HELD) {
			errno = EINVAL;
			break;
		}
		request.count++;
	}

	freed = request.count ? pm_ioctl(pool->fd, FREE, &request) : 0;
	while ((int)request.count > MAX(freed, 0)) {
		if (buffers[--done])
			pm_states_gain(pool, offsets[--request.count]);
	}
	return done;
}

ssize_t poolmem_free_batch(struct poolmem *pool, void *const *buffers, size_t count)
{
	size_t done = 0, wanted = 0, freed = 0;

	while (done < count && freed == wanted) {
		wanted = MIN(count - done, PM_STRIDE);
		freed = free_stride(pool, buffers + done, wanted);
		done += freed;
	}
	return done || !count ? (ssize_t)done : -1;
}

int poolmem_free_all(struct poolmem *pool)
{
	if (pool->inspector)
		pm_inspect_free_all(pool);
	if (pm_states_change_all(pool, pm_states_forget))
		return -1;
	return pm_with_caches_idle(pool->fd, POOLMEM_IOC_FREE_ALL);
}
