// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dropping all that a client holds.
 *
 * A file is released without waiting for its process's io_uring requests, so a
 * direct read can land after its buffer has a new owner. A closed client
 * therefore stays on the pool's list, holding the buffers on pages that the
 * kernel is using, and a worker looks at them again until they are quiet.
 */

#include "teardown.h"

#include "cache.h"
#include "charge.h"
#include "client.h"
#include "hold.h"
#include "link.h"
#include "recall.h"
#include "registry.h"
#include "trim.h"

#define FIRST_LOOK_MS		10
#define LONGEST_PAUSE_MS	1000

struct io_probe {
	struct poolmem_pool *pool;
	struct poolmem_range quiet;	/* neighbours share pages: look at those once */
	bool is_walking;
	bool child_is_busy;
};

static bool is_busy(const struct poolmem_buffer *buffer, void *context)
{
	const u64 start = poolmem_buffer_offset(buffer);
	struct poolmem_range range = { start, start + poolmem_buffer_size(buffer) };
	struct io_probe *probe = context;

	if (range.start >= probe->quiet.start && range.end <= probe->quiet.end)
		return false;
	if (poolmem_backing_find_busy(probe->pool->backing, &range))
		return true;
	probe->quiet = range;
	return false;
}

static bool must_hold_back(struct poolmem_pass *pass, struct io_probe *probe,
			   const struct poolmem_buffer *buffer)
{
	const bool has_links = READ_ONCE(buffer->links);

	if (has_links || poolmem_buffer_size(buffer) > POOLMEM_UNIT_SIZE)
		poolmem_pass_leave(pass);
	if (is_busy(buffer, probe))
		return true;
	if (!has_links)
		return false;

	if (!probe->is_walking)
		poolmem_link_begin_walk(probe->pool);
	probe->is_walking = true;

	/* One busy child keeps every parent: telling them apart would take quadratic time. */
	if (!probe->child_is_busy)
		probe->child_is_busy = poolmem_link_any_below(probe->pool, buffer, is_busy, probe);
	return probe->child_is_busy;
}

static void drop_holds(struct poolmem_pass *pass, struct poolmem_client *client, bool mind_io)
{
	struct io_probe probe = { .pool = pass->pool };
	struct poolmem_hold *hold, *next;

	client->held_back_bytes = 0;
	list_for_each_entry_safe(hold, next, &client->holds, node) {
		const struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

		poolmem_pass_step(pass);
		if (!mind_io || !must_hold_back(pass, &probe, buffer)) {
			poolmem_hold_drop(pass, client, hold, hold->count);
			continue;
		}
		poolmem_pass_enter(pass, buffer->span->arena);
		if (buffer->refs == 1)
			client->held_back_bytes += poolmem_buffer_size(buffer);
	}
	if (probe.is_walking)
		poolmem_link_end_walk(pass->pool);
	poolmem_pass_end(pass);
}

static void drop_reservation(struct poolmem_client *client)
{
	poolmem_budget_credit(client->pool, client->account, client->reserved_bytes);
	client->reserved_bytes = 0;
}

int poolmem_teardown_free_all(struct poolmem_client *client)
{
	struct poolmem_pass pass = { .pool = client->pool };
	int err;

	mutex_lock(&client->lock);
	err = poolmem_recall_client(client);
	if (!err) {
		drop_holds(&pass, client, false);
		drop_reservation(client);
	}
	mutex_unlock(&client->lock);
	return err;
}

/* Returns whether the client is left with nothing. */
static bool reclaim(struct poolmem_client *client, bool mind_io)
{
	struct poolmem_pool *pool = client->pool;
	struct poolmem_pass pass = { .pool = pool };

	lockdep_assert_held(&client->lock);

	drop_holds(&pass, client, mind_io);
	atomic64_add(pass.freed_buffers, &pool->counters.reclaimed_buffers);
	atomic64_add(pass.freed_bytes, &pool->counters.reclaimed_bytes);
	trace_poolmem_teardown(pool->id, client->id, pass.freed_buffers, pass.freed_bytes,
			       client->held_back_bytes);
	return list_empty(&client->holds);
}

