// SPDX-License-Identifier: GPL-2.0-only
/* A client, and how the lower layers see it as a holder. */

#include "pool/client.h"

static void describe(const struct poolmem_holder *holder, struct poolmem_owner *owner)
{
	const struct poolmem_client *client = container_of(holder, typeof(*client), holder);

	poolmem_identity_describe(&client->identity, owner);
}

static struct poolmem_client *client_of(struct poolmem_holder *holder)
{
	return container_of(holder, struct poolmem_client, holder);
}

static void visit_cached(struct poolmem_holder *holder, poolmem_cached_fn *visit, void *context)
{
	poolmem_tcache_visit_cached(&client_of(holder)->tcaches, visit, context);
}

static void visit_held_back(struct poolmem_holder *holder, poolmem_queued_fn *visit, void *context)
{
	struct poolmem_client *client = client_of(holder);

	poolmem_holdback_visit(&client->pool->reaper, &client->holdback, visit, context);
}

static u64 held_back_bytes(struct poolmem_holder *holder)
{
	struct poolmem_client *client = client_of(holder);

	return poolmem_holdback_measure(&client->pool->reaper, &client->holdback).bytes;
}

static void frees_are_awaited(struct poolmem_holder *holder)
{
	poolmem_tcache_update_wakes(&client_of(holder)->tcaches);
}

static void release(struct poolmem_holder *holder)
{
	poolmem_client_destroy(client_of(holder));
}

static const struct poolmem_holder_ops holder_ops = {
	.kind = POOLMEM_NODE_CLIENT,
	.describe = describe,
	.visit_cached = visit_cached,
	.visit_queued = visit_held_back,
	.uncounted_bytes = held_back_bytes,
	.frees_are_awaited = frees_are_awaited,
	.release = release,
};

struct poolmem_client *poolmem_client_create(void)
{
	struct poolmem_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;

	mutex_init(&client->attach_lock);
	poolmem_holder_init(&client->holder, &holder_ops);
	poolmem_holdback_init(&client->holdback, &client->holder);
	init_waitqueue_head(&client->wait);
	return client;
}

void poolmem_client_destroy(struct poolmem_client *client)
{
	struct poolmem_pool *pool = client->pool;

	if (pool) {
		poolmem_holder_remove(&pool->refs.holders, &client->holder);
		xa_erase(&pool->clients.all, client->holder.id);
		pool->clients.ioctls_of_departed += atomic64_read(&client->ioctls);
	}
	put_pid(client->identity.pid);
	mutex_destroy(&client->holder.lock);
	mutex_destroy(&client->attach_lock);
	kfree(client);
}

void poolmem_client_identify(struct poolmem_client *client, const char *label)
{
	mutex_lock(&client->holder.lock);
	poolmem_identity_set_current(&client->identity);
	if (label)
		strscpy_pad(client->identity.label, label, sizeof(client->identity.label));
	poolmem_account_identify(&client->pool->budget, client->account, client->holder.id,
				 &client->identity);
	mutex_unlock(&client->holder.lock);
}

int poolmem_client_note_result(struct poolmem_client *client, u64 bytes, int err)
{
	if (likely(!poolmem_is_refusal(err)))
		return err;

	mutex_lock(&client->holder.lock);
	poolmem_refusals_note(&client->pool->refusals, client->holder.id, client->identity.label,
			      bytes, err);
	mutex_unlock(&client->holder.lock);
	return err;
}
