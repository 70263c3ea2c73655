// SPDX-License-Identifier: GPL-2.0-only
/* A pool's state as the records of the ABI. ioctls, debugfs and fdinfo all read these. */

#include "report.h"

#include "channel.h"
#include "client.h"
#include "graph.h"
#include "recall.h"
#include "registry.h"

void *poolmem_report_add(struct poolmem_vector *out, u32 type, size_t length)
{
	struct poolmem_record *record = poolmem_vector_add(out, length);

	if (record) {
		record->type = type;
		record->length = length;
	}
	return record;
}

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

	poolmem_cache_drain_rings(client);
	poolmem_cache_visit_runs(client, count_cached, &cached);
	cached.buffers = min_t(u64, cached.buffers, client->held_buffers);
	cached.bytes = min(cached.bytes, client->held_bytes);
	return cached;
}

void poolmem_report_client(struct poolmem_client *client, struct poolmem_client_record *record)
{
	struct cached cached;

	mutex_lock(&client->lock);
	cached = measure_caches(client);
	record->id = client->id;
	record->held_bytes = client->held_bytes - cached.bytes;
	record->held_buffers = client->held_buffers - cached.buffers;
	record->cached_bytes = cached.bytes;
	record->reserved_bytes = client->reserved_bytes;
	record->ioctls = atomic64_read(&client->ioctls);
	record->caches = client->cache_count;
	record->flags = client->read_only ? POOLMEM_CLIENT_READ_ONLY : 0;
	if (client->is_closed) {
		record->flags |= POOLMEM_CLIENT_CLOSED;
	} else {
		record->account = client->account->id;
		record->charged_bytes = poolmem_account_charged(client->pool, client->account);
	}
	poolmem_identity_describe(&client->identity, &record->owner);
	mutex_unlock(&client->lock);
}

static void describe_arena(struct poolmem_arena *arena, struct poolmem_arena_record *record)
{
	const struct poolmem_classes *classes = &arena->pool->classes;
	unsigned int i;

	record->index = arena->index;
	record->threads = atomic_read(&arena->threads);

	mutex_lock(&arena->lock);
	record->allocated_bytes = arena->allocated_bytes;
	for (i = 0; i <= classes->last; i++) {
		record->allocations[classes->class[i].kind] += arena->bins[i].allocations;
		record->frees[classes->class[i].kind] += arena->bins[i].frees;
	}
	for (i = 0; i < POOLMEM_LISTS; i++)
		record->chunks[i] = arena->lists[i].count;
	mutex_unlock(&arena->lock);
}

/* Returns the number of cached buffers. */
static u64 total_clients(struct poolmem_pool *pool, struct poolmem_totals *totals)
{
	struct poolmem_client *client;
	u64 cached_buffers = 0;
	unsigned long id;

	lockdep_assert_held(&pool->clients_lock);

	totals->ioctls = atomic64_read(&pool->counters.ioctls_of_departed);
	xa_for_each(&pool->clients, id, client) {
		struct cached cached;

		mutex_lock(&client->lock);
		cached = measure_caches(client);
		cached_buffers += cached.buffers;
		totals->cached_bytes += cached.bytes;
		totals->reserved_bytes += client->reserved_bytes;
		totals->held_back_bytes += client->held_back_bytes;
		totals->ioctls += atomic64_read(&client->ioctls);
		totals->clients += !client->is_closed;
		totals->caches += client->cache_count;
		mutex_unlock(&client->lock);
		cond_resched();
	}
	return cached_buffers;
}

