// SPDX-License-Identifier: GPL-2.0-only
/* Allocating and freeing for a client, from the budget down to the arena. */

#include "alloc.h"

#include "cache.h"
#include "charge.h"
#include "client.h"
#include "hold.h"
#include "recall.h"
#include "stock.h"
#include "trim.h"

#define LOOK_AGAIN_MS	100

struct order {
	const struct poolmem_shape *shape;
	u32 cache;
	u64 *offsets;
	unsigned int count;
};

static void note_allocated(struct poolmem_pool *pool, u64 bytes)
{
	const s64 now = atomic64_add_return(bytes, &pool->allocated_bytes);
	s64 peak = atomic64_read(&pool->peak_bytes);

	while (now > peak && !atomic64_try_cmpxchg(&pool->peak_bytes, &peak, now))
		;
}

/* What the client has cached gives way before the pool grows. */
static struct poolmem_buffer *take_one(struct poolmem_pass *pass, struct poolmem_client *client,
				       struct poolmem_cache *cache,
				       const struct poolmem_shape *shape)
{
	struct poolmem_arena *home = cache ? cache->arena : client->arena;
	struct poolmem_shape in_place = *shape;
	struct poolmem_buffer *buffer;

	if (!home) {
		home = poolmem_arena_bind(pass->pool);
		if (!home)
			return ERR_PTR(-ENOMEM);
		client->arena = home;
	}

	in_place.must_not_grow = true;
	buffer = poolmem_arena_take(pass, home, &in_place, client->id);
	if (likely(buffer != ERR_PTR(-EAGAIN)))
		return buffer;

	poolmem_depot_give_way(pass, client, POOLMEM_CHUNK_SIZE);
	if (cache)
		poolmem_stock_give_way(pass, cache, shape->class);
	return poolmem_arena_take(pass, home, shape, client->id);
}

int poolmem_alloc_charged(struct poolmem_pass *pass, struct poolmem_client *client,
			  struct poolmem_cache *cache, const struct poolmem_shape *shape,
			  u64 *offsets, unsigned int count)
{
	const unsigned int room = min(count, poolmem_hold_room(client));
	struct poolmem_pool *pool = pass->pool;
	unsigned int made = 0;
	int err = -ENOSPC;

	while (made < room) {
		struct poolmem_buffer *buffer = take_one(pass, client, cache, shape);

		if (IS_ERR(buffer)) {
			err = PTR_ERR(buffer);
			break;
		}
		poolmem_hold_first(client, buffer);
		offsets[made] = poolmem_buffer_offset(buffer);
		trace_poolmem_alloc(pool->id, client->id, offsets[made], shape->size);
		poolmem_pass_step(pass);
		made++;
		if (fatal_signal_pending(current))
			break;
	}

	client->has_allocated = true;
	note_allocated(pool, made * shape->size);
	if (made < count)
		poolmem_budget_credit(pool, client->account, (count - made) * shape->size);
	return made ? (int)made : err;
}

static unsigned int drop_each(struct poolmem_pass *pass, struct poolmem_client *client,
			      const u64 *offsets, unsigned int count)
{
	unsigned int dropped = 0;

	while (dropped < count && poolmem_hold_drop_at(pass, client, offsets[dropped]))
		dropped++;
	return dropped;
}

int poolmem_alloc_release(struct poolmem_client *client, u32 cache, const u64 *offsets,
			  unsigned int count)
{
	struct poolmem_pass pass = { .pool = client->pool };
	unsigned int dropped = 0;

	mutex_lock(&client->lock);
	if (!IS_ERR(poolmem_cache_enter(&pass, client, cache)))
		dropped = drop_each(&pass, client, offsets, count);
	poolmem_pass_end(&pass);
	mutex_unlock(&client->lock);
	return dropped ? (int)dropped : -EINVAL;
}

/* Spends the charge for the whole order, on buffers or back to the budget. */
static int take_all(struct poolmem_client *client, const struct order *order)
{
	const u64 bytes = order->count * order->shape->size;
	struct poolmem_pass pass = { .pool = client->pool };
	int made;

	if (order->count > poolmem_hold_room(client)) {
		poolmem_budget_credit(client->pool, client->account, bytes);
		return -ENOSPC;
	}

	if (order->shape->class == POOLMEM_HUGE_CLASS)
		poolmem_depot_give_way(&pass, client, bytes);
	made = poolmem_alloc_charged(&pass, client, xa_load(&client->caches, order->cache),
				     order->shape, order->offsets, order->count);
	if (made > 0 && made < (int)order->count) {
		drop_each(&pass, client, order->offsets, made);
		made = fatal_signal_pending(current) ? -EINTR : -ERANGE;
	}
	poolmem_pass_end(&pass);
	return min(made, 0);
}

