// SPDX-License-Identifier: MIT
/* Freeing, when the fast path does not apply. */

#include <sys/param.h>

#include "borrow.h"
#include "fork.h"
#include "free.h"
#include "hooks.h"
#include "stacks.h"

static bool free_to_stack(struct poolmem *pool, const struct pm_cache *cache, uintptr_t offset)
{
	if (!pm_stacks_push(pool, cache->area, offset))
		return false;
	if (pm_stacks_want_sync(cache->area))
		pm_cache_sync(pool);
	return true;
}

int pm_free_slowly(struct poolmem *pool, void *buffer)
{
	const uintptr_t offset = pm_offset(pool, buffer);
	struct poolmem_ioc_free request = { .offset = offset };
	struct pm_cache *cache;
	unsigned int state;
	int ret;

	if (!buffer || (pool->hooks && pool->hooks->drop(pool, buffer, true)))
		return 0;

	cache = pm_cache_use(pool);
	state = pm_is_covered(pool, offset) ? load_relaxed(pm_state(pool, offset)) : PM_UNKNOWN;
	if (cache && pm_is_borrowed(state)) {
		if (!pm_borrow_return(cache, offset, state))
			pm_cache_return(cache, offset);
		return 0;
	}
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

/* Returns how many of @buffers it freed. If that is not all, errno says why. */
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
		if (pool->hooks)
			pool->hooks->drop(pool, buffers[done], false);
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
	pm_notify(pool, PM_EVENT_FREE_ALL);
	if (pm_states_change_all(pool, pm_states_forget))
		return -1;
	return pm_with_caches_idle(pool->fd, POOLMEM_IOC_FREE_ALL);
}
