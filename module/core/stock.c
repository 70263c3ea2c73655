// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filling, flushing and sizing a cache's stacks.
 *
 * A stack's capacity doubles each time that its thread has to call in, as long
 * as the cache's allowance lasts. When that is lowered all stacks are halved, so
 * that the room goes to the classes that the thread uses now.
 */

#include "stock.h"

#include "alloc.h"
#include "client.h"
#include "hold.h"

#define BURST_STREAK	4
#define ROOMY		16
#define LARGE_SIZE	(64 << 10)

#define for_each_stocked(class, cache) \
	for_each_set_bit(class, (cache)->stocked, POOLMEM_MAX_CLASS + 1)

static const struct poolmem_classes *classes_of(const struct poolmem_cache *cache)
{
	return &cache->client->pool->classes;
}

static u64 *bottom_of(const struct poolmem_cache *cache, unsigned int class)
{
	return &cache->area->entries[classes_of(cache)->class[class].stack_bottom];
}

static unsigned int height_of(const struct poolmem_cache *cache, unsigned int class)
{
	return min_t(u32, cache->stocks[class].capacity,
		     READ_ONCE(cache->area->stacks[class].top) -
		     classes_of(cache)->class[class].stack_bottom);
}

static void set_height(struct poolmem_cache *cache, unsigned int class, unsigned int height)
{
	WRITE_ONCE(cache->area->stacks[class].top,
		   classes_of(cache)->class[class].stack_bottom + height);
}

static void open_stack(struct poolmem_cache *cache, unsigned int class)
{
	const u32 bottom = classes_of(cache)->class[class].stack_bottom;
	struct poolmem_stack *stack = &cache->area->stacks[class];

	/* Pairs with the thread's acquire before a pop: it sees the top as it is now. */
	smp_store_release(&stack->bottom, bottom);
	/* Likewise before a push. */
	smp_store_release(&stack->limit, bottom + cache->stocks[class].capacity);
}

void poolmem_stock_open(struct poolmem_cache *cache)
{
	unsigned int class;

	for (class = 1; class <= classes_of(cache)->last; class++)
		open_stack(cache, class);
}

void poolmem_stock_close(struct poolmem_cache *cache)
{
	unsigned int class;

	for (class = 1; class <= classes_of(cache)->last; class++) {
		WRITE_ONCE(cache->area->stacks[class].bottom, U32_MAX);
		WRITE_ONCE(cache->area->stacks[class].limit, 0);
	}
}

static void set_capacity(struct poolmem_cache *cache, unsigned int class, unsigned int capacity)
{
	struct poolmem_stock *stock = &cache->stocks[class];

	cache->capacity_bytes += ((s64)capacity - stock->capacity) *
				 classes_of(cache)->class[class].size;
	stock->capacity = capacity;
	__assign_bit(class, cache->stocked, capacity);
	if (!cache->recall)
		open_stack(cache, class);
}

void poolmem_stock_init(struct poolmem_cache *cache)
{
	unsigned int class;

	poolmem_allowance_init(&cache->allowance, cache->client->account->ceiling);
	for (class = 1; class <= classes_of(cache)->last; class++)
		set_height(cache, class, 0);
	poolmem_stock_open(cache);
}

/* Takes the @count oldest entries off a stack of @height, to the depot if @may_keep. */
static void flush(struct poolmem_pass *pass, struct poolmem_cache *cache, unsigned int class,
		  unsigned int height, unsigned int count, bool may_keep)
{
	u64 *entries = bottom_of(cache, class);
	unsigned int i;

	if (may_keep && poolmem_depot_put(cache->client, class, entries, count))
		cache->allowance.demand.exchanges++;
	else
		for (i = 0; i < count; i++)
			poolmem_hold_drop_at(pass, cache->client, READ_ONCE(entries[i]));
	memmove(entries, entries + count, (height - count) * sizeof(*entries));
	set_height(cache, class, height - count);
}

static void shrink(struct poolmem_pass *pass, struct poolmem_cache *cache, unsigned int class,
		   unsigned int capacity)
{
	const unsigned int height = height_of(cache, class);

	flush(pass, cache, class, height, height - min(height, capacity), false);
	set_capacity(cache, class, capacity);
}

static void halve_all(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	unsigned int class;

	for_each_stocked(class, cache)
		shrink(pass, cache, class, cache->stocks[class].capacity / 2);
}

void poolmem_stock_give_up_all(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	unsigned int class;

	for_each_stocked(class, cache)
		shrink(pass, cache, class, 0);
}

void poolmem_stock_give_up_surplus(struct poolmem_pass *pass, struct poolmem_cache *cache)
{
	unsigned int class;

	for_each_stocked(class, cache)
		if (cache->stocks[class].is_stale)
			shrink(pass, cache, class, 0);
	while (cache->capacity_bytes > cache->allowance.bytes)
		halve_all(pass, cache);
}

void poolmem_stock_give_way(struct poolmem_pass *pass, struct poolmem_cache *cache,
			    unsigned int spared)
{
	const struct poolmem_classes *classes = classes_of(cache);
	unsigned int class;

	if (poolmem_allowance_is_raised(&cache->allowance))
		return;

	for_each_stocked(class, cache) {
		const unsigned int height = height_of(cache, class);

		if (height && class != spared && classes->class[class].size >= LARGE_SIZE)
			flush(pass, cache, class, height, height, false);
	}
}

bool poolmem_stock_age(struct poolmem_cache *cache)
{
	bool any_stale = false;
	unsigned int class;

	for_each_stocked(class, cache) {
		struct poolmem_stock *stock = &cache->stocks[class];
		u32 *used = &cache->area->stacks[class].used;

		stock->is_stale = !READ_ONCE(*used);
		WRITE_ONCE(*used, 0);
		any_stale |= stock->is_stale;
		cache->is_active |= !stock->is_stale;
	}
	poolmem_allowance_age(&cache->allowance);
	return any_stale || cache->capacity_bytes > cache->allowance.bytes;
}

