// SPDX-License-Identifier: GPL-2.0-only
/* Accounts, and the queue of requests that they cannot meet yet. */

#include "pool.h"
#include "recall.h"

void poolmem_budget_init(struct poolmem_budget *budget, u64 bytes)
{
	spin_lock_init(&budget->lock);
	xa_init_flags(&budget->accounts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&budget->waiters);
	budget->root.limit = bytes;
	budget->root.ceiling = bytes;
	budget->root.bit = BIT_ULL(0);
	budget->root.lineage = budget->root.bit;
}

void poolmem_budget_destroy(struct poolmem_budget *budget)
{
	WARN_ON_ONCE(budget->root.charged || !xa_empty(&budget->accounts));
	xa_destroy(&budget->accounts);
}

/* How much more, or less, the account weighs on its parent after a change. */
static s64 weight_change(const struct poolmem_account *account, s64 change)
{
	return max_t(u64, account->charged + change, account->guarantee) -
	       max(account->charged, account->guarantee);
}

/* The least that the account weighs on its parent, however much is freed. */
static u64 floor_of(const struct poolmem_account *account)
{
	return max(account->guarantee, account->promised);
}

static void set_guarantee(struct poolmem_account *account, u64 guarantee)
{
	u64 before = floor_of(account);

	account->guarantee = guarantee;
	for (; account->parent; account = account->parent) {
		const u64 change = floor_of(account) - before;

		before = floor_of(account->parent);
		account->parent->promised += change;
	}
}

static struct poolmem_account *find_shortage(struct poolmem_account *account, u64 bytes)
{
	for (; account && bytes; account = account->parent) {
		if (account->barred || bytes > account->limit - account->charged)
			return account;
		bytes = weight_change(account, bytes);
	}
	return NULL;
}

static void adjust(struct poolmem_account *account, s64 change)
{
	for (; account && change; account = account->parent) {
		const s64 above = weight_change(account, change);

		account->charged += change;
		account->peak = max(account->peak, account->charged);
		change = above;
	}
}

/* The least shared one. Bit 0 is the root's. */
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

static void free_if_unused(struct poolmem_pool *pool, struct poolmem_account *account)
{
	while (account->parent && !account->clients && !account->charged) {
		struct poolmem_account *parent = account->parent;

		return_bit(&pool->budget, account->bit);
		xa_erase(&pool->budget.accounts, account->id);
		atomic_dec(&pool->budget.account_count);
		put_pid(account->identity.pid);
		kfree(account);
		account = parent;
	}
}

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
		own = floor_of(level);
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

/* Serves the waiters that it can, in order, and works out again what holds up the rest. */
static void serve(struct poolmem_pool *pool)
{
	struct poolmem_budget *budget = &pool->budget;
	struct poolmem_waiter *waiter, *next;
	bool shortage_moved = false;
	u64 bits = 0;

	lockdep_assert_held(&budget->lock);

	list_for_each_entry(waiter, &budget->waiters, node)
		set_bars(waiter, false);

	list_for_each_entry_safe(waiter, next, &budget->waiters, node) {
		struct poolmem_account *short_at = find_shortage(waiter->account, waiter->bytes);

		shortage_moved |= short_at && waiter->short_at && short_at != waiter->short_at;
		set_shortage(waiter, short_at);
		if (short_at) {
			if (could_ever_fit(waiter))
				set_bars(waiter, true);
			bits |= short_at->bit;
			continue;
		}
		if (waiter->patience != POOLMEM_WATCHES)
			adjust(waiter->account, waiter->bytes);
		remove_waiter(budget, waiter);
		wake_up(waiter->wake);
	}

	if (bits & budget->linked_bits)
		bits |= budget->linking_bits;
	atomic64_set(&budget->starved_bits, bits);
	if (shortage_moved)
		poolmem_recall_starved_later(pool);
}

static void credit(struct poolmem_pool *pool, struct poolmem_account *account, u64 bytes)
{
	adjust(account, -(s64)bytes);
	if (poolmem_account_is_starved(account))
		serve(pool);
}

static void join(struct poolmem_account *account)
{
	for (; account; account = account->parent)
		account->clients++;
}

