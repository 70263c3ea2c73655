// SPDX-License-Identifier: GPL-2.0-only
/* All pools that have users, by id and by the file that names them. */

#include "pool/registry.h"

#include "os/system.h"

static DEFINE_MUTEX(registry_lock);
static DEFINE_XARRAY_ALLOC1(pools);
static u32 next_id;
static const struct poolmem_registry_observer *the_observer;

void poolmem_registry_observe(const struct poolmem_registry_observer *observer)
{
	the_observer = observer;
}

static struct poolmem_pool *with_reference(struct poolmem_pool *pool)
{
	lockdep_assert_held(&registry_lock);

	if (pool)
		kref_get(&pool->kref);
	return pool;
}

static struct poolmem_pool *find_by_key(const struct poolmem_key *key)
{
	struct poolmem_pool *pool;
	unsigned long id;

	xa_for_each(&pools, id, pool)
		if (pool->registration.key && poolmem_key_equal(pool->registration.key, key))
			return pool;
	return NULL;
}

static int insert(struct poolmem_pool *new)
{
	unsigned int count = 0;
	struct poolmem_pool *pool;
	unsigned long id;
	int err;

	xa_for_each(&pools, id, pool)
		count += pool->registration.creator == new->registration.creator;
	if (count >= poolmem_setting(max_pools))
		return -ENOSPC;

	err = xa_alloc_cyclic(&pools, &new->refs.pool_id, new, xa_limit_31b, &next_id,
			      GFP_KERNEL);
	return min(err, 0);
}

/* Joins the pool that @key names. Failing that, @new becomes that pool, if it is given. */
static struct poolmem_pool *join_or_insert(struct poolmem_key *key, bool exclusive,
					   struct poolmem_pool *new)
{
	struct poolmem_pool *pool;
	int err = 0;

	mutex_lock(&registry_lock);
	pool = key ? find_by_key(key) : NULL;
	if (pool) {
		err = exclusive ? -EEXIST : 0;
	} else {
		pool = new;
		err = new ? insert(new) : -ENOENT;
		if (!err)
			new->registration.key = key;
	}
	if (!err)
		with_reference(pool)->registration.users++;
	mutex_unlock(&registry_lock);
	return err ? ERR_PTR(err) : pool;
}

static void end_closed(struct poolmem_channels *channels)
{
	struct poolmem_pool *pool = container_of(channels, struct poolmem_pool, channels);

	poolmem_registry_leave(pool);
	poolmem_pool_put(pool);
}

/* A pool is built with the registry unlocked, since preallocating it can take seconds. */
struct poolmem_pool *poolmem_registry_open(const struct poolmem_ioc_attach *request,
					   bool *read_only)
{
	const bool exclusive = request->flags & POOLMEM_ATTACH_EXCLUSIVE;
	struct poolmem_key *key = NULL;
	struct poolmem_pool *pool, *new;

	if (request->flags & POOLMEM_ATTACH_NAMED) {
		key = poolmem_key_get(request->key);
		if (IS_ERR(key))
			return ERR_CAST(key);
	}
	*read_only = key && !poolmem_key_is_writable(key);

	pool = join_or_insert(key, exclusive, NULL);
	if (pool != ERR_PTR(-ENOENT) || (key && !(request->flags & POOLMEM_ATTACH_CREATE)))
		goto put_key;

	new = *read_only ? ERR_PTR(-EACCES) : poolmem_pool_create(request, end_closed);
	if (IS_ERR(new)) {
		pool = new;
		goto put_key;
	}

	pool = join_or_insert(key, exclusive, new);
	if (pool == new) {
		key = NULL;
		if (the_observer)
			pool->registration.observer_data = the_observer->add(poolmem_pool_id(pool));
	}
	poolmem_pool_put(new);
put_key:
	if (key)
		poolmem_key_put(key);
	return pool;
}

void poolmem_registry_join(struct poolmem_pool *pool)
{
	mutex_lock(&registry_lock);
	with_reference(pool)->registration.users++;
	mutex_unlock(&registry_lock);
}

