// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking buffers back from thread caches.
 *
 *	thread: busy = 1; if (open) push or pop; busy = 0; if (stop) call in
 *	kernel: close; stop = 1; barrier on every CPU; if (!busy) { drain; open; stop = 0; }
 *
 * A stack is closed through its bounds, which the thread has to check anyway.
 * After the barrier, either the kernel sees busy or the thread finds it closed.
 * A thread that is busy finds stop set and calls in, and is drained then, so
 * the kernel never waits. One barrier serves all clients, since clients_lock
 * keeps others from asking between the barrier and the look at busy.
 */

#include "recall.h"

#include "client.h"
#include "stock.h"

/* A running thread is busy for nanoseconds. */
#define BUSY_LOOKS	64

static void request(struct poolmem_cache *cache, enum poolmem_recall recall)
{
	if (!cache->capacity_bytes)
		return;

	cache->recall = max(cache->recall, recall);
	cache->client->awaits_barrier = true;
	poolmem_stock_close(cache);
	WRITE_ONCE(cache->area->stop, 1);
}

static void request_all(struct poolmem_client *client)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	unsigned long id;

	poolmem_depot_empty(&pass, client);
	xa_for_each(&client->caches, id, cache) {
		poolmem_cache_drain_ring(&pass, cache);
		request(cache, POOLMEM_RECALL_ALL);
	}
	poolmem_pass_end(&pass);
}

static bool is_out_of_the_way(const struct poolmem_cache *cache)
{
	unsigned int look;

	for (look = 0; look < BUSY_LOOKS; look++) {
		/* Pairs with the thread's release: its last push or pop is visible. */
		if (!smp_load_acquire(&cache->area->busy))
			return true;
		cpu_relax();
	}
	return false;
}

/* Call it after the barrier. Returns whether no thread was busy. */
static bool collect(struct poolmem_client *client)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	bool complete = true;
	unsigned long id;

	xa_for_each(&client->caches, id, cache) {
		if (cache->recall && is_out_of_the_way(cache))
			poolmem_cache_answer(&pass, cache);
		complete &= !cache->recall;
		poolmem_pass_step(&pass);
	}
	poolmem_pass_end(&pass);
	client->awaits_barrier = false;
	return complete;
}

int poolmem_recall_client(struct poolmem_client *client)
{
	lockdep_assert_held(&client->lock);

	request_all(client);
	if (!client->awaits_barrier)
		return 0;
	poolmem_platform_barrier();
	return collect(client) ? 0 : -EAGAIN;
}

struct round {
	bool (*concerns)(const struct poolmem_client *client);	/* with no lock; NULL: all */
	void (*ask)(struct poolmem_client *client, struct round *round);
	unsigned long period;
	bool look_again;
};

static void run_round(struct poolmem_pool *pool, struct round *round)
{
	unsigned long id, first = ULONG_MAX, last = 0;
	struct poolmem_client *client;

	mutex_lock(&pool->clients_lock);
	xa_for_each(&pool->clients, id, client) {
		cond_resched();
		if (client->is_closed || (round->concerns && !round->concerns(client)))
			continue;
		mutex_lock(&client->lock);
		round->ask(client, round);
		if (client->awaits_barrier) {
			first = min(first, id);
			last = id;
		}
		mutex_unlock(&client->lock);
	}

	if (first <= last) {
		poolmem_platform_barrier();
		xa_for_each_range(&pool->clients, id, client, first, last) {
			mutex_lock(&client->lock);
			if (client->awaits_barrier)
				collect(client);
			mutex_unlock(&client->lock);
			cond_resched();
		}
	}
	mutex_unlock(&pool->clients_lock);
}

static void ask_for_all(struct poolmem_client *client, struct round *round)
{
	request_all(client);
}

void poolmem_recall_all(struct poolmem_pool *pool)
{
	struct round round = { .ask = ask_for_all };

	run_round(pool, &round);
}

static bool may_hold_awaited(const struct poolmem_client *client)
{
	return atomic64_read(&client->account_bits) &
	       atomic64_read(&client->pool->budget.starved_bits);
}

static void update_wakes(struct poolmem_client *client)
{
	struct poolmem_cache *cache;
	unsigned long id;

	xa_for_each(&client->caches, id, cache)
		poolmem_cache_update_wake(cache);
	/* Pairs with the thread's barrier: we see its ring entry, or it sees the wake. */
	smp_mb();
}

static void ask_for_rings(struct poolmem_client *client, struct round *round)
{
	update_wakes(client);
	poolmem_cache_drain_rings(client);
}

void poolmem_recall_rings(struct poolmem_pool *pool)
{
	struct round round = { .ask = ask_for_rings };

	run_round(pool, &round);
}

static bool is_starved(const struct poolmem_client *client)
{
	return poolmem_account_is_starved(client->account);
}

/* Once the waiters are served, the later steps find nobody starved and disturb no one. */
void poolmem_recall_starved(struct poolmem_pool *pool)
{
	struct round rings = { .concerns = may_hold_awaited, .ask = ask_for_rings };
	struct round stacks = { .concerns = is_starved, .ask = ask_for_all };

	/* Pairs with the barrier in poolmem_recall_note_account(). */
	smp_mb();
	run_round(pool, &rings);
	run_round(pool, &stacks);
}

void poolmem_recall_note_account(struct poolmem_client *client,
				 const struct poolmem_account *account)
{
	const u64 bits = atomic64_read(&client->account_bits);

	if (likely(!(account->lineage & ~bits)))
		return;

	atomic64_set(&client->account_bits, bits | account->lineage);
	/* Either a new waiter's round sees these bits, or we see that it waits. */
	smp_mb();
	update_wakes(client);
}

void poolmem_recall_work(struct work_struct *work)
{
	poolmem_recall_starved(container_of(work, struct poolmem_pool, recall_work));
}

void poolmem_recall_starved_later(struct poolmem_pool *pool)
{
	if (!READ_ONCE(pool->is_dying))
		queue_work(poolmem_workqueue, &pool->recall_work);
}

/* A parked cache has nothing, or a frozen thread, and that thread's next free calls in. */
static void age_cache(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	const bool is_unanswered = cache->recall;

	cache->is_active |= poolmem_cache_drain_ring(pass, cache);
	if (poolmem_stock_age(cache))
		request(cache, POOLMEM_RECALL_SURPLUS);

	if (!cache->is_active && (!cache->capacity_bytes || is_unanswered)) {
		request(cache, POOLMEM_RECALL_ALL);
		cache->is_parked = true;
		poolmem_cache_update_wake(cache);
		/* As in update_wakes(). */
		smp_mb();
		poolmem_cache_drain_ring(pass, cache);
	}
	cache->is_active = false;
}

static void ask_for_idle(struct poolmem_client *client, struct round *round)
{
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_cache *cache;
	unsigned long id;

	xa_for_each(&client->caches, id, cache) {
		if (!cache->is_parked)
			age_cache(&pass, cache);
		round->look_again |= !cache->is_parked;
		poolmem_pass_step(&pass);
	}
	poolmem_depot_age(&pass, client, round->period);
	round->look_again |= client->depot.bytes != 0;
	poolmem_pass_end(&pass);
}

bool poolmem_recall_idle(struct poolmem_pool *pool, unsigned long period)
{
	struct round round = { .ask = ask_for_idle, .period = period };

	run_round(pool, &round);
	return round.look_again;
}
