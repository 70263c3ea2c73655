// SPDX-License-Identifier: GPL-2.0-only
/* Dropping all that a client holds. */

#include "pool/teardown.h"

#include "ipc/seal.h"
#include "os/io.h"
#include "pool/registry.h"
#include "ref/hold.h"
#include "tcache/recall.h"
#include "tcache/withheld.h"

static void drop_reservation(struct poolmem_client *client)
{
	poolmem_budget_uncharge(&client->pool->budget, client->account, client->reserved_bytes);
	client->reserved_bytes = 0;
}

int poolmem_teardown_free_all(struct poolmem_client *client)
{
	int err;

	poolmem_seal_client(&client->pool->channels, &client->holder, false);
	mutex_lock(&client->holder.lock);
	err = poolmem_recall_client(&client->tcaches);
	if (!err) {
		poolmem_withheld_drop_rest(&client->tcaches);
		drop_reservation(client);
	}
	mutex_unlock(&client->holder.lock);
	return err;
}

static void drop_everything(struct poolmem_client *client, bool mind_io)
{
	if (mind_io)
		poolmem_lru_drain_local();

	mutex_lock(&client->holder.lock);
	poolmem_tcache_destroy_all(&client->tcaches);
	drop_reservation(client);
	mutex_unlock(&client->holder.lock);
	poolmem_holdback_close(&client->pool->reaper, &client->holdback, mind_io);
}

void poolmem_teardown_close(struct poolmem_client *client, bool may_have_io)
{
	struct poolmem_pool *pool = client->pool;
	bool last;

	if (!pool) {
		poolmem_client_destroy(client);
		return;
	}

	last = poolmem_registry_leave(pool);
	poolmem_waiters_dequeue(&pool->budget, &client->watch);
	poolmem_seal_client(&pool->channels, &client->holder, true);
	drop_everything(client, may_have_io && !last);

	/* Its free pages are charged to its cgroup, where its successor may start at once. */
	if (!last && client->tcaches.has_allocated)
		poolmem_trim_left_by(&pool->trimmer, client->holder.key);

	/* Once this lock is dropped, a client that is not yet destroyed belongs to the reaper. */
	mutex_lock(&pool->refs.holders.lock);
	poolmem_tcache_set_remove(&client->tcaches);
	poolmem_account_leave(&pool->budget, client->account);
	client->account = NULL;
	pool->clients.open--;
	poolmem_holdback_release(&pool->reaper, &client->holdback);
	mutex_unlock(&pool->refs.holders.lock);
	poolmem_pool_put(pool);
}
