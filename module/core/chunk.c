// SPDX-License-Identifier: GPL-2.0-only
/* Chunks, and the six lists that order them by usage. */

#include "pool.h"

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

static bool is_classic(const struct poolmem_arena *arena)
{
	return arena->pool->flags & POOLMEM_POOL_CLASSIC;
}

unsigned int poolmem_chunk_usage(const struct poolmem_chunk *chunk)
{
	const unsigned int free = chunk->buddy.free_pages;

	return free ? min(99U, 100 - 100 * free / POOLMEM_CHUNK_PAGES) : 100;
}

static void move_to_head(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			 unsigned int index)
{
	arena->lists[chunk->list].count--;
	arena->lists[index].count++;
	chunk->list = index;
	list_move(&chunk->node, &arena->lists[index].chunks);
}

static void note_room(struct poolmem_arena *arena, const struct poolmem_chunk *chunk)
{
	struct poolmem_chunk_list *list = &arena->lists[chunk->list];

	list->too_long = max(list->too_long, chunk->too_long);
}

static void free_chunk(struct poolmem_pool *pool, struct poolmem_chunk *chunk)
{
	if (chunk->spans)
		poolmem_meta_free(pool, chunk->spans, SPAN_TABLE_SIZE);
	poolmem_meta_free(pool, chunk, sizeof(*chunk));
}

static struct poolmem_chunk *create(struct poolmem_arena *arena)
{
	struct poolmem_pool *pool = arena->pool;
	struct poolmem_chunk *chunk = poolmem_meta_alloc(pool, sizeof(*chunk));
	struct poolmem_region *region;

	if (!chunk)
		return ERR_PTR(-ENOMEM);

	chunk->spans = poolmem_meta_alloc(pool, SPAN_TABLE_SIZE);
	region = chunk->spans ? poolmem_space_claim(arena, POOLMEM_CHUNK_SIZE, chunk, NULL) :
				ERR_PTR(-ENOMEM);
	if (IS_ERR(region)) {
		free_chunk(pool, chunk);
		return ERR_CAST(region);
	}

	chunk->region = region;
	chunk->ordinal = atomic64_inc_return(&pool->chunks_created) - 1;
	chunk->too_long = POOLMEM_CHUNK_PAGES + 1;
	chunk->list = POOLMEM_LIST_QINIT;
	poolmem_buddy_init(&chunk->buddy);
	list_add(&chunk->node, &arena->lists[chunk->list].chunks);
	arena->lists[chunk->list].count++;
	return chunk;
}

static void destroy(struct poolmem_arena *arena, struct poolmem_chunk *chunk)
{
	list_del(&chunk->node);
	arena->lists[chunk->list].count--;
	poolmem_space_release(arena, poolmem_region_start(chunk->region), POOLMEM_CHUNK_SIZE);
	free_chunk(arena->pool, chunk);
}

static int find_in_chunk(const struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			 unsigned int pages, unsigned int align_pages)
{
	int first = -ENOSPC;

	if (is_power_of_2(pages))
		first = poolmem_buddy_find_node(&chunk->buddy, pages);
	if (first < 0 && !is_classic(arena))
		first = poolmem_buddy_find_adjacent(&chunk->buddy, pages, align_pages);
	if (first < 0 && align_pages == 1)
		chunk->too_long = pages;
	return first;
}

static struct poolmem_chunk *find_in_list(struct poolmem_arena *arena, unsigned int index,
					  unsigned int pages, unsigned int align_pages,
					  unsigned int *first)
{
	const unsigned int most_free = 100 - max_t(unsigned int, 1, usage_bounds[index].min);
	struct poolmem_chunk_list *list = &arena->lists[index];
	struct poolmem_chunk *chunk;
	unsigned int too_long = 0;

	if (pages >= list->too_long || 100 * pages > most_free * POOLMEM_CHUNK_PAGES)
		return NULL;

	list_for_each_entry(chunk, &list->chunks, node) {
		if (pages < chunk->too_long &&
		    !poolmem_space_is_fenced(&arena->pool->space, chunk->region)) {
			int found = find_in_chunk(arena, chunk, pages, align_pages);

			if (found >= 0) {
				*first = found;
				return chunk;
			}
			cond_resched();
		}
		too_long = max(too_long, chunk->too_long);
	}
	list->too_long = too_long;
	return NULL;
}

struct poolmem_chunk *poolmem_chunk_take(struct poolmem_arena *arena, unsigned int pages,
					 unsigned int align_pages, unsigned int *first)
{
	struct poolmem_chunk *chunk = NULL;
	unsigned int i;

	lockdep_assert_held(&arena->lock);

	for (i = 0; !chunk && i < ARRAY_SIZE(search_order); i++)
		chunk = find_in_list(arena, search_order[i], pages, align_pages, first);
	if (!chunk) {
		chunk = create(arena);
		if (IS_ERR(chunk))
			return chunk;
		*first = 0;
	}

	poolmem_buddy_take(&chunk->buddy, *first, pages);
	chunk->too_long = min(chunk->too_long, chunk->buddy.free_pages + 1);
	while (poolmem_chunk_usage(chunk) >= usage_bounds[chunk->list].max)
		move_to_head(arena, chunk, chunk->list + 1);
	note_room(arena, chunk);
	return chunk;
}

void poolmem_chunk_give(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			unsigned int first, unsigned int pages)
{
	const unsigned int run = poolmem_buddy_give(&chunk->buddy, first, pages);

	lockdep_assert_held(&arena->lock);

	while (poolmem_chunk_usage(chunk) < usage_bounds[chunk->list].min) {
		if (chunk->list == POOLMEM_LIST_Q000) {
			destroy(arena, chunk);
			return;
		}
		move_to_head(arena, chunk, chunk->list - 1);
	}

	/* Netty leaves it in place, and then walks a long list to find this hole again. */
	if (!is_classic(arena))
		move_to_head(arena, chunk, chunk->list);
	chunk->too_long = max(chunk->too_long, run + 1);
	note_room(arena, chunk);
}

/* Nothing sinks out of qInit, so an empty chunk stays there until this is called. */
void poolmem_chunk_release_empty(struct poolmem_arena *arena)
{
	struct poolmem_chunk *chunk, *next;

	lockdep_assert_held(&arena->lock);

	list_for_each_entry_safe(chunk, next, &arena->lists[POOLMEM_LIST_QINIT].chunks, node)
		if (!poolmem_chunk_usage(chunk))
			destroy(arena, chunk);
}
