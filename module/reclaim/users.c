// SPDX-License-Identifier: GPL-2.0-only
/* Which processes use each client, and which of them still matter once it is closed. */

#include "reclaim/users.h"

struct poolmem_user {
	struct list_head in_pool;
	struct list_head in_set;	/* unused once it is awaited */
	struct poolmem_process process;
};

static void drop_user(struct poolmem_user *user)
{
	list_del(&user->in_pool);
	poolmem_process_put(&user->process);
	kfree(user);
}

static bool has_current(struct poolmem_users *users, struct poolmem_user_set *set)
{
	const struct poolmem_user *user;
	bool found = false;

	mutex_lock(&users->lock);
	list_for_each_entry(user, &set->members, in_set) {
		found = poolmem_process_is_current(&user->process);
		if (found) {
			WRITE_ONCE(set->latest, user->process.mm);
			break;
		}
	}
	mutex_unlock(&users->lock);
	return found;
}

/* A descriptor can pass through any number of processes. */
static void drop_finished_members(struct poolmem_user_set *set)
{
	struct poolmem_user *user, *next;

	list_for_each_entry_safe(user, next, &set->members, in_set) {
		if (!poolmem_process_is_running(&user->process) &&
		    !poolmem_process_may_have_io(&user->process)) {
			set->has_pinned |= poolmem_process_has_pinned(&user->process);
			list_del(&user->in_set);
			drop_user(user);
		}
		cond_resched();
	}
}

/* It cannot fail, since it also runs after a command has succeeded, and at exit. */
void poolmem_users_add_current(struct poolmem_users *users, struct poolmem_user_set *set)
{
	struct poolmem_user *user;

	if (has_current(users, set))
		return;

	user = kzalloc(sizeof(*user), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);
	poolmem_process_get_current(&user->process);

	mutex_lock(&users->lock);
	WRITE_ONCE(set->latest, user->process.mm);
	drop_finished_members(set);
	list_add(&user->in_pool, &users->all);
	list_add_tail(&user->in_set, &set->members);
	mutex_unlock(&users->lock);
}

bool poolmem_users_may_pin(struct poolmem_users *users, const struct poolmem_user_set *set)
{
	const struct poolmem_user *user;
	bool may_pin;

	mutex_lock(&users->lock);
	may_pin = set->has_pinned;
	list_for_each_entry(user, &set->members, in_set) {
		may_pin = may_pin || poolmem_process_has_pinned(&user->process) ||
			  poolmem_process_may_have_io(&user->process);
		cond_resched();
	}
	mutex_unlock(&users->lock);
	return may_pin;
}

/* Returns its id. A process is awaited once, however many clients it closes. */
static unsigned long await_user(struct poolmem_users *users, struct poolmem_user *user)
{
	const struct poolmem_user *other;
	unsigned long id;

	xa_for_each(&users->awaited, id, other) {
		if (poolmem_process_equal(&other->process, &user->process)) {
			drop_user(user);
			return id;
		}
		cond_resched();
	}
	id = ++users->last_id;
	WARN_ON_ONCE(xa_insert(&users->awaited, id, user, GFP_KERNEL | __GFP_HIGH | __GFP_NOFAIL));
	return id;
}

static void include(struct poolmem_pinners *pinners, unsigned long id)
{
	pinners->first = pinners->first ? min(pinners->first, id) : id;
	pinners->last = max(pinners->last, id);
}

struct poolmem_pinners poolmem_users_close(struct poolmem_users *users,
					   struct poolmem_user_set *set, bool await)
{
	struct poolmem_pinners pinners = { .has_pinned = set->has_pinned };
	struct poolmem_user *user, *next;

	mutex_lock(&users->lock);
	list_for_each_entry_safe(user, next, &set->members, in_set) {
		list_del(&user->in_set);
		pinners.has_pinned |= poolmem_process_has_pinned(&user->process);
		if (await && poolmem_process_may_have_io(&user->process))
			include(&pinners, await_user(users, user));
		else
			drop_user(user);
		cond_resched();
	}
	mutex_unlock(&users->lock);
	return pinners;
}

void poolmem_users_review(struct poolmem_users *users, bool all)
{
	struct poolmem_user *user;
	unsigned long id;

	mutex_lock(&users->lock);
	xa_for_each(&users->awaited, id, user) {
		if (all || !poolmem_process_may_have_io(&user->process)) {
			xa_erase(&users->awaited, id);
			drop_user(user);
		}
		cond_resched();
	}
	mutex_unlock(&users->lock);
}

bool poolmem_users_have_pinner(struct poolmem_users *users)
{
	const struct poolmem_user *user;
	bool found = false;

	mutex_lock(&users->lock);
	list_for_each_entry(user, &users->all, in_pool) {
		found = poolmem_process_has_pinned(&user->process) &&
			poolmem_process_is_running(&user->process);
		if (found)
			break;
		cond_resched();
	}
	mutex_unlock(&users->lock);
	return found;
}

bool poolmem_pinners_are_awaited(struct poolmem_users *users, const struct poolmem_pinners *pinners)
{
	unsigned long id = pinners->first;

	return id && xa_find(&users->awaited, &id, pinners->last, XA_PRESENT);
}

void poolmem_pinners_merge(struct poolmem_users *users, struct poolmem_pinners *into,
			   const struct poolmem_pinners *other)
{
	into->has_pinned |= other->has_pinned;
	if (!other->first)
		return;

	if (!poolmem_pinners_are_awaited(users, into)) {
		into->first = 0;
		into->last = 0;
	}
	include(into, other->first);
	include(into, other->last);
}

void poolmem_users_init(struct poolmem_users *users)
{
	mutex_init(&users->lock);
	INIT_LIST_HEAD(&users->all);
	xa_init_flags(&users->awaited, 0);
}

void poolmem_users_destroy(struct poolmem_users *users)
{
	poolmem_users_review(users, true);
	WARN_ON_ONCE(!list_empty(&users->all));
	xa_destroy(&users->awaited);
	mutex_destroy(&users->lock);
}
