// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's side of a cache's stacks. User space may write anything to them at any time. */

#include "tcache/stack.h"

#include "ref/hold.h"
#include "tcache/depot.h"

unsigned int poolmem_stack_height(const struct poolmem_tcache *cache, unsigned int class)
{
	const struct poolmem_tcache_bin *bin = &cache->bins[class];
	/* Pairs with the thread's release: the entries below the top are written. */
	const u32 top = smp_load_acquire(&cache->area->stacks[class].top);

	return min_t(u32, bin->capacity, top - bin->block.bottom);
}

void poolmem_stack_set_height(struct poolmem_tcache *cache, unsigned int class, unsigned int height)
{
	WRITE_ONCE(cache->area->stacks[class].top, cache->bins[class].block.bottom + height);
}

static void open_stack(struct poolmem_tcache *cache, unsigned int class)
{
	const struct poolmem_tcache_bin *bin = &cache->bins[class];
	struct poolmem_stack *stack = &cache->area->stacks[class];

	/* Pairs with the thread's acquire before a pop: it sees the top as it is now. */
	smp_store_release(&stack->bottom, bin->block.bottom);
	/* Likewise before a push. */
	smp_store_release(&stack->limit, bin->block.bottom + bin->capacity);
}

/* A stack with no capacity is both empty and full, so it is left as it is. */
void poolmem_stacks_open(struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache)
		open_stack(cache, class);
}

void poolmem_stacks_close(struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache) {
		WRITE_ONCE(cache->area->stacks[class].bottom, U32_MAX);
		WRITE_ONCE(cache->area->stacks[class].limit, 0);
	}
}

static void set_capacity(struct poolmem_tcache *cache, unsigned int class, unsigned int capacity)
{
	struct poolmem_tcache_bin *bin = &cache->bins[class];

	cache->capacity_bytes += ((s64)capacity - bin->capacity) *
				 poolmem_stack_class(cache, class)->size;
	bin->capacity = capacity;
	__assign_bit(class, cache->open_bins, capacity);
	if (!cache->recall)
		open_stack(cache, class);
}

static void free_below(struct poolmem_batch *batch, struct poolmem_tcache *cache,
		       unsigned int class, unsigned int end)
{
	struct poolmem_tcache_bin *bin = &cache->bins[class];

	for (; bin->freed < end; bin->freed++)
		poolmem_hold_drop_at(batch, cache->set->holder,
				     READ_ONCE(bin->block.entries[bin->freed]));
}

void poolmem_stack_flush(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 unsigned int class, unsigned int height, unsigned int count, bool may_keep)
{
	u64 *entries = cache->bins[class].block.entries;

	if (!may_keep || !poolmem_depot_put(cache->set, class, entries, count))
		free_below(batch, cache, class, count);
	cache->bins[class].freed = 0;
	memmove(entries, entries + count, (height - count) * sizeof(*entries));
	poolmem_stack_set_height(cache, class, height - count);
	poolmem_allowance_note_return(&cache->allowance,
				      (u64)count * poolmem_stack_class(cache, class)->size);
}

void poolmem_stack_grow(struct poolmem_tcache *cache, unsigned int class, unsigned int capacity)
{
	struct poolmem_block *block = &cache->bins[class].block;
	const unsigned int height = poolmem_stack_height(cache, class);
	const u64 *old = block->entries;

	if (capacity > block->length &&
	    !poolmem_area_next_block(cache, poolmem_stack_class(cache, class), block) && height)
		memcpy(block->entries, old, height * sizeof(*old));
	/* Even in the same block: a cancelled push may have left the top above the capacity. */
	poolmem_stack_set_height(cache, class, height);
	set_capacity(cache, class, min(capacity, block->length));
}

void poolmem_stack_shrink(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			  unsigned int class, unsigned int capacity)
{
	const unsigned int height = poolmem_stack_height(cache, class);

	poolmem_stack_flush(batch, cache, class, height, height - min(height, capacity), false);
	set_capacity(cache, class, capacity);
}

void poolmem_stacks_drain(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache)
		poolmem_stack_shrink(batch, cache, class, 0);
}

/*
 * The thread may have passed the bounds of the stack that it names, and may store that
 * stack's top at any time. So its entries are freed where they lie. A pop takes the top
 * entry, which is left; a push adds one above it.
 */
bool poolmem_stacks_drain_around(struct poolmem_batch *batch, struct poolmem_tcache *cache,
				 u32 busy)
{
	const u32 named = busy / POOLMEM_BUSY_PUSH(1);
	unsigned int class, height;

	if (!named || named >= POOLMEM_STACKS)
		return false;

	poolmem_for_each_open_bin(class, cache) {
		if (class != named) {
			poolmem_stack_shrink(batch, cache, class, 0);
			continue;
		}
		height = poolmem_stack_height(cache, class);
		if (height && busy == POOLMEM_BUSY_POP(class))
			height--;
		free_below(batch, cache, class, height);
	}
	return true;
}

/* No entry above the capacity counts. */
void poolmem_stacks_cancel_push(struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache) {
		cache->bins[class].freed = min_t(u32, cache->bins[class].freed,
						 poolmem_stack_height(cache, class));
		set_capacity(cache, class, poolmem_stack_height(cache, class));
	}
}

void poolmem_stacks_visit_cached(const struct poolmem_tcache *cache, poolmem_cached_fn *visit,
				 void *context)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache) {
		const struct poolmem_tcache_bin *bin = &cache->bins[class];
		const unsigned int height = poolmem_stack_height(cache, class);

		if (height > bin->freed)
			visit(bin->block.entries + bin->freed, height - bin->freed,
			      poolmem_stack_class(cache, class)->size, context);
	}
}

static void add_bytes(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	*(u64 *)context += (u64)count * size;
}

u64 poolmem_stacks_cached_bytes(const struct poolmem_tcache *cache)
{
	u64 bytes = 0;

	poolmem_stacks_visit_cached(cache, add_bytes, &bytes);
	return bytes;
}
