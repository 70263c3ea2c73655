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
	for (i = 0; i < ARRAY_SIZE(arena->bins); i++) {
		INIT_LIST_HEAD(&arena->bins[i].spans);
		INIT_LIST_HEAD(&arena->bins[i].lent);
	}

	arenas->all[arenas->made] = arena;
	/* Pairs with the acquire in poolmem_arenas_get(). */
	smp_store_release(&arenas->made, arenas->made + 1);
	return arena;
}

int poolmem_arenas_init(struct poolmem_heap *heap, unsigned int limit)
{
	mutex_init(&heap->arenas.lock);
	mutex_init(&heap->arenas.growth_lock);
	heap->arenas.limit = limit;
	return add_arena(heap) ? 0 : -ENOMEM;
}

void poolmem_arenas_release_empty(struct poolmem_heap *heap)
{
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_for_each_arena(heap, i, arena) {
		if (!READ_ONCE(arena->chunks))
			continue;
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

static struct poolmem_span *take_in(struct poolmem_arena **locked, struct poolmem_arena *arena,
				    const struct poolmem_request *request, unsigned int *slot)
{
	poolmem_arena_relock(locked, arena);
	return poolmem_span_take(arena, request, slot);
}

static struct poolmem_span *borrow(struct poolmem_arena **locked, struct poolmem_arena *home,
				   const struct poolmem_request *request, unsigned int *slot)
{
	const struct poolmem_arenas *arenas = &home->heap->arenas;
	/* Pairs with the release in add_arena(). */
	const unsigned int count = smp_load_acquire(&arenas->made);
	const unsigned int first = READ_ONCE(home->lender);
	unsigned int step;

	for (step = 0; step < count; step++) {
		const unsigned int i = (first + step) % count;
		struct poolmem_span *span;

		if (!READ_ONCE(arenas->all[i]->chunks))
			continue;
		span = take_in(locked, arenas->all[i], request, slot);
		if (span != ERR_PTR(-ERANGE)) {
			WRITE_ONCE(home->lender, i);
			return span;
		}
	}
	return ERR_PTR(-ERANGE);
}

static struct poolmem_span *reuse(struct poolmem_arena **locked, struct poolmem_arena *home,
				  struct poolmem_request request, unsigned int *slot)
{
	struct poolmem_arenas *arenas = &home->heap->arenas;
	struct poolmem_span *span = ERR_PTR(-ERANGE);

	if (request.shape->class == POOLMEM_HUGE_CLASS)
		return take_in(locked, arenas->all[0], &request, slot);

	/* A series that is borrowing goes on where it is, rather than change locks for each slot. */
	if (READ_ONCE(home->chunks) &&
	    (!*locked || *locked != poolmem_arenas_get(arenas, READ_ONCE(home->lender))))
		span = take_in(locked, home, &request, slot);
	if (span == ERR_PTR(-ERANGE))
		span = borrow(locked, home, &request, slot);
	if (span != ERR_PTR(-ERANGE) || request.shape->size >= POOLMEM_PAGE_SIZE)
		return span;

	request.may_share = true;
	return borrow(locked, home, &request, slot);
}

static struct poolmem_span *grow(struct poolmem_arena **locked, struct poolmem_arena *home,
				 struct poolmem_request request, unsigned int *slot)
{
	const bool is_huge = request.shape->class == POOLMEM_HUGE_CLASS;
	struct poolmem_heap *heap = home->heap;
	struct poolmem_span *span;

	poolmem_arena_relock(locked, NULL);
	mutex_lock(&heap->arenas.growth_lock);
	/* Netty keeps its empty slabs and chunks, and that decides where later buffers go. */
	if (!heap->is_classic)
		poolmem_arenas_release_empty(heap);
	span = reuse(locked, home, request, slot);
	if (span == ERR_PTR(-ERANGE)) {
		request.may_grow = true;
		span = take_in(locked, is_huge ? heap->arenas.all[0] : home, &request, slot);
	}
	mutex_unlock(&heap->arenas.growth_lock);
	return span;
}

/* Runs cross from chunk to chunk, so one arena has them all. Growing costs no RAM. */
static struct poolmem_span *take_packed(struct poolmem_arena **locked, struct poolmem_heap *heap,
					struct poolmem_request request, unsigned int *slot)
{
	const unsigned int least_pages = DIV_ROUND_UP_ULL(request.shape->size, POOLMEM_PAGE_SIZE);
	struct poolmem_arena *arena = heap->arenas.all[1];
	struct poolmem_span *span;

	poolmem_arena_relock(locked, arena);
	/* An empty slab that an earlier size has left would stand in the way of the new one. */
	if (!arena->bins[request.shape->class].span_count &&
	    (!arena->allocated_bytes || heap->classes.class[request.shape->class].slots == 1))
		poolmem_span_release_empty(arena);

	request.may_grow = true;
	span = poolmem_span_take(arena, &request, slot);

	/* What is left of the range may still hold a shorter slab. */
	request.may_share = true;
	for (; span == ERR_PTR(-ERANGE) && request.pages >= least_pages; request.pages--)
		span = poolmem_span_take(arena, &request, slot);
	return span;
}

struct poolmem_span *poolmem_arena_take(struct poolmem_arena **locked, struct poolmem_arena *home,
					const struct poolmem_shape *shape, u32 tag,
					unsigned int *slot)
{
	const struct poolmem_request request = {
		.shape = shape,
		.home = home,
		.pages = shape->pages,
		.tag = tag,
	};
	struct poolmem_span *span;

	if (home->heap->is_packed)
		return take_packed(locked, home->heap, request, slot);

	span = reuse(locked, home, request, slot);
	if (likely(span != ERR_PTR(-ERANGE)))
		return span;
	return shape->must_not_grow ? ERR_PTR(-EAGAIN) : grow(locked, home, request, slot);
}
