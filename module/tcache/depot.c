// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client's depot: magazines of buffers that overflowed from its bins.
 *
 * A burst, or a thread that frees what another allocates, then costs a copy for
 * each magazine and no bookkeeping for each buffer. The offsets are only checked
 * when they are freed. Until then, a false one can only go back to the client
 * that wrote it.
 */

#include "tcache/depot.h"

#include "ref/hold.h"

#define SMALLEST_MAGAZINE	8
#define CEILING_SHARE	4
#define IN_TRANSIT_MS	20

struct magazine {
	struct list_head by_age;
	struct hlist_node by_class;
	unsigned long made_at;
	u32 size;
	u16 capacity;
	u16 count;
	u64 offsets[];
};

bool poolmem_depot_put(struct poolmem_tcache_set *set, unsigned int class, const u64 *offsets,
		       unsigned int count)
{
	const u64 limit = min3(poolmem_setting_bytes(depot), set->depot.room,
			       set->account->ceiling / CEILING_SHARE);
	const u32 size = set->tcaches->refs->heap->classes.class[class].size;
	struct poolmem_depot *depot = &set->depot;
	struct magazine *magazine;

	lockdep_assert_held(&set->holder->lock);

	if (count < SMALLEST_MAGAZINE || depot->bytes + (u64)count * size > limit ||
	    depot->buffers + count > set->holder->buffers)
		return false;
	magazine = poolmem_meta_alloc(set->tcaches->refs->heap->meta, struct_size(magazine, offsets,
										  count));
	if (!magazine)
		return false;

	magazine->made_at = jiffies;
	magazine->size = size;
	magazine->capacity = count;
	magazine->count = count;
	memcpy(magazine->offsets, offsets, flex_array_size(magazine, offsets, count));
	list_add_tail(&magazine->by_age, &depot->by_age);
	hlist_add_head(&magazine->by_class, &depot->by_class[class]);
	depot->bytes += (u64)count * size;
	depot->buffers += count;
	return true;
}

static void consume(struct poolmem_tcache_set *set, struct magazine *magazine, unsigned int count)
{
	set->depot.bytes -= (u64)count * magazine->size;
	set->depot.buffers -= count;
	magazine->count -= count;
	if (magazine->count)
		return;

	list_del(&magazine->by_age);
	hlist_del(&magazine->by_class);
	poolmem_meta_free(set->tcaches->refs->heap->meta, magazine, struct_size(magazine, offsets,
										magazine->capacity));
}

unsigned int poolmem_depot_take(struct poolmem_tcache_set *set, unsigned int class, u64 *offsets,
				unsigned int count)
{
	struct magazine *magazine = hlist_entry_safe(set->depot.by_class[class].first,
						     struct magazine, by_class);

	lockdep_assert_held(&set->holder->lock);

	if (!magazine)
		return 0;

	count = min_t(unsigned int, count, magazine->count);
	memcpy(offsets, &magazine->offsets[magazine->count - count], count * sizeof(*offsets));
	consume(set, magazine, count);
	return count;
}

static struct magazine *oldest(struct poolmem_tcache_set *set)
{
	lockdep_assert_held(&set->holder->lock);

	return list_first_entry_or_null(&set->depot.by_age, struct magazine, by_age);
}

static void free_oldest(struct poolmem_batch *batch, struct poolmem_tcache_set *set)
{
	struct magazine *magazine = oldest(set);
	unsigned int i;

	for (i = 0; i < magazine->count; i++)
		poolmem_hold_drop_at(batch, set->holder, magazine->offsets[i]);
	consume(set, magazine, magazine->count);
}

static void free_some(struct poolmem_batch *batch, struct poolmem_tcache_set *set, u64 bytes,
		      unsigned long least_age)
{
	const u64 goal = set->depot.bytes - min(set->depot.bytes, bytes);

	while (set->depot.bytes > goal &&
	       time_after_eq(jiffies, oldest(set)->made_at + least_age))
		free_oldest(batch, set);
}

void poolmem_depot_set_share(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 bytes)
{
	struct poolmem_depot *depot = &cache->set->depot;

	depot->room += bytes - cache->depot_share;
	cache->depot_share = bytes;
	if (depot->bytes > depot->room)
		free_some(batch, cache->set, depot->bytes - depot->room, 0);
}

void poolmem_depot_shrink(struct poolmem_batch *batch, struct poolmem_tcache_set *set, u64 bytes)
{
	free_some(batch, set, bytes, msecs_to_jiffies(IN_TRANSIT_MS));
}

void poolmem_depot_age(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
		       unsigned long max_age)
{
	free_some(batch, set, U64_MAX, max_age);
}

void poolmem_depot_empty(struct poolmem_batch *batch, struct poolmem_tcache_set *set)
{
	free_some(batch, set, U64_MAX, 0);
}

void poolmem_depot_visit_cached(const struct poolmem_tcache_set *set, poolmem_cached_fn *visit,
				void *context)
{
	const struct magazine *magazine;

	list_for_each_entry(magazine, &set->depot.by_age, by_age) {
		visit(magazine->offsets, magazine->count, magazine->size, context);
		cond_resched();
	}
}