/* A roomy stack misses seldom, unless all its traffic goes one way. */
static bool is_cramped(const struct poolmem_stock *stock)
{
	return stock->capacity < ROOMY || abs(stock->streak) == BURST_STREAK;
}

/* The thread has found a stack empty (@direction 1) or full (-1). */
static void note_miss(struct poolmem_pass *pass, struct poolmem_cache *cache, unsigned int index,
		      int direction)
{
	const struct poolmem_class *class = &classes_of(cache)->class[index];
	struct poolmem_stock *stock = &cache->stocks[index];
	u64 spare, more;

	stock->streak = stock->streak * direction <= 0 ? direction :
			clamp(stock->streak + direction, -BURST_STREAK, BURST_STREAK);
	stock->is_stale = false;
	WRITE_ONCE(cache->area->stacks[index].used, 1);

	if (poolmem_account_is_starved(cache->client->account)) {
		poolmem_stock_give_up_all(pass, cache);
		return;
	}
	if (stock->capacity == class->stack_entries)
		return;

	spare = cache->allowance.bytes - min(cache->allowance.bytes, cache->capacity_bytes);
	more = min3(div_u64(spare, class->size), (u64)(stock->capacity ?: 1),
		    (u64)class->stack_entries - stock->capacity);
	if (more)
		set_capacity(cache, index, stock->capacity + more);
	else if (is_cramped(stock) &&
		 poolmem_allowance_deny(&cache->allowance, class->size, !stock->capacity))
		halve_all(pass, cache);
}

/* Half a stack leaves room to go either way; a burst goes only one. */
static unsigned int batch_size(const struct poolmem_cache *cache, unsigned int class)
{
	const struct poolmem_stock *stock = &cache->stocks[class];

	if (abs(stock->streak) == BURST_STREAK &&
	    stock->capacity == classes_of(cache)->class[class].stack_entries)
		return stock->capacity;
	return DIV_ROUND_UP(stock->capacity, 2);
}

static unsigned int fetch(struct poolmem_pass *pass, struct poolmem_cache *cache,
			  const struct poolmem_shape *shape, u64 *offsets, unsigned int count)
{
	struct poolmem_client *client = cache->client;
	int got = poolmem_depot_take(client, shape->class, offsets, count);

	if (got) {
		cache->allowance.demand.exchanges++;
		return got;
	}

	while (count && !poolmem_budget_try_charge(pass->pool, client->account,
						   count * shape->size))
		count /= 4;
	if (!count)
		return 0;

	got = poolmem_alloc_charged(pass, client, cache, shape, offsets, count);
	return max(got, 0);
}

bool poolmem_stock_refill(struct poolmem_pass *pass, struct poolmem_cache *cache,
			  const struct poolmem_shape *shape, u64 *offset)
{
	const unsigned int class = shape->class;
	const u64 began = local_clock();
	unsigned int height, count;
	u64 *entries = bottom_of(cache, class);

	note_miss(pass, cache, class, 1);
	height = height_of(cache, class);
	if (!height) {
		/* With no capacity the bottom entry is still there, as scratch. */
		count = max(1U, batch_size(cache, class));
		height = fetch(pass, cache, shape, entries, count);
		trace_poolmem_refill(pass->pool->id, cache->client->id, shape->size, height);
	}
	if (height) {
		*offset = READ_ONCE(entries[height - 1]);
		set_height(cache, class, height - 1);
	} else {
		/* Memory is short. Giving up now spares all CPUs the barrier of a recall. */
		poolmem_stock_give_up_all(pass, cache);
	}

	poolmem_allowance_note_call(&cache->allowance, began, true);
	return height;
}

bool poolmem_stock_overflow(struct poolmem_pass *pass, struct poolmem_cache *cache, u64 offset)
{
	struct poolmem_client *client = cache->client;
	const u64 began = local_clock();
	struct poolmem_hold *hold = poolmem_hold_find(pass, client, offset);
	const struct poolmem_buffer *buffer;
	unsigned int class, height;

	if (!hold)
		return false;

	/* A fork may have shared it since the thread looked. */
	buffer = poolmem_hold_buffer(hold);
	class = buffer->span->class;
	if (class == POOLMEM_HUGE_CLASS || buffer->refs > 1 || hold->count > 1 || buffer->links ||
	    buffer->account != client->account || client->read_only) {
		poolmem_hold_drop(pass, client, hold, 1);
		return true;
	}

	/* This drops whatever the thread has put on its stacks: @hold may be gone after it. */
	note_miss(pass, cache, class, -1);
	height = height_of(cache, class);
	if (height && height == cache->stocks[class].capacity) {
		const unsigned int count = batch_size(cache, class);

		flush(pass, cache, class, height, count, true);
		height -= count;
	}
	if (height < cache->stocks[class].capacity) {
		WRITE_ONCE(bottom_of(cache, class)[height], offset);
		set_height(cache, class, height + 1);
	} else {
		poolmem_hold_drop_at(pass, client, offset);
	}

	poolmem_allowance_note_call(&cache->allowance, began, false);
	return true;
}

void poolmem_stock_visit_runs(const struct poolmem_cache *cache, poolmem_cached_fn *visit,
			      void *context)
{
	const struct poolmem_classes *classes = classes_of(cache);
	unsigned int class;

	for_each_stocked(class, cache)
		visit(bottom_of(cache, class), height_of(cache, class), classes->class[class].size,
		      context);
}
