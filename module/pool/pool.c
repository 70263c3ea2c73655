// SPDX-License-Identifier: GPL-2.0-only
/* Making and destroying a pool. */

#include "pool/pool.h"

#include "ipc/lossy.h"
#include "ipc/seal.h"
#include "os/pages.h"
#include "os/system.h"
#include "tcache/recall.h"

#define RANGE_FLOOR		(16ULL * POOLMEM_CHUNK_SIZE)
#define RANGE_MAX_HEADROOM	(512ULL * POOLMEM_CHUNK_SIZE)

static void release(struct kref *kref)
{
	struct poolmem_pool *pool = container_of(kref, struct poolmem_pool, kref);

	poolmem_pressure_stop(&pool->pressure);
	poolmem_trimmer_stop(&pool->trimmer);
	poolmem_work_stop(&pool->tcaches.shortage_work);
	poolmem_work_stop(&pool->channels.lossy_work);
	poolmem_reaper_destroy(&pool->reaper);

	poolmem_refusals_destroy(&pool->refusals);
	xa_destroy(&pool->clients.all);
	poolmem_channels_destroy(&pool->channels);
	poolmem_holders_destroy(&pool->refs.holders);
	poolmem_budget_destroy(&pool->budget);
	poolmem_heap_destroy(&pool->heap);
	poolmem_trimmer_destroy(&pool->trimmer);
	poolmem_backing_destroy(pool->backing);
	if (pool->registration.key)
		poolmem_key_put(pool->registration.key);
	kvfree(pool);
}

void poolmem_pool_put(struct poolmem_pool *pool)
{
	kref_put(&pool->kref, release);
}

/* Whole regions. It may be none. */
static u64 part_of_address_space(unsigned int quarters)
{
	return (poolmem_system_address_space() / 4 * quarters) & ~(POOLMEM_CHUNK_SIZE - 1ULL);
}

/* Under RLIMIT_AS, it leaves half of the address space to the rest of the program. */
static u64 default_budget(u64 range)
{
	const u64 mappable = max_t(u64, part_of_address_space(2), POOLMEM_CHUNK_SIZE);

	return min3(poolmem_system_default_budget(), (u64)POOLMEM_MAX_BUDGET,
		    range ?: mappable / 2);
}

/* Huge buffers can take twice their size in regions; the rest is for fragmentation. */
static u64 default_range(u64 budget)
{
	const u64 wanted = 2 * budget + min(2 * budget, RANGE_MAX_HEADROOM) + RANGE_FLOOR;
	const u64 needed = min(2 * budget, part_of_address_space(3));

	return clamp(max(needed, part_of_address_space(2)), budget, wanted);
}

/* Replaces each 0 that stands for a default. */
static struct poolmem_ioc_attach with_defaults(struct poolmem_ioc_attach options)
{
	const bool preallocates = options.pool_flags & POOLMEM_POOL_PREALLOCATE;
	const bool is_classic = options.pool_flags & POOLMEM_POOL_CLASSIC;

	if (preallocates)
		options.pool_flags |= POOLMEM_POOL_NO_TRIM;
	if (!options.budget)
		options.budget = default_budget(options.range);
	if (!options.range && preallocates)
		options.range = poolmem_heap_packed_range(options.budget, is_classic);
	if (!options.range)
		options.range = default_range(options.budget);
	options.range = ALIGN(options.range, (u64)POOLMEM_CHUNK_SIZE);
	if (!options.arenas)
		options.arenas = preallocates ? 1 : min_t(u32, 2 * num_online_cpus(),
							  POOLMEM_MAX_ARENAS);
	return options;
}

static void init_refs(struct poolmem_pool *pool)
{
	struct poolmem_refs *refs = &pool->refs;

	refs->heap = &pool->heap;
	refs->budget = &pool->budget;
	refs->idle_work = pool->trimmer.is_enabled ? &pool->trimmer.idle_work : NULL;
	poolmem_holders_init(&refs->holders);
	mutex_init(&refs->links.lock);
}

