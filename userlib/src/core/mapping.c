// SPDX-License-Identifier: MIT
/* Mapping a pool into the process. */

#include <sys/mman.h>

#include "mapping.h"

/*
 * Aligned buffers need an aligned base, and the kernel only aligns the mapping if it has huge
 * pages. So reserve a larger area, cut it down to an aligned one, and map the pool over that.
 */
int pm_map_pool(struct poolmem *pool, bool populate)
{
	const size_t slack = POOLMEM_MAX_ALIGNMENT;
	char *room = mmap(NULL, pool->length + slack, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t before;

	if (room == MAP_FAILED)
		return -1;

	before = -(uintptr_t)room % slack;
	if (before)
		munmap(room, before);
	munmap(room + before + pool->length, slack - before);
	pool->base = mmap(room + before, pool->length,
			  PROT_READ | (pool->is_writable ? PROT_WRITE : 0),
			  MAP_SHARED | MAP_FIXED | (populate ? MAP_POPULATE : 0), pool->fd, 0);
	if (pool->base != MAP_FAILED)
		return 0;
	pool->base = room + before;
	return -1;
}

void pm_unmap_pool(const struct poolmem *pool)
{
	if (pool->base)
		munmap(pool->base, pool->length);
}
