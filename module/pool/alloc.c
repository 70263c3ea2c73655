// SPDX-License-Identifier: GPL-2.0-only
/* Allocating and freeing for a client, from the budget down to the arena. */

#include "pool/alloc.h"

#include "ipc/lossy.h"
#include "os/pages.h"
#include "os/system.h"
#include "pool/charge.h"
#include "ref/hold.h"
#include "tcache/bin.h"
#include "tcache/depot.h"
#include "tcache/fill.h"
#include "tcache/recall.h"

#define LOOK_AGAIN_MS	100

struct order {
	const struct poolmem_shape *shape;
	u32 cache;
	u64 *offsets;
	unsigned int count;
};

static unsigned int drop_each(struct poolmem_batch *batch, struct poolmem_client *client,
			      const u64 *offsets, unsigned int count)
{
	unsigned int dropped = 0;

	while (dropped < count && poolmem_hold_drop_at(batch, &client->holder, offsets[dropped]))
		dropped++;
	return dropped;
}

int poolmem_alloc_release(struct poolmem_client *client, u32 cache, const u64 *offsets,
			  unsigned int count)
{
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	unsigned int dropped = 0;

	mutex_lock(&client->holder.lock);
	if (!IS_ERR(poolmem_tcache_enter(&batch, &client->tcaches, cache)))
		dropped = drop_each(&batch, client, offsets, count);
	poolmem_batch_end(&batch);
	mutex_unlock(&client->holder.lock);
	return dropped ? (int)dropped : -EINVAL;
}

/* Spends the charge for the whole order, on buffers or back to the budget. */
static int take_all(struct poolmem_client *client, const struct order *order)
{
	const u64 bytes = order->count * order->shape->size;
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	unsigned int made = order->count;
	int err;

	if (order->count > poolmem_hold_room(&client->holder)) {
		poolmem_budget_uncharge(&client->pool->budget, client->account, bytes);
		return -ENOSPC;
	}

	if (order->shape->class == POOLMEM_HUGE_CLASS)
		poolmem_depot_shrink(&batch, &client->tcaches, bytes);
	err = poolmem_alloc_charged(&batch, &client->tcaches,
				    xa_load(&client->tcaches.caches, order->cache), order->shape,
				    order->offsets, &made);
	if (err)
		drop_each(&batch, client, order->offsets, made);
	poolmem_batch_end(&batch);
	return err;
}

static int charge_and_take(struct poolmem_client *client, const struct order *order, s32 timeout_ms)
{
	int err = poolmem_charge(client->pool, client->account, order->count * order->shape->size,
				 timeout_ms);

	if (err)
		return err;

	mutex_lock(&client->holder.lock);
	err = take_all(client, order);
	mutex_unlock(&client->holder.lock);
	return err;
}

/* The budget has room but the range has none: free all that nobody uses, and try once more. */
static int recall_and_take(struct poolmem_client *client, const struct order *order)
{
	struct poolmem_pool *pool = client->pool;
	int err;

	poolmem_reaper_make_room(&pool->reaper);
	err = mutex_lock_killable(&pool->trimmer.lock);
	if (err)
		return err;

	poolmem_recall_all(&pool->tcaches);
	poolmem_arenas_release_empty(&pool->heap);
	err = charge_and_take(client, order, 0);
	mutex_unlock(&pool->trimmer.lock);
	return err;
}

/* Which free would open a large enough gap is not known, so any may be worth a try. */
static bool drop_messages(struct poolmem_pool *pool, const struct order *order)
{
	return poolmem_lossy_free(&pool->channels, order->count * order->shape->size) ||
	       poolmem_lossy_free(&pool->channels, 1);
}

/*
 * A small range, such as a preallocated pool's, can run out before the budget.
 * A caller with a timeout then waits for a free. Another allocation can mask a free
 * in the budget, so it also polls.
 */
