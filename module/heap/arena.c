// SPDX-License-Identifier: GPL-2.0-only
/* A heap's arenas, and the choice between them. */

#include "heap/heap.h"

static struct poolmem_arena *add_arena(struct poolmem_heap *heap)
{
	struct poolmem_arena *arena = poolmem_meta_alloc(heap->meta, sizeof(*arena));
	struct poolmem_arenas *arenas = &heap->arenas;
	unsigned int i;

	if (!arena)
		return NULL;

	mutex_init(&arena->lock);
	arena->heap = heap;
	arena->index = arenas->made ? arenas->made - 1 : POOLMEM_ARENA_HUGE;
	for (i = 0; i < ARRAY_SIZE(arena->lists); i++)
		INIT_LIST_HEAD(&arena->lists[i].chunks);
	for (i = 0; i < ARRAY_SIZE(arena->bins); i++)
		INIT_LIST_HEAD(&arena->bins[i].spans);

	arenas->all[arenas->made] = arena;
	/* Pairs with the acquire in poolmem_arenas_get(). */
	smp_store_release(&arenas->made, arenas->made + 1);
	return arena;
}

int poolmem_arenas_init(struct poolmem_heap *heap, unsigned int limit)
{
	mutex_init(&heap->arenas.lock);
	heap->arenas.limit = limit;
	return add_arena(heap) ? 0 : -ENOMEM;
}

void poolmem_arenas_release_empty(struct poolmem_heap *heap)
{
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_for_each_arena(heap, i, arena) {
		mutex_lock(&arena->lock);
		poolmem_span_release_empty(arena);
		poolmem_chunk_release_empty(arena);
		mutex_unlock(&arena->lock);
		cond_resched();
	}
}

void poolmem_arenas_destroy(struct poolmem_heap *heap)
{
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_arenas_release_empty(heap);
	poolmem_for_each_arena(heap, i, arena) {
		WARN_ON_ONCE(arena->allocated_bytes);
		mutex_destroy(&arena->lock);
		kvfree(arena);
	}
}

struct poolmem_arena *poolmem_arena_bind(struct poolmem_heap *heap)
{
	struct poolmem_arenas *arenas = &heap->arenas;
	struct poolmem_arena *best = NULL;
	unsigned int i;

	mutex_lock(&arenas->lock);
	for (i = 1; i < arenas->made; i++)
		if (!best || atomic_read(&arenas->all[i]->threads) < atomic_read(&best->threads))
			best = arenas->all[i];
	if (!best || (atomic_read(&best->threads) && arenas->made <= arenas->limit))
		best = add_arena(heap);
	if (best)
		atomic_inc(&best->threads);
	mutex_unlock(&arenas->lock);
	return best;
}

void poolmem_arena_unbind(struct poolmem_arena *arena)
{
	atomic_dec(&arena->threads);
}

struct poolmem_span *poolmem_arena_take(struct poolmem_arena **locked, struct poolmem_arena *home,
					const struct poolmem_shape *shape, u32 tag,
					unsigned int *slot)
{
	const bool is_huge = shape->class == POOLMEM_HUGE_CLASS;
	struct poolmem_arena *arena;
	struct poolmem_span *span;
	unsigned int i;

	poolmem_arena_relock(locked, is_huge ? home->heap->arenas.all[0] : home);
	span = poolmem_span_take(*locked, shape, tag, slot);
	if (likely(span != ERR_PTR(-ERANGE)) || is_huge)
		return span;

	/* No region is free, but another arena's chunks may have room. */
	poolmem_for_each_arena(home->heap, i, arena) {
		if (i && arena != home && span == ERR_PTR(-ERANGE)) {
			poolmem_arena_relock(locked, arena);
			span = poolmem_span_take(arena, shape, tag, slot);
		}
	}
	return span;
}
