// SPDX-License-Identifier: GPL-2.0-only
/* Best fit over all of an arena's free runs, in time that does not grow with the pool. */

#include "heap/heap.h"

unsigned int poolmem_free_index_fit(unsigned int pages)
{
	const unsigned int doublings = ilog2(pages | 8) - 3;

	return (pages >> doublings) + 8 * doublings;
}

static void count(struct poolmem_free_index *index, struct poolmem_free_runs *runs,
		  unsigned int pages, int change)
{
	const unsigned int fit = poolmem_free_index_fit(pages);

	if (!pages)
		return;

	if (!runs->counts[fit])
		hlist_add_head(&runs->nodes[fit], &index->chunks[fit]);
	runs->counts[fit] += change;
	if (!runs->counts[fit])
		hlist_del(&runs->nodes[fit]);
	__assign_bit(fit, index->filled, index->chunks[fit].first);
}

void poolmem_free_index_note_chunk(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
				   int change)
{
	count(&arena->free_index, &chunk->free_runs, POOLMEM_CHUNK_PAGES, change);
}

void poolmem_free_index_note_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
				 unsigned int first, unsigned int pages, int change)
{
	const unsigned long *used = chunk->buddy.used;
	const unsigned int last_used = find_last_bit(used, first), end = first + pages;
	const unsigned int before = last_used < first ? first - last_used - 1 : first;
	const unsigned int after = find_next_bit(used, POOLMEM_CHUNK_PAGES, end) - end;

	lockdep_assert_held(&arena->lock);

	count(&arena->free_index, &chunk->free_runs, before, -change);
	count(&arena->free_index, &chunk->free_runs, after, -change);
	count(&arena->free_index, &chunk->free_runs, before + pages + after, change);
}

bool poolmem_free_index_has_spares(const struct poolmem_free_index *index)
{
	const struct hlist_node *first = index->chunks[POOLMEM_FITS - 1].first;

	return first && first->next;
}

static int find_in_chunk(const struct poolmem_chunk *chunk, unsigned int fit, unsigned int pages,
			 unsigned int align_pages)
{
	unsigned int first, end;

	if (align_pages > 1 && align_pages == pages)
		return poolmem_buddy_find_node(&chunk->buddy, pages);

	for_each_clear_bitrange(first, end, chunk->buddy.used, POOLMEM_CHUNK_PAGES)
		if (poolmem_free_index_fit(end - first) == fit &&
		    ALIGN(first, align_pages) + pages <= end)
			return ALIGN(first, align_pages);
	return -ENOSPC;
}

/* The first chunk that it tries will do, unless it is isolated or the run must be aligned. */
struct poolmem_chunk *poolmem_free_index_find(struct poolmem_arena *arena, unsigned int pages,
					      unsigned int align_pages, int *first)
{
	const struct poolmem_free_index *index = &arena->free_index;
	unsigned int fit = poolmem_free_index_fit(pages);
	struct hlist_node *node;

	for_each_set_bit_from(fit, index->filled, POOLMEM_FITS) {
		for (node = index->chunks[fit].first; node; node = node->next) {
			struct poolmem_chunk *chunk = container_of(node - fit, struct poolmem_chunk,
								   free_runs.nodes[0]);

			*first = find_in_chunk(chunk, fit, pages, align_pages);
			if (*first >= 0 &&
			    !poolmem_space_is_isolated(&arena->heap->space, chunk->region))
				return chunk;
			cond_resched();
		}
	}
	return NULL;
}
