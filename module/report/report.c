// SPDX-License-Identifier: GPL-2.0-only
/* A pool's state as the records of the ABI. ioctls, debugfs and fdinfo all read these. */

#include "report/report.h"

#include "pool/registry.h"
#include "report/channel.h"
#include "report/heap.h"
#include "report/payers.h"
#include "report/loans.h"
#include "report/record.h"
#include "report/snapshot.h"
#include "tcache/recall.h"

struct cached {
	u64 buffers;
	u64 bytes;
};

static void count_cached(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	struct cached *cached = context;

	cached->buffers += count;
	cached->bytes += (u64)count * size;
}

/* A client can claim to have cached anything, but it is believed only up to what it holds. */
static struct cached measure_caches(struct poolmem_client *client)
{
	struct cached cached = {};

	poolmem_tcache_drain_rings(&client->tcaches);
	poolmem_tcache_visit_cached(&client->tcaches, count_cached, &cached);
	cached.buffers = min_t(u64, cached.buffers, client->holder.buffers);
	cached.bytes = min(cached.bytes, client->holder.bytes);
	return cached;
}

static void describe_client(struct poolmem_client *client, struct poolmem_client_record *record)
{
	const struct poolmem_held_back held_back =
		poolmem_holdback_measure(&client->pool->reaper, &client->holdback);
	struct cached cached;

	mutex_lock(&client->holder.lock);
	cached = measure_caches(client);
	record->id = client->holder.id;
	record->held_bytes = client->holder.bytes - cached.bytes + held_back.bytes;
	record->held_buffers = client->holder.buffers - cached.buffers + held_back.buffers;
	record->inherited_bytes = min(client->holder.inherited_bytes, record->held_bytes);
	record->inherited_buffers = min_t(u64, client->holder.inherited_buffers,
					  record->held_buffers);
	record->closed_ms = held_back.age_ms;
	record->cached_bytes = cached.bytes;
	record->reserved_bytes = client->reserved_bytes;
	record->ioctls = atomic64_read(&client->ioctls);
	record->caches = client->tcaches.count;
	record->flags = client->read_only ? POOLMEM_CLIENT_READ_ONLY : 0;
	if (!client->account) {
		record->flags |= POOLMEM_CLIENT_CLOSED;
	} else {
		record->account = client->account->id;
		record->charged_bytes = poolmem_account_charged(&client->pool->budget,
								client->account);
	}
	poolmem_identity_describe(&client->identity, &record->owner);
	mutex_unlock(&client->holder.lock);
	poolmem_report_lanes_in_client(&client->pool->channels, &client->holder, record);
}

void poolmem_report_client(struct poolmem_client *client, struct poolmem_client_record *record)
{
	mutex_lock(&client->pool->refs.holders.lock);
	describe_client(client, record);
	mutex_unlock(&client->pool->refs.holders.lock);
}

/* Returns the number of cached buffers. */
static u64 total_clients(struct poolmem_pool *pool, struct poolmem_totals *totals)
{
	struct poolmem_client *client;
	u64 cached_buffers = 0;
	unsigned long id;

	lockdep_assert_held(&pool->refs.holders.lock);

	totals->ioctls = pool->clients.ioctls_of_departed;
	xa_for_each(&pool->clients.all, id, client) {
		struct cached cached;

		mutex_lock(&client->holder.lock);
		cached = measure_caches(client);
		cached_buffers += cached.buffers;
		totals->cached_bytes += cached.bytes;
		totals->reserved_bytes += client->reserved_bytes;
		totals->ioctls += atomic64_read(&client->ioctls);
		totals->clients += !!client->account;
		totals->caches += client->tcaches.count;
		mutex_unlock(&client->holder.lock);
		cond_resched();
	}
	return cached_buffers;
}

static void total_arenas(struct poolmem_pool *pool, struct poolmem_totals *totals)
{
	struct poolmem_arena *arena;
	unsigned int index, i;

	poolmem_for_each_arena(&pool->heap, index, arena) {
		struct poolmem_arena_record record = {};

		poolmem_report_arena(arena, &record);
		totals->used_bytes += record.allocated_bytes;
		for (i = 0; i < POOLMEM_KINDS; i++) {
			totals->allocations += record.allocations[i];
			totals->frees += record.frees[i];
		}
		for (i = 0; i < POOLMEM_LISTS; i++)
			totals->chunks += record.chunks[i];
	}
	totals->buffers = totals->allocations - totals->frees;
}

void poolmem_report_totals(struct poolmem_pool *pool, struct poolmem_totals *totals)
{
	u64 cached_buffers;

	memset(totals, 0, sizeof(*totals));
	/* A recall between the two would take the cached buffers off twice. */
	mutex_lock(&pool->refs.holders.lock);
	cached_buffers = total_clients(pool, totals);
	total_arenas(pool, totals);
	totals->used_bytes -= min(totals->used_bytes, totals->cached_bytes);
	totals->buffers -= min(totals->buffers, cached_buffers);
	poolmem_report_lanes_in_totals(&pool->channels, totals);
	mutex_unlock(&pool->refs.holders.lock);

	totals->resident_bytes = poolmem_backing_resident(pool->backing);
	totals->budget_bytes = pool->budget.root.limit;
	totals->held_back_bytes = atomic64_read(&pool->refs.held_back_bytes);
	totals->peak_bytes = atomic64_read(&pool->refs.peak_bytes);
	totals->metadata_bytes = atomic64_read(&pool->meta.bytes);
	totals->failures = atomic64_read(&pool->failures);
	totals->recalls = atomic64_read(&pool->tcaches.recalls);
	totals->trims = atomic64_read(&pool->trimmer.trims);
	totals->trimmed_bytes = atomic64_read(&pool->trimmer.trimmed_bytes);
	totals->trim_ns = atomic64_read(&pool->trimmer.trim_ns);
	totals->reclaimed_buffers = atomic64_read(&pool->reaper.reclaimed_buffers);
	totals->reclaimed_bytes = atomic64_read(&pool->reaper.reclaimed_bytes);
	totals->links = atomic64_read(&pool->refs.links.count);
	totals->waiters = READ_ONCE(pool->budget.waiter_count);

	mutex_lock(&pool->channels.lock);
	totals->channels = pool->channels.count;
	mutex_unlock(&pool->channels.lock);
}

