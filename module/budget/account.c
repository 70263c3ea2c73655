// SPDX-License-Identifier: GPL-2.0-only
/* The tree of accounts under a pool's budget. */

#include "budget/account.h"

#include "budget/wait.h"
#include "os/room.h"
#include "util/settings.h"

void poolmem_budget_init(struct poolmem_budget *budget, u64 bytes,
			 struct poolmem_work *shortage_work)
{
	budget->shortage_work = shortage_work;
	spin_lock_init(&budget->lock);
	xa_init_flags(&budget->accounts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&budget->waiters);
	budget->root.limit = bytes;
	budget->root.ceiling = bytes;
	budget->root.bit = BIT_ULL(0);
	budget->root.path_bits = budget->root.bit;
}

void poolmem_budget_destroy(struct poolmem_budget *budget)
{
	WARN_ON_ONCE(budget->root.charged || !xa_empty(&budget->accounts));
	xa_destroy(&budget->accounts);
}

/* How the parent's charge changes when the account's does. */
static s64 parent_change(const struct poolmem_account *account, s64 change)
{
	return max_t(u64, account->charged + change, account->guarantee) -
	       max(account->charged, account->guarantee);
}

static void update_cover(struct poolmem_account *account)
{
	WRITE_ONCE(account->is_covered,
		   account->guarantee && account->charged <= account->guarantee);
}

static void set_guarantee(struct poolmem_account *account, u64 guarantee)
{
	u64 before = poolmem_account_floor(account);

	account->guarantee = guarantee;
	update_cover(account);
	for (; account->parent; account = account->parent) {
		const u64 change = poolmem_account_floor(account) - before;

		before = poolmem_account_floor(account->parent);
		account->parent->promised += change;
	}
}

struct poolmem_account *poolmem_account_find_shortage(struct poolmem_account *account, u64 bytes)
{
	for (; account && bytes; account = account->parent) {
		if (account->is_blocked || bytes > account->limit - account->charged)
			return account;
		bytes = parent_change(account, bytes);
	}
	return NULL;
}

static void adjust(struct poolmem_account *account, s64 change)
{
	for (; account && change; account = account->parent) {
		const s64 above = parent_change(account, change);

		account->charged += change;
		account->peak = max(account->peak, account->charged);
		update_cover(account);
		change = above;
	}
}

void poolmem_account_charge(struct poolmem_budget *budget, struct poolmem_account *account,
			    u64 bytes)
{
	const bool was_spared = budget->waiter_count && !poolmem_account_is_starved(account);

	adjust(account, bytes);
	/* It has outgrown a guarantee, so its caches now matter to a waiter above. */
	if (was_spared && poolmem_account_is_starved(account))
		poolmem_work_queue(budget->shortage_work, 0);
}

/* Returns whether a waiter may be served by it. */
static bool uncharge(struct poolmem_account *account, u64 bytes)
{
	const bool is_awaited = poolmem_account_is_starved(account);

	adjust(account, -(s64)bytes);
	return is_awaited;
}

/* Picks the bit that the fewest accounts share. Bit 0 is the root's. */
static u64 take_bit(struct poolmem_budget *budget)
{
	unsigned int bit, best = 1;

	for (bit = 2; bit < ARRAY_SIZE(budget->bit_users); bit++)
		if (budget->bit_users[bit] < budget->bit_users[best])
			best = bit;
	budget->bit_users[best]++;
	return BIT_ULL(best);
}

static void return_bit(struct poolmem_budget *budget, u64 bit)
{
	if (--budget->bit_users[ilog2(bit)])
		return;
	budget->linking_bits &= ~bit;
	budget->linked_bits &= ~bit;
}

static void free_if_unused(struct poolmem_budget *budget, struct poolmem_account *account)
{
	while (account->parent && !account->clients && !account->charged) {
		struct poolmem_account *parent = account->parent;

		return_bit(budget, account->bit);
		xa_erase(&budget->accounts, account->id);
		atomic_dec(&budget->account_count);
		put_pid(account->identity.pid);
		kfree(account);
		account = parent;
	}
}

static void join(struct poolmem_account *account)
{
	for (; account; account = account->parent)
		account->clients++;
}

