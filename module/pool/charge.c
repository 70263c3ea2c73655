// SPDX-License-Identifier: GPL-2.0-only
/* Getting bytes from a budget that may be short. */

#include "pool/charge.h"

#include "ipc/lossy.h"
#include "tcache/recall.h"
#include "util/timeout.h"

/* Relieving one account can show that the one above it is short too. */
static void enqueue_and_recall(struct poolmem_pool *pool, struct poolmem_waiter *waiter)
{
	const struct poolmem_account *relieved = NULL;
	unsigned int round;

	poolmem_waiters_enqueue(&pool->budget, waiter);
	for (round = 0; round <= POOLMEM_MAX_NESTING; round++) {
		const struct poolmem_account *short_at = READ_ONCE(waiter->short_at);

		if (!short_at || short_at == relieved)
			break;
		poolmem_recall_starved(&pool->tcaches);
		relieved = short_at;
	}
	while (poolmem_lossy_serve(&pool->channels, waiter))
		cond_resched();
}

s32 poolmem_charge_time_left(s32 timeout_ms, u64 began_ns)
{
	const u64 spent_ms = div_u64(ktime_get_ns() - began_ns, NSEC_PER_MSEC);

	return timeout_ms < 0 ? timeout_ms : timeout_ms - (s32)min_t(u64, spent_ms, timeout_ms);
}

static int wait_for_bytes(struct poolmem_pool *pool, struct poolmem_account *account, u64 bytes,
			  enum poolmem_wait_mode mode, s32 timeout_ms)
{
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(wake);
	struct poolmem_waiter waiter = {
		.account = account,
		.bytes = bytes,
		.mode = mode,
		.wake = &wake,
	};
	int err = -ENOMEM;

	enqueue_and_recall(pool, &waiter);
	if (timeout_ms)
		err = poolmem_wait_ms(wake, poolmem_waiter_is_served(&waiter), timeout_ms);
	return poolmem_waiters_dequeue(&pool->budget, &waiter) ? 0 : err;
}

int poolmem_charge(struct poolmem_pool *pool, struct poolmem_account *account, u64 bytes,
		   s32 timeout_ms)
{
	int err = -ENOMEM;

	if (bytes <= account->ceiling)
		err = poolmem_budget_try_charge(&pool->budget, account, bytes) ? 0 :
		      wait_for_bytes(pool, account, bytes,
				     timeout_ms ? POOLMEM_WAIT_QUEUE : POOLMEM_WAIT_TRY,
				     timeout_ms);
	if (err == -ENOMEM || err == -ETIMEDOUT)
		atomic64_inc(&pool->failures);
	return err;
}

int poolmem_charge_await_room(struct poolmem_pool *pool, u64 room, s32 timeout_ms)
{
	return wait_for_bytes(pool, &pool->budget.root, room + 1, POOLMEM_WAIT_WATCH, timeout_ms);
}

int poolmem_charge_reserve(struct poolmem_client *client, u64 bytes, s32 timeout_ms)
{
	int err = poolmem_charge(client->pool, client->account, bytes, timeout_ms);

	if (err)
		return err;

	mutex_lock(&client->holder.lock);
	client->reserved_bytes += bytes;
	mutex_unlock(&client->holder.lock);
	return 0;
}

int poolmem_charge_unreserve(struct poolmem_client *client, u64 bytes)
{
	int err = -ERANGE;

	mutex_lock(&client->holder.lock);
	if (bytes <= client->reserved_bytes) {
		client->reserved_bytes -= bytes;
		poolmem_budget_uncharge(&client->pool->budget, client->account, bytes);
		err = 0;
	}
	mutex_unlock(&client->holder.lock);
	return err;
}

int poolmem_charge_watch(struct poolmem_client *client, u64 bytes)
{
	struct poolmem_waiter *watch = &client->watch;
	struct poolmem_pool *pool = client->pool;

	if (bytes)
		bytes = poolmem_classes_shape(&pool->heap.classes, bytes, 0).size;
	if (bytes > client->account->ceiling)
		return -ENOMEM;

	mutex_lock(&client->attach_lock);
	poolmem_waiters_dequeue(&pool->budget, watch);
	watch->account = client->account;
	watch->bytes = bytes;
	watch->mode = POOLMEM_WAIT_WATCH;
	watch->wake = &client->wait;
	enqueue_and_recall(pool, watch);
	mutex_unlock(&client->attach_lock);
	return 0;
}
