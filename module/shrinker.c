// SPDX-License-Identifier: GPL-2.0-only
/* Trimming every pool when the system is short of memory. */

#include "compat.h"
#include "pool/registry.h"
#include "shrinker.h"

#define SHORT_BELOW_SHARE	8	/* of RAM */

static struct shrinker *shrinker;

/* Reclaim also runs whenever the page cache is full, and a steady load must not pay for that. */
static bool is_routine_reclaim(void)
{
	return (current->flags & PF_MEMALLOC) &&
	       si_mem_available() > (long)(totalram_pages() / SHORT_BELOW_SHARE);
}

static void add_estimate(struct poolmem_pool *pool, void *bytes)
{
	*(u64 *)bytes += poolmem_trim_estimate(&pool->trimmer);
}

static unsigned long count_free_pages(struct shrinker *unused, struct shrink_control *control)
{
	u64 bytes = 0;

	if (!is_routine_reclaim())
		poolmem_registry_try_visit(add_estimate, &bytes);
	return bytes >> PAGE_SHIFT;
}

static void trim_pool(struct poolmem_pool *pool, void *unused)
{
	poolmem_trim_under_pressure(&pool->trimmer);
}

/* Reclaim may be entered with a pool's locks held, so the work is left to other threads. */
static unsigned long start_trimming(struct shrinker *unused, struct shrink_control *control)
{
	poolmem_registry_try_visit(trim_pool, NULL);
	return SHRINK_STOP;
}

int poolmem_shrinker_init(void)
{
	int err;

	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;

	shrinker->count_objects = count_free_pages;
	shrinker->scan_objects = start_trimming;
	err = poolmem_shrinker_register(shrinker);
	if (err)
		shrinker_free(shrinker);
	return err;
}

void poolmem_shrinker_exit(void)
{
	shrinker_free(shrinker);
}
