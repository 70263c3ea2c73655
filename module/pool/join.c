// SPDX-License-Identifier: GPL-2.0-only
/* How a client comes to a pool: by name, by invitation or by fork. */

#include "pool/join.h"

#include "ipc/seal.h"
#include "os/room.h"
#include "pool/charge.h"
#include "pool/registry.h"
#include "pool/teardown.h"
#include "ref/hold.h"
#include "tcache/recall.h"
#include "tcache/withheld.h"

/* The pool's own budget is never shared directly: a client always has an account. */
static struct poolmem_account *find_account(struct poolmem_pool *pool,
					    struct poolmem_account *parent, u64 limit,
					    u64 guarantee, u32 client)
{
	if (limit || guarantee || !parent->parent)
		return poolmem_account_create(&pool->budget, parent, limit, guarantee, client);

	poolmem_account_join(&pool->budget, parent);
	return parent;
}

static int add_to_pool(struct poolmem_client *client, struct poolmem_pool *pool,
		       struct poolmem_account *parent, u64 limit, u64 guarantee)
{
	struct poolmem_clients *clients = &pool->clients;
	struct poolmem_holder *holder = &client->holder;
	struct poolmem_account *account;
	int err;

	lockdep_assert_held(&pool->refs.holders.lock);

	if (clients->open >= poolmem_setting(max_clients))
		return -ENOSPC;
	err = xa_alloc_cyclic(&clients->all, &holder->id, client, xa_limit_31b, &clients->next_id,
			      poolmem_room_gfp());
	if (err < 0)
		return err;
	err = poolmem_holder_add(&pool->refs.holders, holder);
	if (err)
		goto erase;
	account = find_account(pool, parent, limit, guarantee, holder->id);
	if (IS_ERR(account)) {
		err = PTR_ERR(account);
		goto remove;
	}

	clients->open++;
	client->account = account;
	atomic64_set(&holder->account_bits, account->path_bits);
	client->tcaches.tcaches = &pool->tcaches;
	client->tcaches.holder = holder;
	client->tcaches.account = account;
	client->tcaches.read_only = client->read_only;
	poolmem_tcache_set_add(&client->tcaches);
	return 0;

remove:
	poolmem_holder_remove(&pool->refs.holders, holder);
erase:
	xa_erase(&clients->all, holder->id);
	return err;
}

/* The caller has counted the client as a user of @pool. A failure undoes that. */
static int join_pool(struct poolmem_client *client, struct poolmem_pool *pool,
		     struct poolmem_account *parent, u64 limit, u64 guarantee)
{
	int err = poolmem_charge(pool, parent, guarantee, 0);

	if (err) {
		poolmem_refusals_note(&pool->refusals, 0, "", guarantee, err);
		goto leave;
	}

	mutex_lock(&pool->refs.holders.lock);
	err = add_to_pool(client, pool, parent, limit, guarantee);
	if (!err) {
		/* Pairs with the acquire in poolmem_client_pool(). */
		smp_store_release(&client->pool, pool);
	}
	mutex_unlock(&pool->refs.holders.lock);
	if (!err) {
		poolmem_client_identify(client, NULL);
		return 0;
	}

	poolmem_budget_uncharge(&pool->budget, parent, guarantee);
leave:
	poolmem_registry_leave(pool);
	poolmem_pool_put(pool);
	return err;
}

static int attach_once(struct poolmem_client *client, const struct poolmem_ioc_attach *request)
{
	struct poolmem_pool *pool;

	if (client->pool)
		return -EISCONN;

	pool = poolmem_registry_open(request, &client->read_only);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	return join_pool(client, pool, &pool->budget.root, request->limit,
			 client->read_only ? 0 : request->guarantee);
}

int poolmem_client_attach(struct poolmem_client *client, const struct poolmem_ioc_attach *request)
{
	int err = mutex_lock_killable(&client->attach_lock);

	if (err)
		return err;
	err = attach_once(client, request);
	mutex_unlock(&client->attach_lock);
	return err;
}

static struct poolmem_client *create_beside(const struct poolmem_client *other,
					    enum poolmem_origin origin, bool read_only, u64 limit,
					    u64 guarantee)
{
	struct poolmem_client *client = poolmem_client_create();
	int err;

	if (!client)
		return ERR_PTR(-ENOMEM);

	client->origin = origin;
	client->read_only = read_only || other->read_only;
	poolmem_registry_join(other->pool);
	err = join_pool(client, other->pool, other->account, limit, guarantee);
	if (err) {
		poolmem_client_destroy(client);
		return ERR_PTR(err);
	}
	return client;
}

struct poolmem_client *poolmem_client_invite(struct poolmem_client *host, bool read_only, u64 limit,
					     u64 guarantee)
{
	if (guarantee && (read_only || host->read_only))
		return ERR_PTR(-EACCES);
	return create_beside(host, POOLMEM_INVITED, read_only, limit, guarantee);
}

int poolmem_client_accept(struct poolmem_client *client)
{
	int err = mutex_lock_killable(&client->attach_lock);

	if (err)
		return err;
	if (client->origin == POOLMEM_INVITED)
		WRITE_ONCE(client->origin, POOLMEM_ACCEPTED);
	else
		err = client->origin == POOLMEM_ACCEPTED ? -EALREADY : -EISCONN;
	mutex_unlock(&client->attach_lock);
	return err;
}

static enum poolmem_origin origin_of_fork(const struct poolmem_client *parent)
{
	const enum poolmem_origin origin = READ_ONCE(parent->origin);

	return origin == POOLMEM_INVITED ? POOLMEM_FORKED_FROM_INVITED : origin;
}

static int inherit(struct poolmem_batch *batch, struct poolmem_client *child,
		   const struct poolmem_client *parent)
{
	struct poolmem_hold *hold;

	poolmem_identity_copy(&child->identity, &parent->identity);
	list_for_each_entry(hold, &parent->holder.holds, node) {
		int err = fatal_signal_pending(current) ? -EINTR :
			  poolmem_hold_inherit(batch, &child->holder, hold);

		if (err)
			return err;
		poolmem_batch_step(batch);
	}
	return 0;
}

struct poolmem_client *poolmem_client_fork(struct poolmem_client *parent)
{
	struct poolmem_client *child = create_beside(parent, origin_of_fork(parent), false, 0, 0);
	struct poolmem_batch batch = { .refs = &parent->pool->refs };
	int err;

	if (IS_ERR(child))
		return child;

	/* The child's holds may need more than a cgroup can overdraw under the locks. */
	poolmem_room_make(READ_ONCE(parent->holder.buffers) * sizeof(struct poolmem_extra_hold));

	poolmem_seal_client(&parent->pool->channels, &parent->holder, false);
	mutex_lock(&parent->holder.lock);
	err = poolmem_recall_client(&parent->tcaches);
	if (!err) {
		mutex_lock_nested(&child->holder.lock, SINGLE_DEPTH_NESTING);
		err = inherit(&batch, child, parent);
		poolmem_withheld_disinherit(&batch, &parent->tcaches, &child->holder);
		poolmem_batch_end(&batch);
		mutex_unlock(&child->holder.lock);
	}
	mutex_unlock(&parent->holder.lock);
	if (!err)
		return child;
	poolmem_teardown_close(child, false);
	return ERR_PTR(err);
}
