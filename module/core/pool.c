// SPDX-License-Identifier: GPL-2.0-only
/* Making and destroying a pool. */

#include "pool.h"

#include "idle.h"
#include "recall.h"
#include "teardown.h"
#include "trim.h"

#define RANGE_FLOOR		(16ULL * POOLMEM_CHUNK_SIZE)
#define RANGE_MAX_HEADROOM	(512ULL * POOLMEM_CHUNK_SIZE)

void *poolmem_meta_alloc(struct poolmem_pool *pool, size_t size)
{
	void *memory = NULL;

	/* Without blocking, the penalty waits for the return to user space, and holds no lock. */
	if (unlikely(poolmem_platform_is_throttled()))
		memory = kzalloc(size, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!memory)
		memory = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (memory)
		atomic64_add(kmalloc_size_roundup(size), &pool->metadata_bytes);
	return memory;
}

void poolmem_meta_free(struct poolmem_pool *pool, void *memory, size_t size)
{
	atomic64_sub(kmalloc_size_roundup(size), &pool->metadata_bytes);
	kvfree(memory);
}

/* Huge buffers can take twice their size in regions; the rest is for fragmentation. */
static u64 default_range(u64 budget)
{
	return 2 * budget + min(2 * budget, RANGE_MAX_HEADROOM) + RANGE_FLOOR;
}

static void stop_work(struct poolmem_pool *pool)
{
	cancel_delayed_work_sync(&pool->reap_work);
	cancel_delayed_work_sync(&pool->orphan_work);
	cancel_delayed_work_sync(&pool->pressure_work);
	cancel_delayed_work_sync(&pool->idle_work);
	cancel_work_sync(&pool->recall_work);
}

static void release(struct kref *kref)
{
	struct poolmem_pool *pool = container_of(kref, struct poolmem_pool, kref);

	WRITE_ONCE(pool->is_dying, true);

	/* One that was already running may have started another, but those start no more. */
	stop_work(pool);
	stop_work(pool);

	/* No one can allocate here again, so late I/O does no harm. */
	poolmem_teardown_reap(pool, true);
	poolmem_arenas_destroy(pool);
	poolmem_space_destroy(pool);
	poolmem_budget_destroy(&pool->budget);
	xa_destroy(&pool->clients);
	xa_destroy(&pool->channels);
	if (pool->backing)
		poolmem_backing_destroy(pool->backing);
	if (pool->key)
		poolmem_key_put(pool->key);
	kvfree(pool);
}

void poolmem_pool_put(struct poolmem_pool *pool)
{
	kref_put(&pool->kref, release);
}

static int build(struct poolmem_pool *pool, const struct poolmem_ioc_attach *options)
{
	const bool preallocate = pool->flags & POOLMEM_POOL_PREALLOCATE;
	const u64 budget = pool->budget.root.limit;
	struct poolmem_backing *backing;
	unsigned int arenas;
	int err;

	err = poolmem_space_init(pool, options->range ?:
				       preallocate ? budget : default_range(budget));
	if (err)
		return err;

	arenas = preallocate ? 1 : min_t(unsigned int, 2 * num_online_cpus(), POOLMEM_MAX_ARENAS);
	err = poolmem_arenas_init(pool, options->arenas ?: arenas);
	if (err)
		return err;

	backing = poolmem_backing_create(poolmem_space_range(&pool->space));
	if (IS_ERR(backing))
		return PTR_ERR(backing);
	pool->backing = backing;
	return preallocate ? poolmem_space_preallocate(pool) : 0;
}

struct poolmem_pool *poolmem_pool_create(const struct poolmem_ioc_attach *options)
{
	struct poolmem_pool *pool = kvzalloc(sizeof(*pool), GFP_KERNEL_ACCOUNT);
	u64 budget = options->budget;
	int err;

	if (!pool)
		return ERR_PTR(-ENOMEM);

	if (!budget)
		budget = min3(poolmem_platform_default_budget(), (u64)POOLMEM_MAX_BUDGET,
			      options->range ?: U64_MAX);
	pool->flags = options->pool_flags;
	if (pool->flags & POOLMEM_POOL_PREALLOCATE)
		pool->flags |= POOLMEM_POOL_NO_TRIM;
	pool->creator = poolmem_platform_user();
	kref_init(&pool->kref);
	atomic64_set(&pool->metadata_bytes, kmalloc_size_roundup(sizeof(*pool)));
	poolmem_classes_init(&pool->classes, pool->flags & POOLMEM_POOL_CLASSIC);
	poolmem_budget_init(&pool->budget, budget);
	mutex_init(&pool->clients_lock);
	mutex_init(&pool->channels_lock);
	mutex_init(&pool->links_lock);
	mutex_init(&pool->trim_lock);
	xa_init_flags(&pool->clients, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&pool->channels, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_DELAYED_WORK(&pool->idle_work, poolmem_idle_work);
	INIT_DELAYED_WORK(&pool->reap_work, poolmem_teardown_work);
	INIT_DELAYED_WORK(&pool->orphan_work, poolmem_trim_orphans);
	INIT_DELAYED_WORK(&pool->pressure_work, poolmem_trim_pressure_work);
	INIT_WORK(&pool->recall_work, poolmem_recall_work);

	err = build(pool, options);
	if (err) {
		poolmem_pool_put(pool);
		return ERR_PTR(err);
	}
	return pool;
}
