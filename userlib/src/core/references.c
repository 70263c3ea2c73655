// SPDX-License-Identifier: MIT
/*
 * Retaining, linking and measuring buffers. The kernel cannot tell a cached buffer from one in
 * use, so these check the buffer's state first: a freed buffer must not gain a reference.
 */

#include "borrow.h"
#include "fork.h"
#include "hooks.h"
#include "references.h"
#include "states.h"

static struct poolmem_ioc_buffer make_request(uintptr_t offset, unsigned int state)
{
	return (struct poolmem_ioc_buffer){
		.flags = state == PM_NOT_HELD ? POOLMEM_BUFFER_LINKED : 0,
		.offset = offset,
	};
}

int poolmem_retain(struct poolmem *pool, void *buffer)
{
	const uintptr_t offset = pm_offset(pool, buffer);
	struct poolmem_ioc_buffer request = make_request(offset, pm_states_share(pool, offset));
	unsigned int state;

	if (pm_ioctl(pool->fd, RETAIN, &request))
		return -1;
	pm_fork_wait();
	state = pm_states_gain(pool, offset);
	if (pool->hooks)
		pool->hooks->gain(pool, buffer, 0, state, "retained", PM_CALLER);
	pm_expose(pool, state == PM_NOT_HELD ? NULL : buffer);
	return 0;
}

int poolmem_link(struct poolmem *pool, void *parent, void *child)
{
	struct poolmem_ioc_link request = {
		.parent = pm_offset(pool, parent), .child = pm_offset(pool, child),
	};

	if (pm_states_share(pool, request.parent) == PM_NOT_HELD ||
	    pm_states_share(pool, request.child) == PM_NOT_HELD)
		return pm_fail(EINVAL);
	return pm_ioctl(pool->fd, LINK, &request);
}

/* 0 if the kernel knows, now that the loan has become a reference. */
static size_t borrowed_size(struct poolmem *pool, uintptr_t offset)
{
	struct pm_cache *cache = pm_cache_use(pool);

	if (cache)
		return pm_borrow_size(cache, offset);
	pm_borrow_settle(pool, offset);
	return 0;
}

size_t poolmem_usable_size(struct poolmem *pool, const void *buffer)
{
	const uintptr_t offset = pm_offset(pool, buffer);
	const unsigned int state = pm_states_get(pool, offset);
	struct poolmem_ioc_buffer request = make_request(offset, state);
	const size_t unpoisoned = pool->hooks ? pool->hooks->usable_size(pool, buffer) : 0;
	const size_t borrowed = pm_is_borrowed(state) ? borrowed_size(pool, offset) : 0;

	if (unpoisoned || borrowed)
		return unpoisoned ?: borrowed;
	if (pm_is_exclusive(state) && state != PM_HUGE)
		return pool->class_sizes[state];
	return pm_ioctl(pool->fd, QUERY, &request) ? 0 : request.usable;
}

size_t pm_held_size(struct poolmem *pool, const void *buffer)
{
	if (pm_states_get(pool, pm_offset(pool, buffer)) != PM_NOT_HELD)
		return poolmem_usable_size(pool, buffer);
	errno = EINVAL;
	return 0;
}

void *poolmem_buffer_of(struct poolmem *pool, const void *address)
{
	struct poolmem_ioc_buffer request = { .offset = pm_offset(pool, address) };

	if (pm_ioctl(pool->fd, LOCATE, &request))
		return NULL;
	return poolmem_usable_size(pool,
				   pool->base + request.offset) ? pool->base + request.offset :
									 NULL;
}

int poolmem_is_sole(struct poolmem *pool, const void *buffer)
{
	struct poolmem_ioc_buffer request = { .offset = pm_offset(pool, buffer) };
	unsigned int state = pm_states_get(pool, request.offset);

	if (pm_is_exclusive(state))
		return 1;
	if (pm_is_borrowed(state))
		state = pm_borrow_settle(pool, request.offset);
	return state == PM_NOT_HELD ? pm_fail(EINVAL) : pm_ioctl(pool->fd, IS_SOLE, &request);
}