bool poolmem_registry_leave(struct poolmem_pool *pool)
{
	bool last;

	mutex_lock(&registry_lock);
	last = !--pool->registration.users;
	if (last)
		xa_erase(&pools, poolmem_pool_id(pool));
	mutex_unlock(&registry_lock);

	if (last && the_observer)
		the_observer->remove(pool->registration.observer_data);
	return last;
}

struct poolmem_pool *poolmem_registry_get(u32 id)
{
	struct poolmem_pool *pool;

	mutex_lock(&registry_lock);
	pool = with_reference(xa_load(&pools, id));
	mutex_unlock(&registry_lock);
	return pool ?: ERR_PTR(-ENOENT);
}

static struct poolmem_pool *get_named(int fd, bool to_write)
{
	struct poolmem_pool *pool = ERR_PTR(-EACCES);
	struct poolmem_key *key = poolmem_key_get(fd);

	if (IS_ERR(key))
		return ERR_CAST(key);

	if (!to_write || poolmem_key_is_writable(key)) {
		mutex_lock(&registry_lock);
		pool = with_reference(find_by_key(key)) ?: ERR_PTR(-ENOENT);
		mutex_unlock(&registry_lock);
	}
	poolmem_key_put(key);
	return pool;
}

static struct poolmem_pool *get_own(const struct poolmem_client *client, bool to_write)
{
	struct poolmem_pool *pool = poolmem_client_pool(client);

	if (!pool)
		return ERR_PTR(-ENOTCONN);
	if (to_write && client->read_only)
		return ERR_PTR(-EACCES);
	kref_get(&pool->kref);
	return pool;
}

/*
 * A set-user-ID program's pool is neither user's own. A guest may be in a sandbox
 * under its host's user id, and must not reach the host's other pools.
 */
bool poolmem_registry_allows_id(const struct poolmem_client *asker, const struct poolmem_pool *pool)
{
	const struct poolmem_registration *entry = &pool->registration;
	const u32 user = poolmem_system_effective_user();

	if (!entry->key && entry->creator == user && entry->effective_creator == user &&
	    READ_ONCE(asker->origin) == POOLMEM_OPENED)
		return true;
	return poolmem_system_is_admin();
}

static struct poolmem_pool *get_by_id(const struct poolmem_client *asker, u32 id)
{
	struct poolmem_pool *pool = poolmem_registry_get(id);

	if (IS_ERR(pool))
		return poolmem_system_is_admin() ? pool : ERR_PTR(-EPERM);
	if (poolmem_registry_allows_id(asker, pool))
		return pool;
	poolmem_pool_put(pool);
	return ERR_PTR(-EPERM);
}

struct poolmem_pool *poolmem_registry_find(const struct poolmem_client *client,
					   const struct poolmem_target *target, bool to_write)
{
	if (target->reserved)
		return ERR_PTR(-EINVAL);

	switch (target->kind) {
	case POOLMEM_TARGET_OWN:
		return target->value ? ERR_PTR(-EINVAL) : get_own(client, to_write);
	case POOLMEM_TARGET_KEY:
		return target->value > INT_MAX ? ERR_PTR(-EBADF) :
						 get_named(target->value, to_write);
	case POOLMEM_TARGET_ID:
		return get_by_id(client, min_t(u64, target->value, U32_MAX));
	default:
		return ERR_PTR(-EINVAL);
	}
}

struct poolmem_pool *poolmem_registry_next(unsigned long *id)
{
	struct poolmem_pool *pool;

	cond_resched();
	mutex_lock(&registry_lock);
	pool = with_reference(xa_find(&pools, id, ULONG_MAX, XA_PRESENT));
	mutex_unlock(&registry_lock);
	++*id;
	return pool;
}

/* A pool leaves the table before its last reference goes, so the table's own lock keeps it. */
void poolmem_registry_visit(void (*visit)(struct poolmem_pool *, void *), void *context)
{
	struct poolmem_pool *pool;
	unsigned long id = 0;

	do {
		xa_lock(&pools);
		pool = xa_find(&pools, &id, ULONG_MAX, XA_PRESENT);
		if (pool)
			visit(pool, context);
		xa_unlock(&pools);
		id++;
	} while (pool);
}
