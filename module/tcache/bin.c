// SPDX-License-Identifier: GPL-2.0-only
/* Serving a thread that has found a stack empty or full. */

#include "tcache/bin.h"

#include "ref/hold.h"
#include "tcache/depot.h"
#include "tcache/fill.h"
#include "tcache/sizing.h"
#include "tcache/stack.h"

#define BURST_STREAK	4
#define STREAM_STREAK	12
#define SHORT_STACK	16

/* The stack was empty (@direction 1) or full (-1). */
static void note_miss(struct poolmem_batch *batch, struct poolmem_tcache *cache, unsigned int class,
		      int direction)
{
	struct poolmem_tcache_bin *bin = &cache->bins[class];

	bin->streak = bin->streak * direction <= 0 ? direction :
			clamp(bin->streak + direction, -STREAM_STREAK, STREAM_STREAK);
	if (poolmem_account_is_starved(cache->set->account))
		poolmem_stacks_drain(batch, cache);
	else
		poolmem_sizing_note_miss(batch, cache, class);
}

/*
 * Half a stack leaves room for both allocations and frees, and a burst of one kind moves it
 * all. A short stack that misses both ways moves little, or it would soon miss the other way.
 */
static unsigned int transfer_count(const struct poolmem_tcache *cache, unsigned int class)
{
	const struct poolmem_tcache_bin *bin = &cache->bins[class];

	if (bin->streak > -BURST_STREAK && bin->streak < BURST_STREAK)
		return DIV_ROUND_UP(bin->capacity, bin->capacity > SHORT_STACK ? 2 : 8);
	/* A stream through the depot need not wait for the stack to reach its full length. */
	if (bin->streak == -STREAM_STREAK ||
	    (bin->streak == STREAM_STREAK && cache->set->depot.by_class[class].first) ||
	    bin->capacity == poolmem_area_max_entries(poolmem_stack_class(cache, class)))
		return bin->capacity;
	return DIV_ROUND_UP(bin->capacity, 2);
}

static unsigned int make_buffers(struct poolmem_batch *batch, struct poolmem_tcache *cache,
				 const struct poolmem_shape *shape, u64 *offsets,
				 unsigned int count)
{
	struct poolmem_tcache_set *set = cache->set;

	while (count && !poolmem_budget_try_charge(batch->refs->budget, set->account,
						   count * shape->size))
		count /= 4;
	/* Fewer will do. If there are none, the caller's second try finds out why. */
	if (count)
		poolmem_alloc_charged(batch, set, cache, shape, offsets, &count);
	return count;
}

static unsigned int fetch(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			  const struct poolmem_shape *shape, u64 *offsets, unsigned int count)
{
	struct poolmem_shape in_place = *shape;

	/* The pool grows only for the buffer that was asked for, never to stock a cache. */
	in_place.must_not_grow = true;
	count = poolmem_depot_take(cache->set, shape->class, offsets, count) ?:
		make_buffers(batch, cache, &in_place, offsets, count) ?:
		make_buffers(batch, cache, shape, offsets, 1);
	cache->allowance.taken += count * shape->size;
	trace_poolmem_refill(batch->refs->pool_id, cache->set->holder->id, shape->size, count);
	return count;
}

bool poolmem_bins_refill(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 const struct poolmem_shape *shape, u64 *offset)
{
	const unsigned int class = shape->class;
	const struct poolmem_tcache_bin *bin = &cache->bins[class];
	unsigned int height;

	note_miss(batch, cache, class, 1);
	if (bin->capacity) {
		height = poolmem_stack_height(cache, class) ?:
			 fetch(batch, cache, shape, bin->block.entries,
			       transfer_count(cache, class));
		if (height) {
			*offset = READ_ONCE(bin->block.entries[height - 1]);
			poolmem_stack_set_height(cache, class, height - 1);
		}
	} else {
		height = fetch(batch, cache, shape, offset, 1);
	}

	/* Memory is short. Draining the cache now saves the barrier of a recall. */
	if (!height)
		poolmem_stacks_drain(batch, cache);
	return height;
}

bool poolmem_bins_overflow(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 offset)
{
	struct poolmem_tcache_set *set = cache->set;
	struct poolmem_hold *hold = poolmem_hold_find(batch, set->holder, offset);
	const struct poolmem_tcache_bin *bin;
	unsigned int class, height;

	if (!hold)
		return false;

	/* A fork may have shared it since the thread looked. */
	class = poolmem_hold_buffer(hold)->span->class;
	if (class == POOLMEM_HUGE_CLASS || !poolmem_tcache_set_owns(set, hold)) {
		poolmem_hold_drop(batch, set->holder, hold, 1);
		return true;
	}

	/* This drops whatever the thread has put on its stacks: @hold may be gone after it. */
	note_miss(batch, cache, class, -1);
	bin = &cache->bins[class];
	height = poolmem_stack_height(cache, class);
	if (height && height == bin->capacity) {
		const unsigned int count = transfer_count(cache, class);

		poolmem_stack_flush(batch, cache, class, height, count, true);
		height -= count;
	}
	if (height < bin->capacity) {
		WRITE_ONCE(bin->block.entries[height], offset);
		poolmem_stack_set_height(cache, class, height + 1);
	} else {
		poolmem_hold_drop_at(batch, set->holder, offset);
		poolmem_allowance_note_return(&cache->allowance,
					      poolmem_stack_class(cache, class)->size);
	}
	return true;
}
