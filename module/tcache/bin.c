// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filling, flushing and sizing a cache's stacks.
 *
 * A stack's capacity doubles each time that its thread has to call in, as long
 * as the cache's allowance lasts. When that is lowered all stacks are halved, so
 * that the room goes to the classes that the thread uses now.
 */

#include "tcache/bin.h"

#include "ref/hold.h"
#include "tcache/depot.h"
#include "tcache/fill.h"

#define BURST_STREAK	4
#define ROOMY		16
#define LARGE_SIZE	(64 << 10)

#define for_each_open_bin(class, cache) \
	for_each_set_bit(class, (cache)->open_bins, POOLMEM_MAX_CLASS + 1)

static const struct poolmem_classes *classes_of(const struct poolmem_tcache *cache)
{
	return &cache->set->tcaches->refs->heap->classes;
}

static const struct poolmem_stack_layout *layout_of(const struct poolmem_tcache *cache,
						    unsigned int class)
{
	return &cache->set->tcaches->stacks[class];
}

static u64 *bottom_of(const struct poolmem_tcache *cache, unsigned int class)
{
	return &cache->area->entries[layout_of(cache, class)->bottom];
}

static unsigned int height_of(const struct poolmem_tcache *cache, unsigned int class)
{
	return min_t(u32, cache->bins[class].capacity,
		     READ_ONCE(cache->area->stacks[class].top) -
		     layout_of(cache, class)->bottom);
}

static void set_height(struct poolmem_tcache *cache, unsigned int class, unsigned int height)
{
	WRITE_ONCE(cache->area->stacks[class].top,
		   layout_of(cache, class)->bottom + height);
}

static void open_stack(struct poolmem_tcache *cache, unsigned int class)
{
	const u32 bottom = layout_of(cache, class)->bottom;
	struct poolmem_stack *stack = &cache->area->stacks[class];

	/* Pairs with the thread's acquire before a pop: it sees the top as it is now. */
	smp_store_release(&stack->bottom, bottom);
	/* Likewise before a push. */
	smp_store_release(&stack->limit, bottom + cache->bins[class].capacity);
}

void poolmem_bins_open(struct poolmem_tcache *cache)
{
	unsigned int class;

	for (class = 1; class <= classes_of(cache)->last; class++)
		open_stack(cache, class);
}

void poolmem_bins_close(struct poolmem_tcache *cache)
{
	unsigned int class;

	for (class = 1; class <= classes_of(cache)->last; class++) {
		WRITE_ONCE(cache->area->stacks[class].bottom, U32_MAX);
		WRITE_ONCE(cache->area->stacks[class].limit, 0);
	}
}

static void set_capacity(struct poolmem_tcache *cache, unsigned int class, unsigned int capacity)
{
	struct poolmem_tcache_bin *bin = &cache->bins[class];

	cache->capacity_bytes += ((s64)capacity - bin->capacity) *
				 classes_of(cache)->class[class].size;
	bin->capacity = capacity;
	__assign_bit(class, cache->open_bins, capacity);
	if (!cache->recall)
		open_stack(cache, class);
}

void poolmem_bins_init(struct poolmem_tcache *cache)
{
	unsigned int class;

	poolmem_allowance_init(&cache->allowance, cache->set->account->ceiling);
	for (class = 1; class <= classes_of(cache)->last; class++)
		set_height(cache, class, 0);
	poolmem_bins_open(cache);
}

/* Takes the @count oldest entries off a stack of @height, to the depot if @may_keep. */
static void flush(struct poolmem_batch *batch, struct poolmem_tcache *cache, unsigned int class,
		  unsigned int height, unsigned int count, bool may_keep)
{
	u64 *entries = bottom_of(cache, class);
	unsigned int i;

	if (may_keep && poolmem_depot_put(cache->set, class, entries, count))
		cache->allowance.demand.exchanges++;
	else
		for (i = 0; i < count; i++)
			poolmem_hold_drop_at(batch, cache->set->holder, READ_ONCE(entries[i]));
	memmove(entries, entries + count, (height - count) * sizeof(*entries));
	set_height(cache, class, height - count);
}

static void shrink(struct poolmem_batch *batch, struct poolmem_tcache *cache, unsigned int class,
		   unsigned int capacity)
{
	const unsigned int height = height_of(cache, class);

	flush(batch, cache, class, height, height - min(height, capacity), false);
	set_capacity(cache, class, capacity);
}

static void halve_all(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	unsigned int class;

	for_each_open_bin(class, cache)
		shrink(batch, cache, class, cache->bins[class].capacity / 2);
}

void poolmem_bins_drain(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	unsigned int class;

	for_each_open_bin(class, cache)
		shrink(batch, cache, class, 0);
}

void poolmem_bins_drain_surplus(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	unsigned int class;

	for_each_open_bin(class, cache)
		if (cache->bins[class].is_stale)
			shrink(batch, cache, class, 0);
	while (cache->capacity_bytes > cache->allowance.bytes)
		halve_all(batch, cache);
}

void poolmem_bins_flush_large(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			      unsigned int spared)
{
	const struct poolmem_classes *classes = classes_of(cache);
	unsigned int class;

	if (poolmem_allowance_is_raised(&cache->allowance))
		return;

	for_each_open_bin(class, cache) {
		const unsigned int height = height_of(cache, class);

		if (height && class != spared && classes->class[class].size >= LARGE_SIZE)
			flush(batch, cache, class, height, height, false);
	}
}