static void total_arenas(struct poolmem_pool *pool, struct poolmem_totals *totals)
{
	struct poolmem_arena *arena;
	unsigned int index, i;

	poolmem_for_each_arena(pool, index, arena) {
		struct poolmem_arena_record record = {};

		describe_arena(arena, &record);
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
	const struct poolmem_counters *counters = &pool->counters;
	u64 cached_buffers;

	memset(totals, 0, sizeof(*totals));
	/* A recall between the two would take the cached buffers off twice. */
	mutex_lock(&pool->clients_lock);
	cached_buffers = total_clients(pool, totals);
	total_arenas(pool, totals);
	mutex_unlock(&pool->clients_lock);
	totals->used_bytes -= min(totals->used_bytes, totals->cached_bytes);
	totals->buffers -= min(totals->buffers, cached_buffers);

	totals->resident_bytes = poolmem_backing_resident(pool->backing);
	totals->budget_bytes = pool->budget.root.limit;
	totals->peak_bytes = atomic64_read(&pool->peak_bytes);
	totals->metadata_bytes = atomic64_read(&pool->metadata_bytes);
	totals->failures = atomic64_read(&counters->failures);
	totals->recalls = atomic64_read(&counters->recalls);
	totals->trims = atomic64_read(&counters->trims);
	totals->trimmed_bytes = atomic64_read(&counters->trimmed_bytes);
	totals->trim_ns = atomic64_read(&counters->trim_ns);
	totals->reclaimed_buffers = atomic64_read(&counters->reclaimed_buffers);
	totals->reclaimed_bytes = atomic64_read(&counters->reclaimed_bytes);
	totals->links = atomic64_read(&pool->links);
	totals->waiters = READ_ONCE(pool->budget.waiter_count);

	mutex_lock(&pool->channels_lock);
	totals->channels = pool->channel_count;
	mutex_unlock(&pool->channels_lock);
}

static void add_pool(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_pool_record *record;

	record = poolmem_report_add(out, POOLMEM_RECORD_POOL, sizeof(*record));
	if (!record)
		return;

	record->id = pool->id;
	record->range = poolmem_space_range(&pool->space);
	record->extent = poolmem_space_extent(&pool->space);
	record->flags = pool->flags;
	record->arenas = pool->arenas.limit;
	poolmem_report_totals(pool, &record->totals);
	if (pool->key)
		poolmem_key_describe(pool->key, record);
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
					 poolmem_report_add(out, POOLMEM_RECORD_ACCOUNT, length));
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

	mutex_lock(&pool->clients_lock);
	xa_for_each(&pool->clients, id, client) {
		record = poolmem_report_add(out, POOLMEM_RECORD_CLIENT, sizeof(*record));
		if (record)
			poolmem_report_client(client, record);
		cond_resched();
	}
	mutex_unlock(&pool->clients_lock);
}

static void describe_channel(struct poolmem_channel *channel, struct poolmem_channel_record *record)
{
	mutex_lock(&channel->lock);
	record->id = channel->id;
	record->queued_bytes = channel->queued_bytes;
	record->sent = channel->sent;
	record->received = channel->received;
	record->dropped = channel->dropped;
	record->depth = channel->depth;
	record->queued = channel->count;
	record->senders = channel->sender.opens;
	record->receivers = channel->receiver.opens;
	record->flags = channel->flags;
	memcpy(record->name, channel->name, sizeof(record->name));
	mutex_unlock(&channel->lock);
}

static void add_channels(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_channel_record *record;
	struct poolmem_channel *channel;
	unsigned long id;

	mutex_lock(&pool->channels_lock);
	xa_for_each(&pool->channels, id, channel) {
		record = poolmem_report_add(out, POOLMEM_RECORD_CHANNEL, sizeof(*record));
		if (record)
			describe_channel(channel, record);
		cond_resched();
	}
	mutex_unlock(&pool->channels_lock);
}

static void add_arenas(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_arena_record *record;
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_for_each_arena(pool, i, arena) {
		record = poolmem_report_add(out, POOLMEM_RECORD_ARENA, sizeof(*record));
		if (record)
			describe_arena(arena, record);
	}
}

static void add_class(const struct poolmem_arena *arena, unsigned int index,
		      struct poolmem_vector *out)
{
	const struct poolmem_class *class = &arena->pool->classes.class[index];
	const struct poolmem_bin *bin = &arena->bins[index];
	struct poolmem_class_record *record;

	record = poolmem_report_add(out, POOLMEM_RECORD_CLASS, sizeof(*record));
	if (!record)
		return;

	record->arena = arena->index;
	record->size = class->size;
	record->pages = class->pages;
	record->slots = class->slots;
	record->spans = bin->span_count;
	record->buffers = bin->allocations - bin->frees;
}

