// SPDX-License-Identifier: MIT
/* Offsets, addresses, and what else can be read off a handle. */

#include "inspect.h"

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
	if (pool->inspector)
		pm_inspect_look(pool, pool->base + offset);
	return pool->base + offset;
}

void *poolmem_base(const struct poolmem *pool)
{
	if (pool->inspector)
		pm_inspect_look(pool, NULL);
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
	/* With the descriptor, the caller can invite and wait unseen. */
	if (pool->inspector)
		pm_inspect_share(pool);
	return pool->fd;
}
