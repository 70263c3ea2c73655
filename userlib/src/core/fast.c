// SPDX-License-Identifier: MIT
/* The fast paths: no system call, no lock and no atomic instruction. */

#include "alloc.h"
#include "free.h"
#include "stacks.h"

static __attribute__((noinline, cold)) void *sync_after_alloc(struct poolmem *pool, void *buffer)
{
	pm_cache_sync(pool);
	return buffer;
}

static __attribute__((noinline, cold)) int sync_after_free(struct poolmem *pool)
{
	pm_cache_sync(pool);
	return 0;
}

__attribute__((aligned(64))) void *poolmem_alloc(struct poolmem *pool, size_t size)
{
	struct poolmem_cache_area *area = pm_thread.area;
	uintptr_t offset;
	size_t class;

	if (unlikely(load_relaxed(&pm_thread.pool) != pool || size - 1 >= POOLMEM_CHUNK_SIZE))
		return pm_alloc_slowly(pool, size, PM_CALLER);

	class = pool->class_of[pm_size_cell(size)];
	pm_stacks_enter(area);
	if (unlikely(!pm_stacks_pop(pool, area, class, &offset))) {
		pm_stacks_leave(area);
		return pm_alloc_slowly(pool, size, PM_CALLER);
	}
	if (unlikely(pm_stacks_leave(area)))
		return sync_after_alloc(pool, pool->base + offset);
	return pool->base + offset;
}

__attribute__((aligned(64))) int poolmem_free(struct poolmem *pool, void *buffer)
{
	struct poolmem_cache_area *area = pm_thread.area;
	const uintptr_t offset = pm_offset(pool, buffer);

	if (unlikely(load_relaxed(&pm_thread.pool) != pool || !pm_is_covered(pool, offset)))
		return pm_free_slowly(pool, buffer);

	pm_stacks_enter(area);
	if (unlikely(!pm_stacks_push(pool, area, offset))) {
		pm_stacks_leave(area);
		return pm_free_slowly(pool, buffer);
	}
	if (unlikely(pm_stacks_leave(area)))
		return sync_after_free(pool);
	return 0;
}
