// SPDX-License-Identifier: MIT
/* Converting between offsets and addresses, and the handle's other accessors. */

#include "hooks.h"

int poolmem_contains(const struct poolmem *pool, const void *address)
{
	return pm_offset(pool, address) < pool->length;
}

uint64_t poolmem_offset(const struct poolmem *pool, const void *address)
{
	if (poolmem_contains(pool, address))
		return pm_offset(pool, address);
	errno = EINVAL;
	return POOLMEM_NO_OFFSET;
}

void *poolmem_address(const struct poolmem *pool, uint64_t offset)
{
	if (offset >= pool->length)
		return pm_fail_null(EINVAL);
	pm_expose(pool, pool->base + offset);
	return pool->base + offset;
}

void *poolmem_base(const struct poolmem *pool)
{
	pm_expose(pool, NULL);
	return pool->base;
}

size_t poolmem_length(const struct poolmem *pool)
{
	return pool->length;
}

int poolmem_is_writable(const struct poolmem *pool)
{
	return pool->is_writable;
}

int poolmem_fd(const struct poolmem *pool)
{
	/* With the descriptor, the caller can invite or wait without the library's knowledge. */
	pm_notify(pool, PM_EVENT_SHARE);
	return pool->fd >= 0 ? pool->fd : pm_fail(EBADF);
}
