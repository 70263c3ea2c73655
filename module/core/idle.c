// SPDX-License-Identifier: GPL-2.0-only
/* The timer that gives unused memory back. It runs only while there may be some. */

#include "idle.h"

#include "pool.h"
#include "recall.h"
#include "trim.h"

#define TICKS_PER_IDLE_TIME	3

static unsigned long period(void)
{
	return max(1UL, msecs_to_jiffies(poolmem_setting(idle_ms)) / TICKS_PER_IDLE_TIME);
}

void poolmem_idle_arm(struct poolmem_pool *pool)
{
	if (!poolmem_pool_trims(pool))
		return;

	/* Work that is still pending after this will see what the caller did. */
	smp_mb();
	if (!delayed_work_pending(&pool->idle_work) && !READ_ONCE(pool->is_dying))
		queue_delayed_work(poolmem_workqueue, &pool->idle_work, period());
}

void poolmem_idle_work(struct work_struct *work)
{
	struct poolmem_pool *pool = container_of(to_delayed_work(work), typeof(*pool), idle_work);
	const bool caches_remain = poolmem_recall_idle(pool, period());
	const bool pages_remain = poolmem_trim_idle(pool, TICKS_PER_IDLE_TIME * period());

	if (caches_remain || pages_remain)
		poolmem_idle_arm(pool);
}