struct poolmem_account *poolmem_account_create(struct poolmem_pool *pool,
					       struct poolmem_account *parent, u64 limit,
					       u64 guarantee, u32 founder)
{
	struct poolmem_budget *budget = &pool->budget;
	struct poolmem_account *account = NULL;
	int err = -ENOSPC;
	u32 id;

	if ((unsigned int)atomic_inc_return(&budget->account_count) >
	    poolmem_setting(max_accounts) || parent->depth == POOLMEM_MAX_NESTING)
		goto fail;
	err = -ENOMEM;
	account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	if (!account)
		goto fail;
	err = xa_alloc_cyclic(&budget->accounts, &id, account, xa_limit_31b, &budget->next_id,
			      GFP_KERNEL_ACCOUNT);
	if (err < 0)
		goto fail;

	spin_lock(&budget->lock);
	account->id = id;
	account->parent = parent;
	account->limit = limit ?: POOLMEM_NO_LIMIT;
	set_guarantee(account, guarantee);
	account->ceiling = min(account->limit, parent->ceiling);
	account->bit = take_bit(budget);
	account->lineage = account->bit | parent->lineage;
	account->founder = founder;
	account->depth = parent->depth + 1;
	join(account);
	spin_unlock(&budget->lock);
	return account;

fail:
	kfree(account);
	atomic_dec(&budget->account_count);
	return ERR_PTR(err);
}

void poolmem_account_join(struct poolmem_pool *pool, struct poolmem_account *account)
{
	spin_lock(&pool->budget.lock);
	join(account);
	spin_unlock(&pool->budget.lock);
}

void poolmem_account_leave(struct poolmem_pool *pool, struct poolmem_account *account)
{
	struct poolmem_account *level;

	spin_lock(&pool->budget.lock);
	for (level = account; level; level = level->parent) {
		const u64 unused = level->guarantee - min(level->guarantee, level->charged);

		if (--level->clients || !level->guarantee)
			continue;
		set_guarantee(level, 0);
		credit(pool, level->parent, unused);
	}
	free_if_unused(pool, account);
	spin_unlock(&pool->budget.lock);
}

void poolmem_account_identify(struct poolmem_pool *pool, struct poolmem_account *account,
			      u32 client, const struct poolmem_identity *identity)
{
	spin_lock(&pool->budget.lock);
	if (account->founder == client)
		poolmem_identity_copy(&account->identity, identity);
	spin_unlock(&pool->budget.lock);
}

u64 poolmem_account_charged(struct poolmem_pool *pool, const struct poolmem_account *account)
{
	u64 charged;

	spin_lock(&pool->budget.lock);
	charged = account->charged;
	spin_unlock(&pool->budget.lock);
	return charged;
}

bool poolmem_account_is_starved(const struct poolmem_account *account)
{
	while (account && !READ_ONCE(account->starved))
		account = account->parent;
	return account;
}

bool poolmem_budget_try_charge(struct poolmem_pool *pool, struct poolmem_account *account,
			       u64 bytes)
{
	bool fits;

	spin_lock(&pool->budget.lock);
	fits = !find_shortage(account, bytes);
	if (fits)
		adjust(account, bytes);
	spin_unlock(&pool->budget.lock);
	return fits;
}

void poolmem_budget_credit(struct poolmem_pool *pool, struct poolmem_account *account, u64 bytes)
{
	spin_lock(&pool->budget.lock);
	credit(pool, account, bytes);
	free_if_unused(pool, account);
	spin_unlock(&pool->budget.lock);
}

void poolmem_budget_enqueue(struct poolmem_pool *pool, struct poolmem_waiter *waiter)
{
	struct poolmem_budget *budget = &pool->budget;

	spin_lock(&budget->lock);
	list_add_tail(&waiter->node, &budget->waiters);
	WRITE_ONCE(budget->waiter_count, budget->waiter_count + 1);
	serve(pool);
	spin_unlock(&budget->lock);
}

/* Taking the lock also makes sure that serve() is done with the waiter. */
bool poolmem_budget_dequeue(struct poolmem_pool *pool, struct poolmem_waiter *waiter)
{
	bool served;

	spin_lock(&pool->budget.lock);
	served = poolmem_waiter_is_served(waiter);
	if (!served) {
		remove_waiter(&pool->budget, waiter);
		serve(pool);
	}
	spin_unlock(&pool->budget.lock);
	return served;
}

void poolmem_budget_note_link(struct poolmem_pool *pool, const struct poolmem_account *parent,
			      const struct poolmem_account *child)
{
	struct poolmem_budget *budget = &pool->budget;

	if (parent == child)
		return;

	spin_lock(&budget->lock);
	if ((parent->bit & ~budget->linking_bits) || (child->lineage & ~budget->linked_bits)) {
		budget->linking_bits |= parent->bit;
		budget->linked_bits |= child->lineage;
		serve(pool);
		poolmem_recall_starved_later(pool);
	}
	spin_unlock(&budget->lock);
}

u64 poolmem_budget_room(struct poolmem_pool *pool)
{
	return pool->budget.root.limit - poolmem_account_charged(pool, &pool->budget.root);
}
