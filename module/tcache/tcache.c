// SPDX-License-Identifier: GPL-2.0-only
/* A thread cache's life, and its return ring. */

#include "tcache/tcache.h"

#include "os/room.h"
#include "os/share.h"
#include "ref/hold.h"
#include "tcache/bin.h"
#include "tcache/depot.h"
#include "tcache/sizing.h"
#include "tcache/stack.h"

void poolmem_tcaches_init(struct poolmem_tcaches *tcaches, struct poolmem_refs *refs)
{
	tcaches->refs = refs;
	INIT_LIST_HEAD(&tcaches->sets);
	tcaches->area_length = poolmem_area_length(&refs->heap->classes);
}

void poolmem_tcache_set_add(struct poolmem_tcache_set *set)
{
	lockdep_assert_held(&set->tcaches->refs->holders.lock);

	xa_init_flags(&set->caches, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&set->depot.by_age);
	list_add_tail(&set->node, &set->tcaches->sets);
}

void poolmem_tcache_set_remove(struct poolmem_tcache_set *set)
{
	lockdep_assert_held(&set->tcaches->refs->holders.lock);

	list_del(&set->node);
	set->account = NULL;
}

bool poolmem_tcache_set_owns(const struct poolmem_tcache_set *set, struct poolmem_hold *hold)
{
	const struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

	return buffer->refs == 1 && hold->count == 1 && !buffer->links &&
	       buffer->account == set->account && !set->read_only;
}

void poolmem_tcache_update_wake(struct poolmem_tcache *cache)
{
	const struct poolmem_tcache_set *set = cache->set;
	const bool is_awaited = poolmem_holder_is_awaited(set->holder, set->tcaches->refs);

	lockdep_assert_held(&set->holder->lock);

	WRITE_ONCE(cache->area->ring_wake, cache->is_parked || is_awaited ||
		   set->holder->urgent_receipts);
}

void poolmem_tcache_update_wakes(struct poolmem_tcache_set *set)
{
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache)
		poolmem_tcache_update_wake(cache);
	/* Pairs with the thread's barrier: we see its ring entry, or it sees the wake. */
	smp_mb();
}

bool poolmem_tcache_drain_ring(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	struct poolmem_cache_area *area = cache->area;
	/* Pairs with the thread's release of the tail. */
	u32 count = smp_load_acquire(&area->ring_tail) - cache->ring_head;

	if (!count)
		return false;

	for (count = min_t(u32, count, POOLMEM_RING_ENTRIES); count; count--) {
		const unsigned int slot = cache->ring_head++ % POOLMEM_RING_ENTRIES;

		poolmem_hold_drop_at(batch, cache->set->holder, READ_ONCE(area->ring[slot]));
	}
	/* The slots have been read before the thread may fill them again. */
	smp_store_release(&area->ring_head, cache->ring_head);
	return true;
}

void poolmem_tcache_drain_rings(struct poolmem_tcache_set *set)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache)
		poolmem_tcache_drain_ring(&batch, cache);
	poolmem_batch_end(&batch);
}

void poolmem_tcache_finish_recall(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	if (cache->recall == POOLMEM_RECALL_ALL)
		poolmem_stacks_drain(batch, cache);
	else
		poolmem_sizing_drain_surplus(batch, cache);
	cache->recall = POOLMEM_RECALL_NONE;
	poolmem_stacks_open(cache);
	WRITE_ONCE(cache->area->stop, cache->was_busy);
	atomic64_inc(&cache->set->tcaches->recalls);
}

struct poolmem_tcache *poolmem_tcache_enter(struct poolmem_batch *batch,
					    struct poolmem_tcache_set *set, u32 id)
{
	struct poolmem_tcache *cache;

	lockdep_assert_held(&set->holder->lock);

	if (!id)
		return NULL;
	cache = xa_load(&set->caches, id);
	if (!cache)
		return ERR_PTR(-EINVAL);

	cache->is_active = true;
	if (unlikely(cache->is_parked)) {
		cache->is_parked = false;
		poolmem_refs_arm_idle(batch->refs);
	}
	if (unlikely(cache->recall || cache->was_busy)) {
		cache->was_busy = false;
		poolmem_tcache_finish_recall(batch, cache);
	}
	poolmem_tcache_update_wake(cache);
	poolmem_tcache_drain_ring(batch, cache);
	return cache;
}

int poolmem_tcache_sync(struct poolmem_tcache_set *set, u32 id)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	int err;

	if (!id)
		return 0;

	mutex_lock(&set->holder->lock);
	err = PTR_ERR_OR_ZERO(poolmem_tcache_enter(&batch, set, id));
	poolmem_batch_end(&batch);
	mutex_unlock(&set->holder->lock);
	return err;
}

