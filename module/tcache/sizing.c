// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing a thread's allowance among its stacks and the depot.
 *
 * A stack's capacity doubles with each miss, as long as the allowance lasts.
 * After that, it takes room from stacks that miss less for the bytes they have.
 */

#include "tcache/sizing.h"

#include "tcache/depot.h"
#include "tcache/stack.h"

#define MISSES_PER_REVIEW	8
#define MISSES_PER_HALVING	128

/* Beyond this capacity a stack only makes its batches longer. */
#define ROOMY			16

static u64 size_of(const struct poolmem_tcache *cache, unsigned int class)
{
	return poolmem_stack_class(cache, class)->size;
}

static u64 capacity_bytes_of(const struct poolmem_tcache *cache, unsigned int class)
{
	return cache->bins[class].capacity * size_of(cache, class);
}

/* What the stacks leave of the thread's limit is room in the depot. */
static void update_depot(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	const u64 limit = poolmem_allowance_limit(&cache->allowance);

	poolmem_depot_set_share(batch, cache, limit - min(limit, cache->capacity_bytes));
}

bool poolmem_sizing_review(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	const struct poolmem_tcache_set *set = cache->set;

	poolmem_allowance_review(&cache->allowance, poolmem_stacks_cached_bytes(cache),
				 set->holder->bytes - min(set->holder->bytes, set->depot.bytes));
	update_depot(batch, cache);
	return cache->capacity_bytes > poolmem_allowance_bytes(&cache->allowance);
}

/* Of the stacks that have fewer than @misses for each @bytes, the one with the fewest; or 0. */
static unsigned int find_least_needed(const struct poolmem_tcache *cache, unsigned int spared,
				      u64 misses, u64 bytes)
{
	unsigned int class, found = 0;

	poolmem_for_each_open_bin(class, cache) {
		const u64 its_misses = cache->bins[class].misses + 1;
		const u64 its_bytes = capacity_bytes_of(cache, class);

		if (class != spared && its_misses * bytes < misses * its_bytes) {
			found = class;
			misses = its_misses;
			bytes = its_bytes;
		}
	}
	return found;
}

/* Shrinks the stacks that find_least_needed() picks, until all together have at most @goal. */
static void shrink_to(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 goal,
		      unsigned int spared, u64 misses, u64 bytes)
{
	while (cache->capacity_bytes > goal) {
		const unsigned int class = find_least_needed(cache, spared, misses, bytes);
		const unsigned int capacity = cache->bins[class].capacity;

		if (!class)
			break;
		poolmem_stack_shrink(batch, cache, class, capacity - DIV_ROUND_UP(capacity, 4));
		poolmem_batch_step(batch);
	}
}

static void shrink_to_allowance(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	shrink_to(batch, cache, poolmem_allowance_bytes(&cache->allowance), 0, 1, 0);
}

/* How much all stacks may have when this one grows. Roomy ones leave half for the depot. */
static u64 bound_for(const struct poolmem_tcache *cache, unsigned int class)
{
	const u64 bytes = poolmem_allowance_bytes(&cache->allowance);

	if (cache->bins[class].capacity < ROOMY)
		return bytes;
	return min(bytes, poolmem_allowance_limit(&cache->allowance) / 2);
}

/* Only from stacks that miss half as much, or the room would go back and forth. */
static void make_room(struct poolmem_batch *batch, struct poolmem_tcache *cache, unsigned int class)
{
	const struct poolmem_tcache_bin *bin = &cache->bins[class];
	const u64 wanted = (bin->capacity / 4 + 1) * size_of(cache, class);
	const u64 bound = bound_for(cache, class);

	if (capacity_bytes_of(cache, class) + wanted <= bound)
		shrink_to(batch, cache, bound - wanted, class, bin->misses,
			  2 * (capacity_bytes_of(cache, class) + wanted));
}

static void count_miss(struct poolmem_tcache *cache, unsigned int class)
{
	unsigned int i;

	poolmem_allowance_note_miss(&cache->allowance, size_of(cache, class));
	cache->bins[class].misses++;
	cache->bins[class].is_stale = false;
	WRITE_ONCE(cache->area->stacks[class].used, 1);
	if (++cache->misses % MISSES_PER_HALVING == 0)
		for (i = 0; i < ARRAY_SIZE(cache->bins); i++)
			cache->bins[i].misses /= 2;
}

void poolmem_sizing_note_miss(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			      unsigned int class)
{
	const unsigned int most = poolmem_area_max_entries(poolmem_stack_class(cache, class));
	struct poolmem_tcache_bin *bin = &cache->bins[class];
	u64 bound, more;

	count_miss(cache, class);
	if (cache->misses % MISSES_PER_REVIEW == 0 && poolmem_sizing_review(batch, cache))
		shrink_to_allowance(batch, cache);
	if (bin->capacity == most)
		return;
	if (bin->misses % MISSES_PER_REVIEW == 0)
		make_room(batch, cache, class);

	bound = bound_for(cache, class);
	more = min3(div_u64(bound - min(bound, cache->capacity_bytes), size_of(cache, class)),
		    (u64)(bin->capacity ?: 1), (u64)most - bin->capacity);
	if (more) {
		poolmem_stack_grow(cache, class, bin->capacity + more);
		update_depot(batch, cache);
	}
}

u64 poolmem_sizing_mark_stale(struct poolmem_tcache *cache)
{
	unsigned int class;
	u64 bytes = 0;

	poolmem_for_each_open_bin(class, cache) {
		struct poolmem_tcache_bin *bin = &cache->bins[class];
		u32 *used = &cache->area->stacks[class].used;

		bin->is_stale = !READ_ONCE(*used);
		WRITE_ONCE(*used, 0);
		if (bin->is_stale)
			bytes += capacity_bytes_of(cache, class);
		else
			cache->is_active = true;
	}
	return bytes;
}

void poolmem_sizing_drain_surplus(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache)
		if (cache->bins[class].is_stale)
			poolmem_stack_shrink(batch, cache, class, 0);
	shrink_to_allowance(batch, cache);
}
