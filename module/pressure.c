// SPDX-License-Identifier: GPL-2.0-only
/* Trimming every pool when the system is short of memory. */

#include "compat.h"
#include "core/pool.h"
#include "core/registry.h"
#include "core/trim.h"
#include "pressure.h"

#define LEAST_INTERVAL		(HZ / 4)
#define SHORT_BELOW_SHARE	8	/* of RAM */

static struct shrinker *shrinker;
static unsigned long last_trim;

static void trim_pools(struct work_struct *work)
{
	struct poolmem_pool *pool;
	unsigned long id = 0;

	while ((pool = poolmem_registry_next(&id))) {
		if (poolmem_trim_estimate(pool))
			poolmem_trim_all(pool);
		poolmem_pool_put(pool);
	}
	WRITE_ONCE(last_trim, jiffies);
}

static DECLARE_DELAYED_WORK(trim_work, trim_pools);

/* Reclaim also runs whenever the page cache is full, and a steady load must not pay for that. */
static bool is_routine_reclaim(void)
{
	return (current->flags & PF_MEMALLOC) &&
	       si_mem_available() > (long)(totalram_pages() / SHORT_BELOW_SHARE);
}

static unsigned long count_free_pages(struct shrinker *unused, struct shrink_control *control)
{
	if (is_routine_reclaim())
		return 0;
	return poolmem_registry_try_sum(poolmem_trim_estimate) >> PAGE_SHIFT;
}

/* Reclaim may be entered with a pool's locks held, so the work is left to another thread. */
static unsigned long start_trimming(struct shrinker *unused, struct shrink_control *control)
{
	const bool is_rested = jiffies - READ_ONCE(last_trim) > LEAST_INTERVAL;

	queue_delayed_work(poolmem_workqueue, &trim_work, is_rested ? 0 : LEAST_INTERVAL);
	return 0;
}

int poolmem_pressure_init(void)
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

void poolmem_pressure_exit(void)
{
	shrinker_free(shrinker);
	cancel_delayed_work_sync(&trim_work);
}