static void add_classes(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	struct poolmem_arena *arena;
	unsigned int i, class;

	poolmem_for_each_arena(pool, i, arena) {
		poolmem_vector_reserve(out, POOLMEM_MAX_CLASS *
					    sizeof(struct poolmem_class_record));
		mutex_lock(&arena->lock);
		for (class = 1; class <= pool->classes.last; class++)
			if (arena->bins[class].span_count)
				add_class(arena, class, out);
		mutex_unlock(&arena->lock);
	}
}

static void add_chunk(const struct poolmem_region *region, struct poolmem_vector *out)
{
	const struct poolmem_chunk *chunk = region->chunk;
	struct poolmem_chunk_record *record;

	if (!chunk)
		return;

	record = poolmem_report_add(out, POOLMEM_RECORD_CHUNK, sizeof(*record));
	record->offset = poolmem_region_start(region);
	record->ordinal = chunk->ordinal;
	record->arena = region->arena->index;
	record->list = chunk->list;
	record->usage = poolmem_chunk_usage(chunk);
	record->free_bytes = chunk->buddy.free_pages * POOLMEM_PAGE_SIZE;
	bitmap_to_arr32(record->pages, chunk->buddy.used, POOLMEM_CHUNK_PAGES);
}

static void add_huge(const struct poolmem_region *region, struct poolmem_vector *out)
{
	struct poolmem_huge_record *record;

	if (!region->huge || region->huge->offset != poolmem_region_start(region))
		return;

	record = poolmem_report_add(out, POOLMEM_RECORD_HUGE, sizeof(*record));
	record->offset = region->huge->offset;
	record->bytes = region->huge->size;
}

/* @add finds room for one record. */
static void add_regions(struct poolmem_pool *pool, struct poolmem_vector *out,
			void (*add)(const struct poolmem_region *, struct poolmem_vector *))
{
	struct poolmem_space *space = &pool->space;
	unsigned int i;

	for (i = 0; i < poolmem_space_made(space) &&
		    poolmem_vector_reserve(out, sizeof(struct poolmem_chunk_record)); i++) {
		poolmem_space_lock_region(space, space->regions[i]);
		add(space->regions[i], out);
		poolmem_space_unlock_region(space, space->regions[i]);
		cond_resched();
	}
}

static void add_chunks(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	add_regions(pool, out, add_chunk);
}

static void add_huge_buffers(struct poolmem_pool *pool, struct poolmem_vector *out)
{
	add_regions(pool, out, add_huge);
}

int poolmem_report_pool(struct poolmem_pool *pool, u32 types, struct poolmem_vector *out)
{
	static void (*const adders[])(struct poolmem_pool *, struct poolmem_vector *) = {
		[POOLMEM_RECORD_POOL] = add_pool,
		[POOLMEM_RECORD_ACCOUNT] = add_accounts,
		[POOLMEM_RECORD_CLIENT] = add_clients,
		[POOLMEM_RECORD_CHANNEL] = add_channels,
		[POOLMEM_RECORD_ARENA] = add_arenas,
		[POOLMEM_RECORD_CLASS] = add_classes,
		[POOLMEM_RECORD_CHUNK] = add_chunks,
		[POOLMEM_RECORD_HUGE] = add_huge_buffers,
	};
	unsigned int type;

	poolmem_recall_rings(pool);
	for (type = 0; type < ARRAY_SIZE(adders); type++)
		if (types & BIT(type))
			adders[type](pool, out);
	if (!out->err && (types & (BIT(POOLMEM_RECORD_NODE) | BIT(POOLMEM_RECORD_EDGE))))
		return poolmem_graph_report(pool, types, out);
	return out->err;
}

int poolmem_report_pools(bool see_all, struct poolmem_vector *out)
{
	struct poolmem_pool *pool;
	unsigned long id = 0;

	while (!out->err && (pool = poolmem_registry_next(&id))) {
		if (see_all || (pool->key && poolmem_key_is_visible(pool->key)))
			add_pool(pool, out);
		poolmem_pool_put(pool);
	}
	return out->err;
}
