// SPDX-License-Identifier: GPL-2.0-only
/* The queue of requests that their accounts cannot meet yet. */

#include "waiters.h"

#include "pool.h"
#include "recall.h"

static void set_shortage(struct poolmem_waiter *waiter, struct poolmem_account *account)
{
	struct poolmem_account *before = waiter->short_at;

	if (account)
		WRITE_ONCE(account->starved, account->starved + 1);
	if (before)
		WRITE_ONCE(before->starved, before->starved - 1);
	WRITE_ONCE(waiter->short_at, account);
}

/* From its own account up, or requests that a guarantee covers could pass it for ever. */
static void set_bars(const struct poolmem_waiter *waiter, bool barred)
{
	struct poolmem_account *level;

	if (!waiter->short_at || waiter->patience != POOLMEM_QUEUES)
		return;
	for (level = waiter->account; level != waiter->short_at->parent; level = level->parent)
		level->barred = barred;
}

/* One that others' guarantees leave no room for must not hold up everyone else meanwhile. */
static bool could_ever_fit(const struct poolmem_waiter *waiter)
{
	const struct poolmem_account *level;
	u64 needed = waiter->bytes, own = 0;

	for (level = waiter->account; level; level = level->parent) {
		needed += level->promised - own;
		if (needed > level->limit)
			return false;
		own = poolmem_account_floor(level);
	}
	return true;
}

static void remove_waiter(struct poolmem_budget *budget, struct poolmem_waiter *waiter)
{
	set_bars(waiter, false);
	set_shortage(waiter, NULL);
	list_del(&waiter->node);
	WRITE_ONCE(budget->waiter_count, budget->waiter_count - 1);
}

void poolmem_waiters_serve(struct poolmem_pool *pool)
{
	struct poolmem_budget *budget = &pool->budget;
	struct poolmem_waiter *waiter, *next;
	bool shortage_moved = false;
	u64 bits = 0;

	lockdep_assert_held(&budget->lock);

	list_for_each_entry(waiter, &budget->waiters, node)
		set_bars(waiter, false);

	list_for_each_entry_safe(waiter, next, &budget->waiters, node) {
		struct poolmem_account *short_at =
			poolmem_account_find_shortage(waiter->account, waiter->bytes);

		shortage_moved |= short_at && waiter->short_at && short_at != waiter->short_at;
		set_shortage(waiter, short_at);
		if (short_at) {
			if (could_ever_fit(waiter))
				set_bars(waiter, true);
			bits |= short_at->bit;
			continue;
		}
		if (waiter->patience != POOLMEM_WATCHES)
			poolmem_account_adjust(waiter->account, waiter->bytes);
		remove_waiter(budget, waiter);
		wake_up(waiter->wake);
	}

	if (bits & budget->linked_bits)
		bits |= budget->linking_bits;
	atomic64_set(&budget->starved_bits, bits);
	if (shortage_moved)
		poolmem_recall_starved_later(pool);
}

void poolmem_waiters_announce(struct poolmem_pool *pool)
{
	spin_lock(&pool->budget.lock);
	poolmem_waiters_serve(pool);
	spin_unlock(&pool->budget.lock);
}

void poolmem_waiters_enqueue(struct poolmem_pool *pool, struct poolmem_waiter *waiter)
{
	struct poolmem_budget *budget = &pool->budget;

	spin_lock(&budget->lock);
	list_add_tail(&waiter->node, &budget->waiters);
	WRITE_ONCE(budget->waiter_count, budget->waiter_count + 1);
	poolmem_waiters_serve(pool);
	spin_unlock(&budget->lock);
}

/* Taking the lock also makes sure that its server is done with the waiter. */
bool poolmem_waiters_dequeue(struct poolmem_pool *pool, struct poolmem_waiter *waiter)
{
	bool served;

	spin_lock(&pool->budget.lock);
	served = poolmem_waiter_is_served(waiter);
	if (!served) {
		remove_waiter(&pool->budget, waiter);
		poolmem_waiters_serve(pool);
	}
	spin_unlock(&pool->budget.lock);
	return served;
}

void poolmem_waiters_note_link(struct poolmem_pool *pool, const struct poolmem_account *parent,
			       const struct poolmem_account *child)
{
	struct poolmem_budget *budget = &pool->budget;

	if (parent == child)
		return;

	spin_lock(&budget->lock);
	if ((parent->bit & ~budget->linking_bits) || (child->lineage & ~budget->linked_bits)) {
		budget->linking_bits |= parent->bit;
		budget->linked_bits |= child->lineage;
		poolmem_waiters_serve(pool);
		poolmem_recall_starved_later(pool);
	}
	spin_unlock(&budget->lock);
}