static int init_trimmer(struct poolmem_pool *pool, u64 range)
{
	pool->trimmer.tcaches = &pool->tcaches;
	pool->trimmer.backing = pool->backing;
	pool->trimmer.is_enabled = !(pool->flags & POOLMEM_POOL_NO_TRIM);
	pool->trimmer.units.space = &pool->heap.space;
	poolmem_pressure_init(&pool->pressure, &pool->trimmer);
	return poolmem_trimmer_init(&pool->trimmer, &pool->meta, range / POOLMEM_CHUNK_SIZE);
}

static int init_heap(struct poolmem_pool *pool, const struct poolmem_ioc_attach *options)
{
	pool->heap.observer = &pool->trimmer.units.observer;
	pool->heap.meta = &pool->meta;
	pool->heap.record_size = sizeof(struct poolmem_buffer);
	pool->heap.is_classic = pool->flags & POOLMEM_POOL_CLASSIC;
	pool->heap.is_packed = pool->flags & POOLMEM_POOL_PREALLOCATE;
	return poolmem_heap_init(&pool->heap, options->range, options->arenas);
}

static bool recall_lanes(struct poolmem_tcaches *tcaches, enum poolmem_recall_reason reason)
{
	struct poolmem_pool *pool = container_of(tcaches, struct poolmem_pool, tcaches);

	return poolmem_seal_for_recall(&pool->channels, reason);
}

/* It sets up every part even if one fails, so that release() needs no special cases. */
static int init_parts(struct poolmem_pool *pool, const struct poolmem_ioc_attach *options,
		      void (*end_closed)(struct poolmem_channels *channels))
{
	const int trimmer_err = init_trimmer(pool, options->range);
	const int heap_err = init_heap(pool, options);

	poolmem_budget_init(&pool->budget, options->budget, &pool->tcaches.shortage_work);
	init_refs(pool);
	poolmem_tcaches_init(&pool->tcaches, &pool->refs);
	poolmem_recall_init(&pool->tcaches, recall_lanes);
	poolmem_channels_init(&pool->channels, &pool->refs, end_closed);
	poolmem_lossy_init(&pool->channels);
	poolmem_reaper_init(&pool->reaper, &pool->refs, pool->backing);
	poolmem_refusals_init(&pool->refusals);
	xa_init_flags(&pool->clients.all, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	return trimmer_err ?: heap_err;
}

static int preallocate(struct poolmem_pool *pool, u64 range)
{
	if (range > poolmem_system_usable_ram())
		return -ENOMEM;
	return poolmem_space_make_all(&pool->heap) ?:
	       poolmem_backing_commit(pool->backing, (struct poolmem_range){ 0, range });
}

struct poolmem_pool *poolmem_pool_create(const struct poolmem_ioc_attach *request,
					 void (*end_closed)(struct poolmem_channels *channels))
{
	const struct poolmem_ioc_attach options = with_defaults(*request);
	struct poolmem_backing *backing = poolmem_backing_create(options.range);
	struct poolmem_pool *pool;
	int err;

	if (IS_ERR(backing))
		return ERR_CAST(backing);
	pool = kvzalloc(sizeof(*pool), GFP_KERNEL_ACCOUNT);
	if (!pool) {
		poolmem_backing_destroy(backing);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&pool->kref);
	pool->flags = options.pool_flags;
	pool->registration.creator = poolmem_system_user();
	pool->registration.effective_creator = poolmem_system_effective_user();
	pool->backing = backing;
	atomic64_set(&pool->meta.bytes, kmalloc_size_roundup(sizeof(*pool)));

	err = init_parts(pool, &options, end_closed);
	if (!err && (pool->flags & POOLMEM_POOL_PREALLOCATE))
		err = preallocate(pool, options.range);
	if (err) {
		poolmem_pool_put(pool);
		return ERR_PTR(err);
	}
	return pool;
}
