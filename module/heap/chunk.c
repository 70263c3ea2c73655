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

/* Moves the chunk to the list for its usage. */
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

static struct poolmem_chunk *alloc_chunk(struct poolmem_heap *heap)
{
	struct poolmem_chunk *chunk = poolmem_meta_alloc(heap->meta, sizeof(*chunk));

	if (!chunk)
		return NULL;

	chunk->spans = poolmem_meta_alloc(heap->meta, SPAN_TABLE_SIZE);
	if (chunk->spans)
		return chunk;
	free_chunk(heap, chunk);
	return NULL;
}

static void add_chunk(struct poolmem_region *region)
{
	struct poolmem_chunk *chunk = region->chunk;
	struct poolmem_arena *arena = region->arena;

	chunk->region = region;
	chunk->ordinal = atomic64_inc_return(&arena->heap->chunks_created) - 1;
	poolmem_buddy_init(&chunk->buddy);
	join_list(arena, chunk, POOLMEM_LIST_QINIT);
	poolmem_free_index_note_chunk(arena, chunk, 1);
	WRITE_ONCE(arena->chunks, arena->chunks + 1);
}

struct poolmem_chunk *poolmem_chunk_create(struct poolmem_arena *arena, unsigned int index)
{
	const struct poolmem_claim claim = {
		.first = index,
		.count = 1,
		.chunk = alloc_chunk(arena->heap),
	};
	struct poolmem_region *region;

	if (!claim.chunk)
		return ERR_PTR(-ENOMEM);

	region = poolmem_space_claim(arena, &claim);
	if (IS_ERR(region)) {
		free_chunk(arena->heap, claim.chunk);
		return ERR_CAST(region);
	}
	add_chunk(region);
	return claim.chunk;
}

int poolmem_chunk_convert(struct poolmem_region *region)
{
	lockdep_assert_held(&region->arena->lock);

	region->chunk = alloc_chunk(region->arena->heap);
	if (!region->chunk)
		return -ENOMEM;
	region->huge = NULL;
	add_chunk(region);
	return 0;
}

static void destroy(struct poolmem_arena *arena, struct poolmem_chunk *chunk)
{
	leave_list(arena, chunk);
	poolmem_free_index_note_chunk(arena, chunk, -1);
	WRITE_ONCE(arena->chunks, arena->chunks - 1);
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

struct poolmem_chunk *poolmem_chunk_find(struct poolmem_arena *arena, unsigned int pages,
					 unsigned int align_pages, int *first)
{
	lockdep_assert_held(&arena->lock);

	return arena->heap->is_classic ? find_by_usage(arena, pages, first) :
					 poolmem_free_index_find(arena, pages, align_pages, first);
}

/* Without a spare chunk, one large buffer at a time would make and destroy one in each round. */
static bool stays_when_empty(const struct poolmem_arena *arena, const struct poolmem_chunk *chunk)
{
	if (chunk->list == POOLMEM_LIST_QINIT || arena->heap->is_packed)
		return true;
	return !arena->heap->is_classic && !poolmem_free_index_has_spares(&arena->free_index);
}

void poolmem_chunk_set_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			   unsigned int first, unsigned int pages, unsigned int new_pages)
{
	lockdep_assert_held(&arena->lock);

	/* A run of another length is covered by other nodes, so all of it is given and taken. */
	if (pages) {
		poolmem_buddy_give(&chunk->buddy, first, pages);
		poolmem_free_index_note_run(arena, chunk, first, pages, 1);
	}
	if (new_pages) {
		poolmem_free_index_note_run(arena, chunk, first, new_pages, -1);
		poolmem_buddy_take(&chunk->buddy, first, new_pages);
	}

	if (poolmem_chunk_usage(chunk) || stays_when_empty(arena, chunk))
		update_list(arena, chunk);
	else
		destroy(arena, chunk);
}

/* An empty chunk that was kept is on qInit. */
void poolmem_chunk_release_empty(struct poolmem_arena *arena)
{
	struct poolmem_chunk *chunk, *next;

	lockdep_assert_held(&arena->lock);

	list_for_each_entry_safe(chunk, next, &arena->lists[POOLMEM_LIST_QINIT].chunks, node)
		if (!poolmem_chunk_usage(chunk))
			destroy(arena, chunk);
}