static int take_or_wait(struct poolmem_client *client, const struct order *order, s32 timeout_ms)
{
	const u64 began = timeout_ms > 0 ? ktime_get_ns() : 0;
	struct poolmem_pool *pool = client->pool;
	int err = charge_and_take(client, order, timeout_ms);
	unsigned int pauses = 0;

	while (err == -ERANGE) {
		const u64 room = poolmem_budget_room(&pool->budget);
		const s32 left = poolmem_charge_time_left(timeout_ms, began);

		err = recall_and_take(client, order);
		if (err != -ERANGE && (err != -ENOMEM || !left))
			break;
		if (err == -ERANGE && poolmem_reaper_await_vanishing(&pool->reaper, &pauses))
			continue;
		if (err == -ERANGE && drop_messages(pool, order))
			continue;
		if (!left || !atomic64_read(&pool->refs.allocated_bytes)) {
			atomic64_inc(&pool->failures);
			return timeout_ms && !left ? -ETIMEDOUT : -ENOMEM;
		}
		/* Neighbours that keep refilling their caches can keep it from ever sleeping. */
		if (signal_pending(current))
			return -ERESTARTNOHAND;
		err = poolmem_charge_await_room(pool, room, min_t(u32, left, LOOK_AGAIN_MS));
		if (err != -ERESTARTNOHAND)
			err = charge_and_take(client, order,
					      poolmem_charge_time_left(timeout_ms, began) ?: 1);
	}
	return err;
}

static struct poolmem_range range_of(const struct order *order, unsigned int i)
{
	return (struct poolmem_range){ order->offsets[i], order->offsets[i] + order->shape->size };
}

static int prepare_memory(struct poolmem_pool *pool, const struct order *order, u32 flags)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < order->count; i++) {
		if (flags & POOLMEM_ALLOC_ZERO)
			err = poolmem_backing_zero(pool->backing, range_of(order, i));
		if (!err && (flags & POOLMEM_ALLOC_COMMIT))
			err = poolmem_backing_commit(pool->backing, range_of(order, i));
	}
	return err;
}

/* Even a pool that never trims must not leave its cgroup full for a call that failed. */
static void undo_commit(struct poolmem_pool *pool, const struct order *order)
{
	unsigned int i;

	if (pool->trimmer.is_enabled || (pool->flags & POOLMEM_POOL_PREALLOCATE))
		return;
	for (i = 0; i < order->count; i++)
		poolmem_backing_punch(pool->backing, range_of(order, i));
}

/* Free pages count against the system's commit limit, and no shrinker is called for that. */
static int prepare_or_release(struct poolmem_client *client, const struct order *order, u32 flags)
{
	struct poolmem_pool *pool = client->pool;
	int err = prepare_memory(pool, order, flags);

	if (err == -ENOMEM)
		err = poolmem_trim_all(&pool->trimmer) ?: prepare_memory(pool, order, flags);
	if (err) {
		undo_commit(pool, order);
		poolmem_alloc_release(client, 0, order->offsets, order->count);
	}
	if (err == -ENOMEM) {
		atomic64_inc(&pool->failures);
		poolmem_trim_all(&pool->trimmer);
	}
	return err;
}

/* Returns 0 if the thread's cache has served the request, or 1 if that is still to do. */
static int try_cache(struct poolmem_client *client, const struct poolmem_ioc_alloc *request,
		     const struct poolmem_shape *shape, u64 *offset)
{
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	struct poolmem_tcache *cache;
	int ret = 1;

	mutex_lock(&client->holder.lock);
	cache = poolmem_tcache_enter(&batch, &client->tcaches, request->cache);
	if (!IS_ERR(cache))
		poolmem_alloc_make_way(&batch, cache, shape);
	poolmem_batch_end(&batch);
	if (IS_ERR(cache))
		ret = PTR_ERR(cache);
	else if ((request->flags & POOLMEM_ALLOC_REFILL) && shape->class != POOLMEM_HUGE_CLASS)
		ret = !poolmem_bins_refill(&batch, cache, shape, offset);
	poolmem_batch_end(&batch);
	mutex_unlock(&client->holder.lock);
	return ret;
}

int poolmem_alloc_buffers(struct poolmem_client *client, const struct poolmem_ioc_alloc *request,
			  const struct poolmem_shape *shape, u64 *offsets, unsigned int count)
{
	const struct order order = { shape, request->cache, offsets, count };
	const struct poolmem_space *space = &client->pool->heap.space;
	const u64 extent = poolmem_space_extent(space);
	int err;

	if ((request->flags & POOLMEM_ALLOC_COMMIT) &&
	    count * shape->size > poolmem_system_usable_ram()) {
		atomic64_inc(&client->pool->failures);
		return -ENOMEM;
	}

	err = request->cache ? try_cache(client, request, shape, offsets) : 1;
	if (err > 0)
		err = take_or_wait(client, &order, request->timeout_ms);
	if (unlikely(poolmem_space_extent(space) != extent))
		poolmem_recall_unused(&client->pool->tcaches);
	if (err || !(request->flags & (POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT)))
		return err;
	return prepare_or_release(client, &order, request->flags);
}
