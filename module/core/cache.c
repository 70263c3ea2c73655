// SPDX-License-Identifier: GPL-2.0-only
/* A thread cache's life, and its return ring. */

#include "cache.h"

#include "client.h"
#include "hold.h"
#include "idle.h"
#include "stock.h"

void poolmem_cache_update_wake(struct poolmem_cache *cache)
{
	const struct poolmem_client *client = cache->client;
	const bool is_awaited = atomic64_read(&client->account_bits) &
				atomic64_read(&client->pool->budget.starved_bits);

	lockdep_assert_held(&client->lock);

	WRITE_ONCE(cache->area->ring_wake, cache->is_parked || is_awaited);
}

bool poolmem_cache_drain_ring(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	struct poolmem_cache_area *area = cache->area;
	/* Pairs with the thread's release of the tail. */
	u32 count = smp_load_acquire(&area->ring_tail) - cache->ring_head;

	if (!count)
		return false;

	for (count = min_t(u32, count, POOLMEM_RING_ENTRIES); count; count--) {
		const unsigned int slot = cache->ring_head++ % POOLMEM_RING_ENTRIES;

		poolmem_hold_drop_at(pass, cache->client, READ_ONCE(area->ring[slot]));
	}
	/* The slots have been read before the thread may fill them again. */
	smp_store_release(&area->ring_head, cache->ring_head);
	return true;
}

void poolmem_cache_drain_rings(struct poolmem_client *client)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	unsigned long id;

	xa_for_each(&client->caches, id, cache)
		poolmem_cache_drain_ring(&pass, cache);
	poolmem_pass_end(&pass);
}

void poolmem_cache_answer(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	if (cache->recall == POOLMEM_RECALL_ALL)
		poolmem_stock_give_up_all(pass, cache);
	else
		poolmem_stock_give_up_surplus(pass, cache);
	cache->recall = POOLMEM_RECALL_NONE;
	poolmem_stock_open(cache);
	WRITE_ONCE(cache->area->stop, 0);
	atomic64_inc(&pass->pool->counters.recalls);
}

struct poolmem_cache *poolmem_cache_enter(struct poolmem_pass *pass, struct poolmem_client *client,
					  u32 id)
{
	struct poolmem_cache *cache;

	lockdep_assert_held(&client->lock);

	if (!id)
		return NULL;
	cache = xa_load(&client->caches, id);
	if (!cache)
		return ERR_PTR(-EINVAL);

	cache->is_active = true;
	if (unlikely(cache->is_parked)) {
		cache->is_parked = false;
		poolmem_idle_arm(pass->pool);
	}
	if (unlikely(cache->recall))
		poolmem_cache_answer(pass, cache);
	poolmem_cache_update_wake(cache);
	poolmem_cache_drain_ring(pass, cache);
	return cache;
}

int poolmem_cache_sync(struct poolmem_client *client, u32 id)
{
	struct poolmem_pass pass = { .pool = client->pool };
	int err;

	if (!id)
		return 0;

	mutex_lock(&client->lock);
	err = PTR_ERR_OR_ZERO(poolmem_cache_enter(&pass, client, id));
	poolmem_pass_end(&pass);
	mutex_unlock(&client->lock);
	return err;
}

int poolmem_cache_put(struct poolmem_client *client, u32 id, u64 offset)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	bool was_held;

	mutex_lock(&client->lock);
	cache = poolmem_cache_enter(&pass, client, id);
	was_held = !IS_ERR_OR_NULL(cache) && poolmem_stock_overflow(&pass, cache, offset);
	poolmem_pass_end(&pass);
	mutex_unlock(&client->lock);
	return was_held ? 0 : -EINVAL;
}

static void free_cache(struct poolmem_cache *cache)
{
	struct poolmem_pool *pool = cache->client->pool;

	if (cache->arena)
		poolmem_arena_unbind(cache->arena);
	atomic64_sub(pool->classes.cache_length, &pool->metadata_bytes);
	poolmem_share_put(cache->share);
	poolmem_meta_free(pool, cache, sizeof(*cache));
}

static struct poolmem_cache *make_cache(struct poolmem_client *client)
{
	struct poolmem_pool *pool = client->pool;
	struct poolmem_cache *cache = poolmem_meta_alloc(pool, sizeof(*cache));
	void *area;

	if (!cache)
		return ERR_PTR(-ENOMEM);

	cache->share = poolmem_share_create(pool->classes.cache_length, &area);
	if (IS_ERR(cache->share)) {
		void *error = cache->share;

		poolmem_meta_free(pool, cache, sizeof(*cache));
		return error;
	}
	atomic64_add(pool->classes.cache_length, &pool->metadata_bytes);
	cache->client = client;
	cache->area = area;
	cache->is_parked = true;
	cache->area->ring_wake = true;
	poolmem_stock_init(cache);

	if (!client->read_only) {
		cache->arena = poolmem_arena_bind(pool);
		if (!cache->arena) {
			free_cache(cache);
			return ERR_PTR(-ENOMEM);
		}
	}
	return cache;
}

static int insert(struct poolmem_client *client, struct poolmem_cache *cache, u32 id)
{
	int ret;

	if (client->cache_count >= poolmem_setting(max_caches))
		return -ENOSPC;
	ret = xa_insert(&client->caches, id, cache, GFP_KERNEL_ACCOUNT);
	if (ret)
		return ret == -EBUSY ? -EEXIST : ret;

	ret = poolmem_share_install(cache->share);
	if (ret < 0)
		xa_erase(&client->caches, id);
	else
		client->cache_count++;
	return ret;
}

int poolmem_cache_create(struct poolmem_client *client, u32 id)
{
	struct poolmem_cache *cache = make_cache(client);
	int fd;

	if (IS_ERR(cache))
		return PTR_ERR(cache);

	mutex_lock(&client->lock);
	fd = insert(client, cache, id);
	mutex_unlock(&client->lock);
	if (fd < 0)
		free_cache(cache);
	return fd;
}

static void remove_cache(struct poolmem_client *client, struct poolmem_cache *cache, u32 id)
{
	struct poolmem_pass pass = { .pool = client->pool };

	poolmem_cache_drain_ring(&pass, cache);
	poolmem_stock_give_up_all(&pass, cache);
	if (!--client->cache_count)
		poolmem_depot_empty(&pass, client);
	poolmem_pass_end(&pass);
	xa_erase(&client->caches, id);
	free_cache(cache);
}

int poolmem_cache_destroy(struct poolmem_client *client, u32 id)
{
	struct poolmem_cache *cache;

	mutex_lock(&client->lock);
	cache = xa_load(&client->caches, id);
	if (cache)
		remove_cache(client, cache, id);
	mutex_unlock(&client->lock);
	return cache ? 0 : -EINVAL;
}

void poolmem_cache_destroy_all(struct poolmem_client *client)
{
	struct poolmem_cache *cache;
	unsigned long id;

	xa_for_each(&client->caches, id, cache) {
		remove_cache(client, cache, id);
		cond_resched();
	}
}

void poolmem_cache_visit_runs(struct poolmem_client *client, poolmem_cached_fn *visit,
			      void *context)
{
	struct poolmem_cache *cache;
	unsigned long id;

	lockdep_assert_held(&client->lock);

	xa_for_each(&client->caches, id, cache) {
		poolmem_stock_visit_runs(cache, visit, context);
		cond_resched();
	}
	poolmem_depot_visit_runs(client, visit, context);
}