/* The longer a client has waited, the less often it is worth a look. */
static void plan_next_look(struct poolmem_client *client)
{
	const unsigned long waited = jiffies - client->closed_at;

	client->next_look = jiffies + clamp(waited / 2, msecs_to_jiffies(FIRST_LOOK_MS),
					    msecs_to_jiffies(LONGEST_PAUSE_MS));
	poolmem_backing_settle_all_cpus();
}

/* It only ever moves the work earlier, or a stream of closes would put it off for good. */
static void reap_by(struct poolmem_pool *pool, unsigned long due)
{
	const long delay = due - jiffies;

	lockdep_assert_held(&pool->clients_lock);

	if (READ_ONCE(pool->is_dying) ||
	    (delayed_work_pending(&pool->reap_work) && time_after_eq(due, pool->reap_due)))
		return;
	pool->reap_due = due;
	mod_delayed_work(poolmem_workqueue, &pool->reap_work, max(0L, delay));
}

/* The last look is the last one that is sure to come within the time allowed. */
static bool look_at(struct poolmem_client *client, bool all)
{
	const unsigned long waited = jiffies - client->closed_at;
	const bool may_wait = waited + msecs_to_jiffies(LONGEST_PAUSE_MS) <
			      msecs_to_jiffies(poolmem_setting(hold_back_ms));
	bool done;

	mutex_lock(&client->lock);
	done = reclaim(client, may_wait && !all);
	mutex_unlock(&client->lock);
	if (!done)
		plan_next_look(client);
	return done;
}

static void reap_if_due(struct poolmem_client *client, bool all)
{
	if ((all || time_after_eq(jiffies, client->next_look)) && look_at(client, all)) {
		poolmem_client_strike(client);
		poolmem_client_destroy(client);
	} else {
		reap_by(client->pool, client->next_look);
	}
}

/* No cap bounds the closed clients, so opens and closes get the lock between any two. */
void poolmem_teardown_reap(struct poolmem_pool *pool, bool all)
{
	struct poolmem_client *client;
	unsigned long id;

	mutex_lock(&pool->clients_lock);
	xa_for_each(&pool->clients, id, client) {
		if (client->is_closed)
			reap_if_due(client, all);
		mutex_unlock(&pool->clients_lock);
		cond_resched();
		mutex_lock(&pool->clients_lock);
	}
	mutex_unlock(&pool->clients_lock);
}

void poolmem_teardown_work(struct work_struct *work)
{
	poolmem_teardown_reap(container_of(to_delayed_work(work), struct poolmem_pool, reap_work),
			      false);
}

static bool empty_out(struct poolmem_client *client, bool mind_io)
{
	bool done;

	if (mind_io)
		poolmem_backing_settle_this_cpu();

	mutex_lock(&client->lock);
	poolmem_cache_destroy_all(client);
	drop_reservation(client);
	if (client->arena)
		poolmem_arena_unbind(client->arena);
	done = reclaim(client, mind_io);
	mutex_unlock(&client->lock);
	return done;
}

void poolmem_teardown_close(struct poolmem_client *client, bool may_have_io)
{
	struct poolmem_pool *pool = client->pool;
	bool last, done;

	if (!pool) {
		poolmem_client_destroy(client);
		return;
	}

	last = poolmem_registry_leave(pool);
	poolmem_waiters_dequeue(pool, &client->watch);
	done = empty_out(client, may_have_io && !last && !client->read_only &&
				 poolmem_setting(hold_back_ms));

	/* Its free pages are charged to its cgroup, where its successor may start at once. */
	if (!last && client->has_allocated)
		poolmem_trim_left_by(pool, client->id);

	/* Once this lock is dropped, a client that is not done belongs to the reaper. */
	mutex_lock(&pool->clients_lock);
	poolmem_account_leave(pool, client->account);
	pool->client_count--;
	if (done) {
		poolmem_client_strike(client);
		poolmem_client_destroy(client);
	} else {
		client->account = NULL;
		client->is_closed = true;
		client->closed_at = jiffies;
		plan_next_look(client);
		reap_by(pool, client->next_look);
	}
	mutex_unlock(&pool->clients_lock);
	poolmem_pool_put(pool);
}