static void add_pool(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_pool_record *record;

	record = poolmem_record_add(out, POOLMEM_RECORD_POOL, sizeof(*record));
	if (!record)
		return;

	record->id = poolmem_pool_id(pool);
	record->range = poolmem_space_range(&pool->heap.space);
	record->extent = poolmem_space_extent(&pool->heap.space);
	record->flags = pool->flags;
	record->arenas = pool->heap.arenas.limit;
	poolmem_report_totals(pool, &record->totals);
	if (pool->registration.key)
		poolmem_key_describe(pool->registration.key, record);
}

static void describe_account(const struct poolmem_account *account,
			     struct poolmem_account_record *record)
{
	record->id = account->id;
	record->parent = account->parent->id;
	record->limit = account->limit == POOLMEM_NO_LIMIT ? 0 : account->limit;
	record->guarantee = account->guarantee;
	record->charged_bytes = account->charged;
	record->peak_bytes = account->peak;
	record->clients = account->clients;
	record->waiters = account->starved;
	poolmem_identity_describe(&account->identity, &record->owner);
}

static void add_accounts(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	const size_t length = sizeof(struct poolmem_account_record);
	struct poolmem_budget *budget = &pool->budget;
	const struct poolmem_account *account;
	unsigned long id;

	/* Room is made first, since the lock is a spinlock. */
	for (id = 0; poolmem_vector_reserve(out, length); id++) {
		spin_lock(&budget->lock);
		account = xa_find(&budget->accounts, &id, ULONG_MAX, XA_PRESENT);
		if (account && account->parent)
			describe_account(account,
					 poolmem_record_add(out, POOLMEM_RECORD_ACCOUNT, length));
		spin_unlock(&budget->lock);
		if (!account)
			break;
		cond_resched();
	}
}

static void add_clients(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_client_record *record;
	struct poolmem_client *client;
	unsigned long id;

	mutex_lock(&pool->refs.holders.lock);
	xa_for_each(&pool->clients.all, id, client) {
		record = poolmem_record_add(out, POOLMEM_RECORD_CLIENT, sizeof(*record));
		if (record)
			describe_client(client, record);
		cond_resched();
	}
	mutex_unlock(&pool->refs.holders.lock);
}

static void add_refusals(struct poolmem_refusals *refusals, struct poolmem_vector *out)
{
	struct poolmem_refusal_record *record;
	unsigned int i;

	if (!poolmem_vector_reserve(out, POOLMEM_MAX_REFUSALS * sizeof(*record)))
		return;

	spin_lock(&refusals->lock);
	for (i = 0; i < refusals->count; i++) {
		const struct poolmem_refusal *refusal = &refusals->latest[i];

		record = poolmem_record_add(out, POOLMEM_RECORD_REFUSAL, sizeof(*record));
		record->client = refusal->client;
		record->count = refusal->count;
		record->bytes = refusal->bytes;
		record->age_ms = div_u64(ktime_get_ns() - refusal->at_ns, NSEC_PER_MSEC);
		record->error = refusal->error;
		poolmem_identity_describe(&refusal->identity, &record->owner);
	}
	spin_unlock(&refusals->lock);
}

int poolmem_report_pool(struct poolmem_pool *pool, u32 types, struct poolmem_vector *out)
{
	poolmem_recall_rings(&pool->tcaches);
	if (types & BIT(POOLMEM_RECORD_POOL))
		add_pool(pool, out);
	if (types & BIT(POOLMEM_RECORD_ACCOUNT))
		add_accounts(pool, out);
	if (types & BIT(POOLMEM_RECORD_CLIENT))
		add_clients(pool, out);
	if (types & BIT(POOLMEM_RECORD_CHANNEL))
		poolmem_report_channels(&pool->channels, out);
	if (types & BIT(POOLMEM_RECORD_ARENA))
		poolmem_report_arenas(&pool->heap, out);
	if (types & BIT(POOLMEM_RECORD_CLASS))
		poolmem_report_classes(&pool->heap, out);
	if (types & BIT(POOLMEM_RECORD_CHUNK))
		poolmem_report_chunks(&pool->heap, out);
	if (types & BIT(POOLMEM_RECORD_HUGE))
		poolmem_report_huge_buffers(&pool->heap, out);
	if (!out->err && !poolmem_snapshot_take(&pool->channels, types, out) &&
	    (types & BIT(POOLMEM_RECORD_END)))
		poolmem_report_ends(&pool->channels, out);
	if (types & BIT(POOLMEM_RECORD_PAYER))
		poolmem_report_payers(pool->backing, out);
	if (types & BIT(POOLMEM_RECORD_REFUSAL))
		add_refusals(&pool->refusals, out);
	return out->err;
}

int poolmem_report_pools(const struct poolmem_client *asker, struct poolmem_vector *out)
{
	struct poolmem_pool *pool;
	unsigned long id = 0;

	while (!out->err && (pool = poolmem_registry_next(&id))) {
		if (!asker || poolmem_registry_allows_id(asker, pool) ||
		    (pool->registration.key && poolmem_key_is_visible(pool->registration.key)))
			add_pool(pool, out);
		poolmem_pool_put(pool);
	}
	return out->err;
}