static int charge_and_take(struct poolmem_client *client, const struct order *order, s32 timeout_ms)
{
	int err = poolmem_charge(client->pool, client->account, order->count * order->shape->size,
				 timeout_ms);

	if (err)
		return err;

	mutex_lock(&client->lock);
	err = take_all(client, order);
	mutex_unlock(&client->lock);
	return err;
}

/* The budget has room but the range has none: free all that nobody uses, and try once more. */
static int squeeze_and_take(struct poolmem_client *client, const struct order *order)
{
	struct poolmem_pool *pool = client->pool;
	int err = mutex_lock_killable(&pool->trim_lock);

	if (err)
		return err;

	poolmem_recall_all(pool);
	poolmem_arenas_release_empty(pool);
	err = charge_and_take(client, order, 0);
	mutex_unlock(&pool->trim_lock);
	return err;
}

/*
 * A small range, such as a preallocated pool's, can run out before the budget.
 * A patient caller then waits for a free. One that others' allocations hide
 * does not show in the budget, so it also looks again now and then.
 */
static int take_patiently(struct poolmem_client *client, const struct order *order, s32 timeout_ms)
{
	const u64 began = timeout_ms > 0 ? ktime_get_ns() : 0;
	struct poolmem_pool *pool = client->pool;
	int err = charge_and_take(client, order, timeout_ms);

	while (err == -ERANGE) {
		const u64 room = poolmem_budget_room(pool);
		const s32 left = poolmem_charge_time_left(timeout_ms, began);

		err = squeeze_and_take(client, order);
		if (err != -ERANGE && (err != -ENOMEM || !left))
			break;
		if (!left || !atomic64_read(&pool->allocated_bytes)) {
			atomic64_inc(&pool->counters.failures);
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

static int prepare_memory(struct poolmem_pool *pool, const struct order *order, u32 flags)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < order->count; i++) {
		const u64 offset = order->offsets[i];
		const struct poolmem_range range = { offset, offset + order->shape->size };

		if (flags & POOLMEM_ALLOC_ZERO)
			err = poolmem_backing_zero(pool->backing, range);
		if (!err && (flags & POOLMEM_ALLOC_COMMIT))
			err = poolmem_backing_commit(pool->backing, range);
	}
	return err;
}

/* Free pages count against the system's commit limit, and no shrinker is called for that. */
static int prepare_or_release(struct poolmem_client *client, const struct order *order, u32 flags)
{
	struct poolmem_pool *pool = client->pool;
	int err = prepare_memory(pool, order, flags);

	if (err == -ENOMEM)
		err = poolmem_trim_all(pool) ?: prepare_memory(pool, order, flags);
	if (err)
		poolmem_alloc_release(client, 0, order->offsets, order->count);
	if (err == -ENOMEM) {
		atomic64_inc(&pool->counters.failures);
		poolmem_trim_all(pool);
	}
	return err;
}

/* Returns 0 if the thread's cache has served the request, or 1 if that is still to do. */
static int try_cache(struct poolmem_client *client, const struct poolmem_ioc_alloc *request,
		     const struct poolmem_shape *shape, u64 *offset)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	int ret = 1;

	mutex_lock(&client->lock);
	cache = poolmem_cache_enter(&pass, client, request->cache);
	poolmem_pass_end(&pass);
	if (IS_ERR(cache))
		ret = PTR_ERR(cache);
	else if ((request->flags & POOLMEM_ALLOC_REFILL) && shape->class != POOLMEM_HUGE_CLASS)
		ret = !poolmem_stock_refill(&pass, cache, shape, offset);
	poolmem_pass_end(&pass);
	mutex_unlock(&client->lock);
	return ret;
}

int poolmem_alloc_buffers(struct poolmem_client *client, const struct poolmem_ioc_alloc *request,
			  const struct poolmem_shape *shape, u64 *offsets, unsigned int count)
{
	const struct order order = { shape, request->cache, offsets, count };
	int err;

	if ((request->flags & POOLMEM_ALLOC_COMMIT) &&
	    count * shape->size > poolmem_platform_usable_ram()) {
		atomic64_inc(&client->pool->counters.failures);
		return -ENOMEM;
	}
	if (request->cache) {
		err = try_cache(client, request, shape, offsets);
		if (err <= 0)
			return err;
	}

	err = take_patiently(client, &order, request->timeout_ms);
	if (err || !(request->flags & (POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT)))
		return err;
	return prepare_or_release(client, &order, request->flags);
}
