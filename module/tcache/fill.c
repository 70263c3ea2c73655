// SPDX-License-Identifier: GPL-2.0-only
/* Allocating from the heap for a client, once the bytes are charged. */

#include "tcache/fill.h"

#include "ref/hold.h"
#include "tcache/depot.h"
#include "tcache/stack.h"

#define LARGE_SIZE	(64 << 10)

void poolmem_alloc_note_bytes(struct poolmem_refs *refs, s64 change)
{
	const s64 now = atomic64_add_return(change, &refs->allocated_bytes);
	s64 peak = atomic64_read(&refs->peak_bytes);

	while (now > peak && !atomic64_try_cmpxchg(&refs->peak_bytes, &peak, now))
		;
}

/* The stacks keep their capacity. */
static void flush_others(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 unsigned int spared, u32 least_size)
{
	unsigned int class;

	poolmem_for_each_open_bin(class, cache) {
		const unsigned int height = poolmem_stack_height(cache, class);

		if (height && class != spared &&
		    poolmem_stack_class(cache, class)->size >= least_size)
			poolmem_stack_flush(batch, cache, class, height, height, false);
	}
}

/* Placed around cached buffers, a new size would leave gaps that it can never fill. */
void poolmem_alloc_make_way(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			    const struct poolmem_shape *shape)
{
	if (!batch->refs->heap->is_packed || cache->bins[shape->class].capacity ||
	    (shape->size < LARGE_SIZE && cache->latest_class == shape->class))
		return;

	cache->latest_class = shape->class;
	poolmem_depot_empty(batch, cache->set);
	flush_others(batch, cache, shape->class, 0);
}

static void flush_before_growth(struct poolmem_batch *batch, struct poolmem_tcache *cache,
				unsigned int spared)
{
	const u64 cached = poolmem_stacks_cached_bytes(cache);

	/* A thread that misses often would only fill its stacks again at once. */
	if (max_t(u64, cached, POOLMEM_CHUNK_SIZE) <= cache->allowance.earned)
		return;

	flush_others(batch, cache, spared, LARGE_SIZE);
	poolmem_allowance_note_flush(&cache->allowance,
				     cached - min(cached, poolmem_stacks_cached_bytes(cache)));
}

/* Before it takes more of the range, it frees some of what the client has cached. */
static struct poolmem_buffer *take_one(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
				       struct poolmem_tcache *cache,
				       const struct poolmem_shape *shape)
{
	struct poolmem_arena *home = cache ? cache->arena : set->arena;
	struct poolmem_shape in_place = *shape;
	struct poolmem_buffer *buffer;

	if (!home) {
		home = poolmem_arena_bind(batch->refs->heap);
		if (!home)
			return ERR_PTR(-ENOMEM);
		set->arena = home;
	}

	in_place.must_not_grow = true;
	buffer = poolmem_hold_new(batch, set->holder, set->account, home, &in_place);
	if (likely(buffer != ERR_PTR(-EAGAIN)) || shape->must_not_grow)
		return buffer;

	poolmem_depot_shrink(batch, set, POOLMEM_CHUNK_SIZE);
	if (cache)
		flush_before_growth(batch, cache, shape->class);
	return poolmem_hold_new(batch, set->holder, set->account, home, shape);
}

int poolmem_alloc_charged(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
			  struct poolmem_tcache *cache, const struct poolmem_shape *shape,
			  u64 *offsets, unsigned int *count)
{
	const unsigned int room = min(*count, poolmem_hold_room(set->holder));
	struct poolmem_refs *refs = batch->refs;
	int err = room < *count ? -ENOSPC : 0;
	unsigned int made;

	for (made = 0; made < room; made++) {
		struct poolmem_buffer *buffer = made && fatal_signal_pending(current) ?
						ERR_PTR(-EINTR) :
						take_one(batch, set, cache, shape);

		if (IS_ERR(buffer)) {
			err = PTR_ERR(buffer);
			break;
		}
		offsets[made] = poolmem_buffer_offset(buffer);
		trace_poolmem_alloc(refs->pool_id, set->holder->id, offsets[made], shape->size);
		poolmem_batch_step(batch);
	}

	set->has_allocated = true;
	poolmem_alloc_note_bytes(refs, made * shape->size);
	if (err)
		poolmem_budget_uncharge(refs->budget, set->account, (*count - made) * shape->size);
	*count = made;
	return err;
}
