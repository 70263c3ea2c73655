// SPDX-License-Identifier: GPL-2.0-only
/* Best fit over all of an arena's free runs, in time that does not grow with the pool. */

#include "pool.h"

unsigned int poolmem_holes_fit(unsigned int pages)
{
	const unsigned int doublings = ilog2(pages | 8) - 3;

	return (pages >> doublings) + 8 * doublings;
}

static void count(struct poolmem_hole_index *index, struct poolmem_holes *holes, unsigned int pages,
		  int change)
{
	const unsigned int fit = poolmem_holes_fit(pages);

	if (!pages)
		return;

	if (!holes->counts[fit])
		hlist_add_head(&holes->nodes[fit], &index->chunks[fit]);
	holes->counts[fit] += change;
	if (!holes->counts[fit])
		hlist_del(&holes->nodes[fit]);
	__assign_bit(fit, index->filled, index->chunks[fit].first);
}

void poolmem_holes_note_chunk(struct poolmem_arena *arena, struct poolmem_chunk *chunk, int change)
{
	count(&arena->holes, &chunk->holes, POOLMEM_CHUNK_PAGES, change);
}

void poolmem_holes_note_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			    unsigned int first, unsigned int pages, int change)
{
	const unsigned long *used = chunk->buddy.used;
	const unsigned int last_used = find_last_bit(used, first), end = first + pages;
	const unsigned int before = last_used < first ? first - last_used - 1 : first;
	const unsigned int after = find_next_bit(used, POOLMEM_CHUNK_PAGES, end) - end;

	lockdep_assert_held(&arena->lock);

	count(&arena->holes, &chunk->holes, before, -change);
	count(&arena->holes, &chunk->holes, after, -change);
	count(&arena->holes, &chunk->holes, before + pages + after, change);
}

static int find_in_chunk(const struct poolmem_chunk *chunk, unsigned int fit, unsigned int pages,
			 unsigned int align_pages)
{
	unsigned int first, end;

	if (align_pages > 1 && align_pages == pages)
		return poolmem_buddy_find_node(&chunk->buddy, pages);

	for_each_clear_bitrange(first, end, chunk->buddy.used, POOLMEM_CHUNK_PAGES)
		if (poolmem_holes_fit(end - first) == fit &&
		    ALIGN(first, align_pages) + pages <= end)
			return ALIGN(first, align_pages);
	return -ENOSPC;
}

/* Only an alignment or the fence can make it look past the first chunk. */
struct poolmem_chunk *poolmem_holes_find(struct poolmem_arena *arena, unsigned int pages,
					 unsigned int align_pages, int *first)
{
	const struct poolmem_hole_index *index = &arena->holes;
	unsigned int fit = poolmem_holes_fit(pages);
	struct hlist_node *node;

	for_each_set_bit_from(fit, index->filled, POOLMEM_FITS) {
		for (node = index->chunks[fit].first; node; node = node->next) {
			struct poolmem_chunk *chunk = container_of(node - fit, struct poolmem_chunk,
								   holes.nodes[0]);

			*first = find_in_chunk(chunk, fit, pages, align_pages);
			if (*first >= 0 &&
			    !poolmem_space_is_fenced(&arena->pool->space, chunk->region))
				return chunk;
			cond_resched();
		}
	}
	return NULL;
}