bool poolmem_bins_age(struct poolmem_tcache *cache)
{
	bool any_stale = false;
	unsigned int class;

	for_each_open_bin(class, cache) {
		struct poolmem_tcache_bin *bin = &cache->bins[class];
		u32 *used = &cache->area->stacks[class].used;

		bin->is_stale = !READ_ONCE(*used);
		WRITE_ONCE(*used, 0);
		any_stale |= bin->is_stale;
		cache->is_active |= !bin->is_stale;
	}
	poolmem_allowance_age(&cache->allowance);
	return any_stale || cache->capacity_bytes > cache->allowance.bytes;
}

/* A roomy stack misses seldom, unless all its traffic goes one way. */
static bool is_cramped(const struct poolmem_tcache_bin *bin)
{
	return bin->capacity < ROOMY || abs(bin->streak) == BURST_STREAK;
}

/* The thread has found a stack empty (@direction 1) or full (-1). */
static void note_miss(struct poolmem_batch *batch, struct poolmem_tcache *cache, unsigned int index,
		      int direction)
{
	const struct poolmem_class *class = &classes_of(cache)->class[index];
	struct poolmem_tcache_bin *bin = &cache->bins[index];
	const u32 most = layout_of(cache, index)->entries;
	u64 spare, more;

	bin->streak = bin->streak * direction <= 0 ? direction :
			clamp(bin->streak + direction, -BURST_STREAK, BURST_STREAK);
	bin->is_stale = false;
	WRITE_ONCE(cache->area->stacks[index].used, 1);

	if (poolmem_account_is_starved(cache->set->account)) {
		poolmem_bins_drain(batch, cache);
		return;
	}
	if (bin->capacity == most)
		return;

	spare = cache->allowance.bytes - min(cache->allowance.bytes, cache->capacity_bytes);
	more = min3(div_u64(spare, class->size), (u64)(bin->capacity ?: 1),
		    (u64)most - bin->capacity);
	if (more)
		set_capacity(cache, index, bin->capacity + more);
	else if (is_cramped(bin) &&
		 poolmem_allowance_deny(&cache->allowance, class->size, !bin->capacity))
		halve_all(batch, cache);
}

/* Half a stack leaves room for both allocations and frees. A burst of one kind moves it all. */
static unsigned int transfer_count(const struct poolmem_tcache *cache, unsigned int class)
{
	const struct poolmem_tcache_bin *bin = &cache->bins[class];

	if (abs(bin->streak) == BURST_STREAK &&
	    bin->capacity == layout_of(cache, class)->entries)
		return bin->capacity;
	return DIV_ROUND_UP(bin->capacity, 2);
}

static unsigned int fetch(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			  const struct poolmem_shape *shape, u64 *offsets, unsigned int count)
{
	struct poolmem_tcache_set *set = cache->set;
	int got = poolmem_depot_take(set, shape->class, offsets, count);

	if (got) {
		cache->allowance.demand.exchanges++;
		return got;
	}

	while (count && !poolmem_budget_try_charge(batch->refs->budget, set->account,
						   count * shape->size))
		count /= 4;
	if (!count)
		return 0;

	got = poolmem_alloc_charged(batch, set, cache, shape, offsets, count);
	return max(got, 0);
}

bool poolmem_bins_refill(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 const struct poolmem_shape *shape, u64 *offset)
{
	const unsigned int class = shape->class;
	const u64 began = local_clock();
	unsigned int height, count;
	u64 *entries = bottom_of(cache, class);

	note_miss(batch, cache, class, 1);
	height = height_of(cache, class);
	if (!height) {
		/* With no capacity the bottom entry is still there, as scratch. */
		count = max(1U, transfer_count(cache, class));
		height = fetch(batch, cache, shape, entries, count);
		trace_poolmem_refill(batch->refs->pool_id, cache->set->holder->id, shape->size,
				     height);
	}
	if (height) {
		*offset = READ_ONCE(entries[height - 1]);
		set_height(cache, class, height - 1);
	} else {
		/* Memory is short. Draining the cache now saves the barrier of a recall. */
		poolmem_bins_drain(batch, cache);
	}

	poolmem_allowance_note_call(&cache->allowance, began, true);
	return height;
}

bool poolmem_bins_overflow(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 offset)
{
	struct poolmem_tcache_set *set = cache->set;
	const u64 began = local_clock();
	struct poolmem_hold *hold = poolmem_hold_find(batch, set->holder, offset);
	const struct poolmem_buffer *buffer;
	unsigned int class, height;

	if (!hold)
		return false;

	/* A fork may have shared it since the thread looked. */
	buffer = poolmem_hold_buffer(hold);
	class = buffer->span->class;
	if (class == POOLMEM_HUGE_CLASS || buffer->refs > 1 || hold->count > 1 || buffer->links ||
	    buffer->account != set->account || set->read_only) {
		poolmem_hold_drop(batch, set->holder, hold, 1);
		return true;
	}

	/* This drops whatever the thread has put on its stacks: @hold may be gone after it. */
	note_miss(batch, cache, class, -1);
	height = height_of(cache, class);
	if (height && height == cache->bins[class].capacity) {
		const unsigned int count = transfer_count(cache, class);

		flush(batch, cache, class, height, count, true);
		height -= count;
	}
	if (height < cache->bins[class].capacity) {
		WRITE_ONCE(bottom_of(cache, class)[height], offset);
		set_height(cache, class, height + 1);
	} else {
		poolmem_hold_drop_at(batch, set->holder, offset);
	}

	poolmem_allowance_note_call(&cache->allowance, began, false);
	return true;
}

void poolmem_bins_visit_cached(const struct poolmem_tcache *cache, poolmem_cached_fn *visit,
			       void *context)
{
	const struct poolmem_classes *classes = classes_of(cache);
	unsigned int class;

	for_each_open_bin(class, cache)
		visit(bottom_of(cache, class), height_of(cache, class), classes->class[class].size,
		      context);
}