int poolmem_tcache_put(struct poolmem_tcache_set *set, u32 id, u64 offset)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	bool was_held;

	mutex_lock(&set->holder->lock);
	cache = poolmem_tcache_enter(&batch, set, id);
	was_held = !IS_ERR_OR_NULL(cache) && poolmem_bins_overflow(&batch, cache, offset);
	poolmem_batch_end(&batch);
	mutex_unlock(&set->holder->lock);
	return was_held ? 0 : -EINVAL;
}

static void free_cache(struct poolmem_tcache *cache)
{
	struct poolmem_meta *meta = cache->set->tcaches->refs->heap->meta;

	if (cache->arena)
		poolmem_arena_unbind(cache->arena);
	poolmem_area_destroy(cache);
	poolmem_meta_free(meta, cache, sizeof(*cache));
}

static struct poolmem_tcache *make_cache(struct poolmem_tcache_set *set)
{
	const struct poolmem_tcaches *tcaches = set->tcaches;
	struct poolmem_meta *meta = tcaches->refs->heap->meta;
	struct poolmem_tcache *cache = poolmem_meta_alloc(meta, sizeof(*cache));
	int err;

	if (!cache)
		return ERR_PTR(-ENOMEM);

	cache->set = set;
	err = poolmem_area_create(cache);
	if (err) {
		poolmem_meta_free(meta, cache, sizeof(*cache));
		return ERR_PTR(err);
	}
	cache->is_parked = true;
	cache->area->ring_wake = true;
	poolmem_allowance_init(&cache->allowance, set->account->ceiling);

	if (!set->read_only) {
		cache->arena = poolmem_arena_bind(tcaches->refs->heap);
		if (!cache->arena) {
			free_cache(cache);
			return ERR_PTR(-ENOMEM);
		}
	}
	return cache;
}

static int insert(struct poolmem_tcache_set *set, struct poolmem_tcache *cache, u32 id)
{
	int ret;

	if (set->count >= poolmem_setting(max_caches))
		return -ENOSPC;
	ret = xa_insert(&set->caches, id, cache, poolmem_room_gfp());
	if (ret)
		return ret == -EBUSY ? -EEXIST : ret;
	set->count++;
	return 0;
}

int poolmem_tcache_create(struct poolmem_tcache_set *set, u32 id)
{
	struct poolmem_tcache *cache = make_cache(set);
	struct poolmem_share *share;
	int ret;

	if (IS_ERR(cache))
		return PTR_ERR(cache);

	/* A new descriptor may reclaim, so it comes after the lock, when @cache may be gone. */
	share = poolmem_share_get(cache->share);
	mutex_lock(&set->holder->lock);
	ret = insert(set, cache, id);
	mutex_unlock(&set->holder->lock);
	if (ret) {
		free_cache(cache);
	} else {
		ret = poolmem_share_install(share);
		if (ret < 0)
			ret = poolmem_tcache_destroy(set, id) ?: ret;
	}
	poolmem_share_put(share);
	return ret;
}

static void remove_cache(struct poolmem_tcache_set *set, struct poolmem_tcache *cache, u32 id)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };

	poolmem_tcache_drain_ring(&batch, cache);
	poolmem_stacks_drain(&batch, cache);
	poolmem_depot_set_share(&batch, cache, 0);
	set->count--;
	poolmem_batch_end(&batch);
	xa_erase(&set->caches, id);
	free_cache(cache);
}

int poolmem_tcache_destroy(struct poolmem_tcache_set *set, u32 id)
{
	struct poolmem_tcache *cache;

	mutex_lock(&set->holder->lock);
	cache = xa_load(&set->caches, id);
	if (cache)
		remove_cache(set, cache, id);
	mutex_unlock(&set->holder->lock);
	return cache ? 0 : -EINVAL;
}

void poolmem_tcache_destroy_all(struct poolmem_tcache_set *set)
{
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache) {
		remove_cache(set, cache, id);
		cond_resched();
	}
	if (set->arena)
		poolmem_arena_unbind(set->arena);
}

void poolmem_tcache_visit_cached(struct poolmem_tcache_set *set, poolmem_cached_fn *visit,
				 void *context)
{
	struct poolmem_tcache *cache;
	unsigned long id;

	lockdep_assert_held(&set->holder->lock);

	xa_for_each(&set->caches, id, cache) {
		poolmem_stacks_visit_cached(cache, visit, context);
		cond_resched();
	}
	poolmem_depot_visit_cached(set, visit, context);
}
