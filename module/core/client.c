// SPDX-License-Identifier: GPL-2.0-only
/* How a client comes to a pool: by name, by invitation or by fork. */

#include "client.h"

#include "charge.h"
#include "hold.h"
#include "recall.h"
#include "registry.h"
#include "teardown.h"

struct poolmem_client *poolmem_client_create(void)
{
	struct poolmem_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;

	mutex_init(&client->attach_lock);
	mutex_init(&client->lock);
	INIT_LIST_HEAD(&client->holds);
	xa_init_flags(&client->caches, XA_FLAGS_ACCOUNT);
	poolmem_depot_init(&client->depot);
	init_waitqueue_head(&client->wait);
	return client;
}

void poolmem_client_destroy(struct poolmem_client *client)
{
	put_pid(client->identity.pid);
	xa_destroy(&client->caches);
	mutex_destroy(&client->lock);
	mutex_destroy(&client->attach_lock);
	kfree(client);
}

void poolmem_client_identify(struct poolmem_client *client, const char *label)
{
	mutex_lock(&client->lock);
	poolmem_identity_set_current(&client->identity);
	if (label)
		strscpy_pad(client->identity.label, label, sizeof(client->identity.label));
	poolmem_account_identify(client->pool, client->account, client->id, &client->identity);
	mutex_unlock(&client->lock);
}

/* The pool's own budget is never shared directly: a client always has an account. */
static struct poolmem_account *find_account(struct poolmem_pool *pool,
					    struct poolmem_account *parent, u64 limit,
					    u64 guarantee, u32 client)
{
	if (limit || guarantee || !parent->parent)
		return poolmem_account_create(pool, parent, limit, guarantee, client);

	poolmem_account_join(pool, parent);
	return parent;
}

static int add_to_pool(struct poolmem_client *client, struct poolmem_pool *pool,
		       struct poolmem_account *parent, u64 limit, u64 guarantee)
{
	struct poolmem_account *account;
	int err;

	lockdep_assert_held(&pool->clients_lock);

	if (pool->client_count >= poolmem_setting(max_clients))
		return -ENOSPC;
	err = xa_alloc_cyclic(&pool->clients, &client->id, client, xa_limit_31b,
			      &pool->next_client, GFP_KERNEL_ACCOUNT);
	if (err < 0)
		return err;

	account = find_account(pool, parent, limit, guarantee, client->id);
	if (IS_ERR(account)) {
		xa_erase(&pool->clients, client->id);
		return PTR_ERR(account);
	}
	pool->client_count++;
	client->account = account;
	atomic64_set(&client->account_bits, account->lineage);
	return 0;
}

/* Takes over the caller's place as a user of @pool, even when it fails. */
static int enrol(struct poolmem_client *client, struct poolmem_pool *pool,
		 struct poolmem_account *parent, u64 limit, u64 guarantee)
{
	int err = poolmem_charge(pool, parent, guarantee, 0);

	if (err)
		goto leave;

	mutex_lock(&pool->clients_lock);
	err = add_to_pool(client, pool, parent, limit, guarantee);
	if (!err) {
		/* Pairs with the acquire in poolmem_client_pool(). */
		smp_store_release(&client->pool, pool);
	}
	mutex_unlock(&pool->clients_lock);
	if (!err) {
		poolmem_client_identify(client, NULL);
		return 0;
	}

	poolmem_budget_credit(pool, parent, guarantee);
leave:
	poolmem_registry_leave(pool);
	poolmem_pool_put(pool);
	return err;
}

void poolmem_client_strike(struct poolmem_client *client)
{
	struct poolmem_pool *pool = client->pool;

	lockdep_assert_held(&pool->clients_lock);

	xa_erase(&pool->clients, client->id);
	atomic64_add(atomic64_read(&client->ioctls), &pool->counters.ioctls_of_departed);
}

static int attach_once(struct poolmem_client *client, const struct poolmem_ioc_attach *request)
{
	struct poolmem_pool *pool;

	if (client->pool)
		return -EISCONN;

	pool = poolmem_registry_open(request, &client->read_only);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	return enrol(client, pool, &pool->budget.root, request->limit,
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

static struct poolmem_client *create_beside(const struct poolmem_client *other, bool read_only,
					    u64 limit, u64 guarantee)
{
	struct poolmem_client *client = poolmem_client_create();
	int err;

	if (!client)
		return ERR_PTR(-ENOMEM);

	client->read_only = read_only || other->read_only;
	poolmem_registry_join(other->pool);
	err = enrol(client, other->pool, other->account, limit, guarantee);
	if (err) {
		poolmem_client_destroy(client);
		return ERR_PTR(err);
	}
	return client;
}

static int install_or_close(struct poolmem_client *client, int err)
{
	const int fd = err ?: poolmem_client_install(client);

	if (fd < 0)
		poolmem_teardown_close(client, false);
	return fd;
}

int poolmem_client_invite(struct poolmem_client *host, bool read_only, u64 limit, u64 guarantee)
{
	struct poolmem_client *guest;

	if (guarantee && (read_only || host->read_only))
		return -EACCES;

	guest = create_beside(host, read_only, limit, guarantee);
	return IS_ERR(guest) ? PTR_ERR(guest) : install_or_close(guest, 0);
}

static int inherit(struct poolmem_pass *pass, struct poolmem_client *child,
		   const struct poolmem_client *parent)
{
	struct poolmem_hold *hold;

	poolmem_identity_copy(&child->identity, &parent->identity);
	list_for_each_entry(hold, &parent->holds, node) {
		int err = fatal_signal_pending(current) ? -EINTR :
			  poolmem_hold_add(pass, child, poolmem_hold_buffer(hold), hold->count);

		if (err)
			return err;
		poolmem_pass_step(pass);
	}
	return 0;
}

int poolmem_client_fork(struct poolmem_client *parent)
{
	struct poolmem_client *child = create_beside(parent, false, 0, 0);
	struct poolmem_pass pass = { .pool = parent->pool };
	int err;

	if (IS_ERR(child))
		return PTR_ERR(child);

	mutex_lock(&parent->lock);
	err = poolmem_recall_client(parent);
	if (!err) {
		mutex_lock_nested(&child->lock, SINGLE_DEPTH_NESTING);
		err = inherit(&pass, child, parent);
		poolmem_pass_end(&pass);
		mutex_unlock(&child->lock);
	}
	mutex_unlock(&parent->lock);
	return install_or_close(child, err);
}
