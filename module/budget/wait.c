// SPDX-License-Identifier: GPL-2.0-only
/* The queue of requests that their accounts cannot meet yet. */

#include "budget/wait.h"

/* Returns whether it now starves an account that it did not before. */
static bool set_shortage(struct poolmem_waiter *waiter, struct poolmem_account *account,
			 bool could_fit)
{
	struct poolmem_account *before = waiter->starves, *now = could_fit ? account : NULL;

	if (now)
		WRITE_ONCE(now->starved, now->starved + 1);
	if (before)
		WRITE_ONCE(before->starved, before->starved - 1);
	WRITE_ONCE(waiter->starves, now);
	WRITE_ONCE(waiter->short_at, account);
	return now && now != before;
}

/*
 * Blocks every account from the waiter's own up to the one that is short. Blocking
 * only the last would let requests within a guarantee overtake the waiter for ever.
 */
static void set_blocked(const struct poolmem_waiter *waiter, bool is_blocked)
{
	struct poolmem_account *level;

	if (!waiter->starves || waiter->mode != POOLMEM_WAIT_QUEUE)
		return;
	for (level = waiter->account; level != waiter->starves->parent; level = level->parent)
		level->is_blocked = is_blocked;
}

/* Would it fit if everything were freed? If not, it must cost other requests nothing. */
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
	set_blocked(waiter, false);
	set_shortage(waiter, NULL, false);
	list_del(&waiter->node);
	WRITE_ONCE(budget->waiter_count, budget->waiter_count - 1);
}

void poolmem_waiters_serve(struct poolmem_budget *budget)
{
	struct poolmem_waiter *waiter, *next;
	bool shortage_moved = false;
	u64 bits = 0;

	lockdep_assert_held(&budget->lock);

	list_for_each_entry(waiter, &budget->waiters, node)
		set_blocked(waiter, false);

	list_for_each_entry_safe(waiter, next, &budget->waiters, node) {
		struct poolmem_account *short_at =
			poolmem_account_find_shortage(waiter->account, waiter->bytes);
		const bool is_new = !waiter->short_at;

		/* A new waiter makes its own recall. */
		shortage_moved |= set_shortage(waiter, short_at, could_ever_fit(waiter)) && !is_new;
		if (short_at) {
			set_blocked(waiter, true);
			bits |= waiter->starves ? short_at->bit : 0;
			continue;
		}
		if (waiter->mode != POOLMEM_WAIT_WATCH)
			poolmem_account_charge(budget, waiter->account, waiter->bytes);
		remove_waiter(budget, waiter);
		wake_up(waiter->wake);
	}

	if (bits & budget->linked_bits)
		bits |= budget->linking_bits;
	atomic64_set(&budget->starved_bits, bits);
	if (shortage_moved)
		poolmem_work_queue(budget->shortage_work, 0);
}

void poolmem_waiters_wake(struct poolmem_budget *budget)
{
	spin_lock(&budget->lock);
	poolmem_waiters_serve(budget);
	spin_unlock(&budget->lock);
}

void poolmem_waiters_enqueue(struct poolmem_budget *budget, struct poolmem_waiter *waiter)
{
	spin_lock(&budget->lock);
	list_add_tail(&waiter->node, &budget->waiters);
	WRITE_ONCE(budget->waiter_count, budget->waiter_count + 1);
	poolmem_waiters_serve(budget);
	spin_unlock(&budget->lock);
}

/* Taking the lock also waits until poolmem_waiters_serve() has stopped using the waiter. */
bool poolmem_waiters_dequeue(struct poolmem_budget *budget, struct poolmem_waiter *waiter)
{
	bool served;

	spin_lock(&budget->lock);
	served = poolmem_waiter_is_served(waiter);
	if (!served) {
		remove_waiter(budget, waiter);
		poolmem_waiters_serve(budget);
	}
	spin_unlock(&budget->lock);
	return served;
}

void poolmem_waiters_note_link(struct poolmem_budget *budget, const struct poolmem_account *parent,
			       const struct poolmem_account *child)
{
	if (parent == child)
		return;

	spin_lock(&budget->lock);
	if ((parent->bit & ~budget->linking_bits) || (child->path_bits & ~budget->linked_bits)) {
		budget->linking_bits |= parent->bit;
		budget->linked_bits |= child->path_bits;
		poolmem_waiters_serve(budget);
		poolmem_work_queue(budget->shortage_work, 0);
	}
	spin_unlock(&budget->lock);
}