struct poolmem_account *poolmem_account_create(struct poolmem_budget *budget,
					       struct poolmem_account *parent, u64 limit,
					       u64 guarantee, u32 first_client)
{
	struct poolmem_account *account = NULL;
	int err = -ENOSPC;
	u32 id;

	if ((unsigned int)atomic_inc_return(&budget->account_count) >
	    poolmem_setting(max_accounts) || parent->depth == POOLMEM_MAX_NESTING)
		goto fail;
	err = -ENOMEM;
	account = kzalloc(sizeof(*account), poolmem_room_gfp());
	if (!account)
		goto fail;
	err = xa_alloc_cyclic(&budget->accounts, &id, account, xa_limit_31b, &budget->next_id,
			      poolmem_room_gfp());
	if (err < 0)
		goto fail;

	spin_lock(&budget->lock);
	account->id = id;
	account->parent = parent;
	account->limit = limit ?: POOLMEM_NO_LIMIT;
	set_guarantee(account, guarantee);
	account->ceiling = min(account->limit, parent->ceiling);
	account->bit = take_bit(budget);
	account->path_bits = account->bit | parent->path_bits;
	account->first_client = first_client;
	account->depth = parent->depth + 1;
	join(account);
	/* The guarantee may have put a waiter's request out of reach. */
	if (guarantee)
		poolmem_waiters_serve(budget);
	spin_unlock(&budget->lock);
	return account;

fail:
	kfree(account);
	atomic_dec(&budget->account_count);
	return ERR_PTR(err);
}

void poolmem_account_join(struct poolmem_budget *budget, struct poolmem_account *account)
{
	spin_lock(&budget->lock);
	join(account);
	spin_unlock(&budget->lock);
}

void poolmem_account_leave(struct poolmem_budget *budget, struct poolmem_account *account)
{
	struct poolmem_account *level;

	spin_lock(&budget->lock);
	for (level = account; level; level = level->parent) {
		const u64 unused = level->guarantee - min(level->guarantee, level->charged);

		if (--level->clients || !level->guarantee)
			continue;
		set_guarantee(level, 0);
		adjust(level->parent, -(s64)unused);
		poolmem_waiters_serve(budget);
	}
	free_if_unused(budget, account);
	spin_unlock(&budget->lock);
}

void poolmem_account_identify(struct poolmem_budget *budget, struct poolmem_account *account,
			      u32 client, const struct poolmem_identity *identity)
{
	spin_lock(&budget->lock);
	if (account->first_client == client)
		poolmem_identity_copy(&account->identity, identity);
	spin_unlock(&budget->lock);
}

u64 poolmem_account_charged(struct poolmem_budget *budget, const struct poolmem_account *account)
{
	u64 charged;

	spin_lock(&budget->lock);
	charged = account->charged;
	spin_unlock(&budget->lock);
	return charged;
}

bool poolmem_account_is_starved(const struct poolmem_account *account)
{
	for (; account; account = account->parent) {
		if (READ_ONCE(account->starved))
			return true;
		if (READ_ONCE(account->is_covered))
			break;
	}
	return false;
}

bool poolmem_budget_try_charge(struct poolmem_budget *budget, struct poolmem_account *account,
			       u64 bytes)
{
	bool fits;

	spin_lock(&budget->lock);
	fits = !poolmem_account_find_shortage(account, bytes);
	if (fits)
		poolmem_account_charge(budget, account, bytes);
	spin_unlock(&budget->lock);
	return fits;
}

bool poolmem_budget_uncharge_no_wake(struct poolmem_budget *budget, struct poolmem_account *account,
				     u64 bytes)
{
	bool is_awaited;

	spin_lock(&budget->lock);
	is_awaited = uncharge(account, bytes);
	free_if_unused(budget, account);
	spin_unlock(&budget->lock);
	return is_awaited;
}

void poolmem_budget_uncharge(struct poolmem_budget *budget, struct poolmem_account *account,
			     u64 bytes)
{
	if (poolmem_budget_uncharge_no_wake(budget, account, bytes))
		poolmem_waiters_wake(budget);
}

u64 poolmem_budget_room(struct poolmem_budget *budget)
{
	return budget->root.limit - poolmem_account_charged(budget, &budget->root);
}
