// SPDX-License-Identifier: GPL-2.0-only
/*
 * Batches that overflowed from a client's caches, kept as they came.
 *
 * A burst, or a thread that frees what another allocates, then costs a copy for
 * each batch and no bookkeeping for each buffer. The offsets are checked when
 * they are freed at last; until then a false one can mislead only its author.
 */

#include "client.h"
#include "hold.h"

#define SMALLEST_BATCH	8
#define CEILING_SHARE	4
#define IN_TRANSIT_MS	20

struct batch {
	struct list_head by_age;
	struct hlist_node by_class;
	unsigned long made_at;
	u32 size;
	u16 capacity;
	u16 count;
	u64 offsets[];
};

void poolmem_depot_init(struct poolmem_depot *depot)
{
	INIT_LIST_HEAD(&depot->by_age);
}

bool poolmem_depot_put(struct poolmem_client *client, unsigned int class, const u64 *offsets,
		       unsigned int count)
{
	const u64 limit = min(poolmem_setting_bytes(depot),
			      client->account->ceiling / CEILING_SHARE);
	const u32 size = client->pool->classes.class[class].size;
	struct poolmem_depot *depot = &client->depot;
	struct batch *batch;

	lockdep_assert_held(&client->lock);

	if (count < SMALLEST_BATCH || depot->bytes + (u64)count * size > limit ||
	    depot->buffers + count > client->held_buffers)
		return false;
	batch = poolmem_meta_alloc(client->pool, struct_size(batch, offsets, count));
	if (!batch)
		return false;

	batch->made_at = jiffies;
	batch->size = size;
	batch->capacity = count;
	batch->count = count;
	memcpy(batch->offsets, offsets, flex_array_size(batch, offsets, count));
	list_add_tail(&batch->by_age, &depot->by_age);
	hlist_add_head(&batch->by_class, &depot->by_class[class]);
	depot->bytes += (u64)count * size;
	depot->buffers += count;
	return true;
}

static void consume(struct poolmem_client *client, struct batch *batch, unsigned int count)
{
	client->depot.bytes -= (u64)count * batch->size;
	client->depot.buffers -= count;
	batch->count -= count;
	if (batch->count)
		return;

	list_del(&batch->by_age);
	hlist_del(&batch->by_class);
	poolmem_meta_free(client->pool, batch, struct_size(batch, offsets, batch->capacity));
}

unsigned int poolmem_depot_take(struct poolmem_client *client, unsigned int class, u64 *offsets,
				unsigned int count)
{
	struct batch *batch = hlist_entry_safe(client->depot.by_class[class].first, struct batch,
					       by_class);

	lockdep_assert_held(&client->lock);

	if (!batch)
		return 0;

	count = min_t(unsigned int, count, batch->count);
	memcpy(offsets, &batch->offsets[batch->count - count], count * sizeof(*offsets));
	consume(client, batch, count);
	return count;
}

static struct batch *oldest(struct poolmem_client *client)
{
	lockdep_assert_held(&client->lock);

	return list_first_entry_or_null(&client->depot.by_age, struct batch, by_age);
}

static void free_oldest(struct poolmem_pass *pass, struct poolmem_client *client)
{
	struct batch *batch = oldest(client);
	unsigned int i;

	for (i = 0; i < batch->count; i++)
		poolmem_hold_drop_at(pass, client, batch->offsets[i]);
	consume(client, batch, batch->count);
}

static void free_some(struct poolmem_pass *pass, struct poolmem_client *client, u64 bytes,
		      unsigned long least_age)
{
	const u64 goal = client->depot.bytes - min(client->depot.bytes, bytes);

	while (client->depot.bytes > goal &&
	       time_after_eq(jiffies, oldest(client)->made_at + least_age))
		free_oldest(pass, client);
}

void poolmem_depot_give_way(struct poolmem_pass *pass, struct poolmem_client *client, u64 bytes)
{
	free_some(pass, client, bytes, msecs_to_jiffies(IN_TRANSIT_MS));
}

void poolmem_depot_age(struct poolmem_pass *pass, struct poolmem_client *client,
		       unsigned long max_age)
{
	free_some(pass, client, U64_MAX, max_age);
}

void poolmem_depot_empty(struct poolmem_pass *pass, struct poolmem_client *client)
{
	free_some(pass, client, U64_MAX, 0);
}

void poolmem_depot_visit_runs(const struct poolmem_client *client, poolmem_cached_fn *visit,
			      void *context)
{
	const struct batch *batch;

	list_for_each_entry(batch, &client->depot.by_age, by_age) {
		visit(batch->offsets, batch->count, batch->size, context);
		cond_resched();
	}
}
