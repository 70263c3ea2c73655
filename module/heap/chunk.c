// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chunks, and the choice between them.
 *
 * A classic pool searches the six usage lists as Netty does. That takes time in
 * proportion to the pool, and scatters mixed sizes over every chunk. A fine
 * pool takes the shortest free run that will do, in whichever chunk it is.
 */

#include "heap/heap.h"

#define SPAN_TABLE_SIZE	(POOLMEM_CHUNK_PAGES * sizeof(struct poolmem_span *))

/* The bounds overlap, so that a chunk near one does not flap between two lists. */
static const struct {
	u8 min;
	u8 max;
} usage_bounds[POOLMEM_LISTS] = {
	[POOLMEM_LIST_QINIT] = { 0, 25 },
	[POOLMEM_LIST_Q000] = { 1, 50 },
	[POOLMEM_LIST_Q025] = { 25, 75 },
	[POOLMEM_LIST_Q050] = { 50, 100 },
	[POOLMEM_LIST_Q075] = { 75, 100 },
	[POOLMEM_LIST_Q100] = { 100, U8_MAX },
};

static const u8 search_order[] = {
	POOLMEM_LIST_Q050, POOLMEM_LIST_Q025, POOLMEM_LIST_Q000, POOLMEM_LIST_QINIT,
	POOLMEM_LIST_Q075,
};

unsigned int poolmem_chunk_usage(const struct poolmem_chunk *chunk)
{
	const unsigned int free = chunk->buddy.free_pages;

	return free ? min(99U, 100 - 100 * free / POOLMEM_CHUNK_PAGES) : 100;
}

static void join_list(struct poolmem_arena *arena, struct poolmem_chunk *chunk, unsigned int list)
{
	chunk->list = list;
	list_add(&chunk->node, &arena->lists[list].chunks);
	arena->lists[list].count++;
}

static void leave_list(struct poolmem_arena *arena, struct poolmem_chunk *chunk)
{
	list_del(&chunk->node);
	arena->lists[chunk->list].count--;
}

/* Moves the chunk to the list for its usage. The caller destroys one that would leave q000. */
static void update_list(struct poolmem_arena *arena, struct poolmem_chunk *chunk)
{
	const unsigned int usage = poolmem_chunk_usage(chunk);
	unsigned int list = chunk->list;

	while (usage >= usage_bounds[list].max)
		list++;
	while (usage < usage_bounds[list].min)
		list--;
	if (list != chunk->list) {
		leave_list(arena, chunk);
		join_list(arena, chunk, list);
	}
}

static void free_chunk(struct poolmem_heap *heap, struct poolmem_chunk *chunk)
{
	if (chunk->spans)
		poolmem_meta_free(heap->meta, chunk->spans, SPAN_TABLE_SIZE);
	poolmem_meta_free(heap->meta, chunk, sizeof(*chunk));
}

static struct poolmem_chunk *create(struct poolmem_arena *arena)
{
	struct poolmem_heap *heap = arena->heap;
	struct poolmem_chunk *chunk = poolmem_meta_alloc(heap->meta, sizeof(*chunk));
	struct poolmem_region *region;

	if (!chunk)
		return ERR_PTR(-ENOMEM);

	chunk->spans = poolmem_meta_alloc(heap->meta, SPAN_TABLE_SIZE);
	region = chunk->spans ? poolmem_space_claim(arena, POOLMEM_CHUNK_SIZE, chunk, NULL) :
				ERR_PTR(-ENOMEM);
	if (IS_ERR(region)) {
		free_chunk(heap, chunk);
		return ERR_CAST(region);
	}

	chunk->region = region;
	chunk->ordinal = atomic64_inc_return(&heap->chunks_created) - 1;
	poolmem_buddy_init(&chunk->buddy);
	join_list(arena, chunk, POOLMEM_LIST_QINIT);
	poolmem_free_index_note_chunk(arena, chunk, 1);
	return chunk;
}

static void destroy(struct poolmem_arena *arena, struct poolmem_chunk *chunk)
{
	leave_list(arena, chunk);
	poolmem_free_index_note_chunk(arena, chunk, -1);
	poolmem_space_release(arena, poolmem_region_start(chunk->region), POOLMEM_CHUNK_SIZE);
	free_chunk(arena->heap, chunk);
}

static struct poolmem_chunk *find_by_usage(struct poolmem_arena *arena, unsigned int pages,
					   int *first)
{
	struct poolmem_chunk *chunk;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(search_order); i++) {
		const unsigned int list = search_order[i];
		const unsigned int most_free = 100 - max_t(unsigned int, 1, usage_bounds[list].min);

		if (100 * pages > most_free * POOLMEM_CHUNK_PAGES)
			continue;
		list_for_each_entry(chunk, &arena->lists[list].chunks, node) {
			*first = poolmem_buddy_find_node(&chunk->buddy, pages);
			if (*first >= 0 &&
			    !poolmem_space_is_isolated(&arena->heap->space, chunk->region))
				return chunk;
			cond_resched();
		}
	}
	return NULL;
}

struct poolmem_chunk *poolmem_chunk_take(struct poolmem_arena *arena, unsigned int pages,
					 const struct poolmem_shape *shape, unsigned int *first)
{
	struct poolmem_chunk *chunk;
	int found;

	lockdep_assert_held(&arena->lock);

	chunk = arena->heap->is_classic ?
		find_by_usage(arena, pages, &found) :
		poolmem_free_index_find(arena, pages, shape->align_pages, &found);
	if (!chunk) {
		chunk = shape->must_not_grow ? ERR_PTR(-EAGAIN) : create(arena);
		if (IS_ERR(chunk))
			return chunk;
		found = 0;
	}

	*first = found;
	poolmem_free_index_note_run(arena, chunk, found, pages, -1);
	poolmem_buddy_take(&chunk->buddy, found, pages);
	update_list(arena, chunk);
	return chunk;
}

void poolmem_chunk_give(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			unsigned int first, unsigned int pages)
{
	lockdep_assert_held(&arena->lock);

	poolmem_buddy_give(&chunk->buddy, first, pages);
	poolmem_free_index_note_run(arena, chunk, first, pages, 1);
	if (!poolmem_chunk_usage(chunk) && chunk->list != POOLMEM_LIST_QINIT)
		destroy(arena, chunk);
	else
		update_list(arena, chunk);
}

/* As in Netty, a chunk that empties while on qInit is kept, until this is called. */
void poolmem_chunk_release_empty(struct poolmem_arena *arena)
{
	struct poolmem_chunk *chunk, *next;

	lockdep_assert_held(&arena->lock);

	list_for_each_entry_safe(chunk, next, &arena->lists[POOLMEM_LIST_QINIT].chunks, node)
		if (!poolmem_chunk_usage(chunk))
			destroy(arena, chunk);
}
