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

/* A handle with hooks never gets here, so the slow path has no use for the caller's address. */
static inline __attribute__((always_inline)) void *
alloc_from(struct poolmem *pool, size_t size, struct poolmem_cache_area *area)
{
	uintptr_t offset;

	if (unlikely(!pm_stacks_pop(pool, area, pm_class_of(pool, size), &offset)))
		return pm_alloc_slowly(pool, size, NULL);
	if (unlikely(pm_stacks_want_sync(area)))
		return sync_after_alloc(pool, pool->base + offset);
	return pool->base + offset;
}

static inline __attribute__((always_inline)) int
free_to(struct poolmem *pool, void *buffer, struct poolmem_cache_area *area)
{
	const uintptr_t offset = pm_offset(pool, buffer);

	if (unlikely(!pm_is_covered(pool, offset) || !pm_stacks_push(pool, area, offset)))
		return pm_free_slowly(pool, buffer);
	if (unlikely(pm_stacks_want_sync(area)))
		return sync_after_free(pool);
	return 0;
}

#if defined(PM_SHARED) || !defined(__x86_64__) || !defined(__LP64__) || \
	!defined(__GCC_ASM_FLAG_OUTPUTS__)

static inline bool thread_serves(const struct poolmem *pool,
				 struct poolmem_cache_area **area)
{
	*area = pm_thread.area;
	return load_relaxed(&pm_thread.pool) == pool;
}

#else

/*
 * The static library may end up in a plugin, so the compiler reaches pm_thread through a call to
 * __tls_get_addr(). In an executable the linker removes the call, but not the register saves
 * around it. There, however, pm_thread is at a fixed offset from %fs, so use that directly.
 *
 * In a plugin the offset stays 0. The ABI puts the thread pointer itself at %fs:0, and that equals
 * no handle. So a plugin always takes the unmatched branch, which looks at the real pm_thread.
 */
static uintptr_t thread_offset;

static inline bool thread_serves(const struct poolmem *pool,
				 struct poolmem_cache_area **area)
{
	bool serves;

	__asm__ volatile("mov %%fs:%c[at](%[thread]), %[area]; cmp %%fs:(%[thread]), %[pool]"
			 : [area] "=&r"(*area), "=@cce"(serves)
			 : [thread] "r"(thread_offset), [pool] "r"(pool),
			   [at] "i"(offsetof(struct pm_thread, area))
			 : "memory");
	return serves;
}

static void __attribute__((constructor(101))) find_thread_offset(void)
{
	uintptr_t thread_pointer;

	__asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
	if (!pm_is_in_plugin())
		thread_offset = (uintptr_t)&pm_thread - thread_pointer;
}

#endif

/* A thread that uses several pools in turn finds the others' caches here, without switching. */
static inline struct poolmem_cache_area *find_area(const struct poolmem *pool)
{
	const struct pm_cache *cache = pm_thread.caches;

	while (cache && load_relaxed(&cache->pool) != pool)
		cache = cache->next_of_thread;
	return likely(cache && !pool->hooks) ? cache->area : NULL;
}

static __attribute__((noinline)) void *alloc_unmatched(struct poolmem *pool, size_t size,
						       const void *caller)
{
	struct poolmem_cache_area *area = find_area(pool);

	return likely(area) ? alloc_from(pool, size, area) : pm_alloc_slowly(pool, size, caller);
}

static __attribute__((noinline)) int free_unmatched(struct poolmem *pool, void *buffer)
{
	struct poolmem_cache_area *area = find_area(pool);

	return likely(area) ? free_to(pool, buffer, area) : pm_free_slowly(pool, buffer);
}

__attribute__((aligned(64))) void *poolmem_alloc(struct poolmem *pool, size_t size)
{
	struct poolmem_cache_area *area;

	if (unlikely(!thread_serves(pool, &area)))
		return alloc_unmatched(pool, size, PM_CALLER);
	return alloc_from(pool, size, area);
}

__attribute__((aligned(64))) int poolmem_free(struct poolmem *pool, void *buffer)
{
	struct poolmem_cache_area *area;

	if (unlikely(!thread_serves(pool, &area)))
		return free_unmatched(pool, buffer);
	return free_to(pool, buffer, area);
}
