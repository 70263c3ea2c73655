// SPDX-License-Identifier: GPL-2.0-only
/* Allocating from the heap for a client, once the bytes are charged. */

#include "tcache/fill.h"

#include "ref/hold.h"
#include "tcache/bin.h"
#include "tcache/depot.h"

static void note_allocated(struct poolmem_refs *refs, u64 bytes)
{
	const s64 now = atomic64_add_return(bytes, &refs->allocated_bytes);
	s64 peak = atomic64_read(&refs->peak_bytes);

	while (now > peak && !atomic64_try_cmpxchg(&refs->peak_bytes, &peak, now))
		;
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
	if (likely(buffer != ERR_PTR(-EAGAIN)))
		return buffer;

	poolmem_depot_shrink(batch, set, POOLMEM_CHUNK_SIZE);
	if (cache)
		poolmem_bins_flush_large(batch, cache, shape->class);
	return poolmem_hold_new(batch, set->holder, set->account, home, shape);
}

int poolmem_alloc_charged(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
			  struct poolmem_tcache *cache, const struct poolmem_shape *shape,
			  u64 *offsets, unsigned int count)
{
	const unsigned int room = min(count, poolmem_hold_room(set->holder));
	struct poolmem_refs *refs = batch->refs;
	unsigned int made = 0;
	int err = -ENOSPC;

	while (made < room) {
		struct poolmem_buffer *buffer = take_one(batch, set, cache, shape);

		if (IS_ERR(buffer)) {
			err = PTR_ERR(buffer);
			break;
		}
		offsets[made] = poolmem_buffer_offset(buffer);
		trace_poolmem_alloc(refs->pool_id, set->holder->id, offsets[made], shape->size);
		poolmem_batch_step(batch);
		made++;
		if (fatal_signal_pending(current))
			break;
	}

	set->has_allocated = true;
	note_allocated(refs, made * shape->size);
	if (made < count)
		poolmem_budget_uncharge(refs->budget, set->account, (count - made) * shape->size);
	return made ? (int)made : err;
}
