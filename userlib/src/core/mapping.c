// SPDX-License-Identifier: MIT
/* Mapping a pool into the process. */

#include <sys/mman.h>

#include "mapping.h"

#define RESERVATION	(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/*
 * Aligned buffers need an aligned base, and the kernel only aligns the mapping if it has huge
 * pages. So reserve a larger area, cut it down to an aligned one, and map the pool over that.
 */
int pm_map_pool(struct poolmem *pool, bool populate)
{
	const size_t slack = POOLMEM_MAX_ALIGNMENT;
	char *room = mmap(NULL, pool->length + slack, PROT_NONE, RESERVATION, -1, 0);
	size_t before;
	char *base;

	if (room == MAP_FAILED)
		return -1;

	before = -(uintptr_t)room % slack;
	if (before)
		munmap(room, before);
	munmap(room + before + pool->length, slack - before);
	base = mmap(room + before, pool->length, PROT_READ | (pool->is_writable ? PROT_WRITE : 0),
		    MAP_SHARED | MAP_FIXED | (populate ? MAP_POPULATE : 0), pool->fd, 0);
	pool->base = base != MAP_FAILED ? base : room + before;
	return base != MAP_FAILED ? 0 : -1;
}

/* Clears the base first, or a concurrent fork's child might replace the next mapping there. */
void pm_unmap_pool(struct poolmem *pool)
{
	char *base = __atomic_exchange_n(&pool->base, NULL, __ATOMIC_SEQ_CST);

	if (base)
		munmap(base, pool->length);
}

void pm_replace_mapping(struct poolmem *pool)
{
	/* Only the part that has held buffers, since strict overcommit charges for all of it. */
	const size_t used = pool->cannot_cover ? pool->length :
						 pool->covered * POOLMEM_MIN_ALIGNMENT;

	if (!pool->base || pool->is_replaced)
		return;
	pool->is_replaced = true;
	if (mmap(pool->base, pool->length, PROT_NONE, RESERVATION | MAP_FIXED, -1, 0) == MAP_FAILED)
		pm_unmap_pool(pool);
	else if (pm_handle_is_referenced(pool))
		mprotect(pool->base, used, PROT_READ | PROT_WRITE);
}
