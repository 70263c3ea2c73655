// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs of adjacent pages.
 *
 * A run starts out in one chunk, but may grow into the following ones. A packed heap
 * also places runs across chunks, so that no size leaves the end of each one unused.
 */

#include "heap/run.h"

#include "heap/heap.h"

static struct poolmem_region *region_of(const struct poolmem_arena *arena, unsigned int page)
{
	return poolmem_space_find(&arena->heap->space, (u64)page * POOLMEM_PAGE_SIZE);
}

/* NULL if the region is another arena's, or no chunk. Either may change at any time. */
static struct poolmem_chunk *own_chunk(const struct poolmem_arena *arena, unsigned int page)
{
	const struct poolmem_region *region = region_of(arena, page);

	return region && READ_ONCE(region->arena) == arena ? region->chunk : NULL;
}

static unsigned int chunk_start(unsigned int page)
{
	return page - page % POOLMEM_CHUNK_PAGES;
}

/* How many of the pages [@from, @to) lie in the chunk of @from. */
static unsigned int pages_in_chunk(unsigned int from, unsigned int to)
{
	return clamp(to, from, chunk_start(from) + POOLMEM_CHUNK_PAGES) - from;
}

static void set_length(struct poolmem_arena *arena, unsigned int first, unsigned int pages,
		       unsigned int new_pages)
{
	unsigned int page;

	for (page = first; page < first + max(pages, new_pages);
	     page = chunk_start(page) + POOLMEM_CHUNK_PAGES) {
		struct poolmem_chunk *chunk = region_of(arena, page)->chunk;
		const unsigned int here = pages_in_chunk(page, first + new_pages);

		if (page != first)
			chunk->carried_pages = here;
		poolmem_chunk_set_run(arena, chunk, page % POOLMEM_CHUNK_PAGES,
				      pages_in_chunk(page, first + pages), here);
		cond_resched();
	}
}

/* Chunks that it has made stay if it fails, like any that are empty. */
static int make_chunks(struct poolmem_arena *arena, unsigned int first, unsigned int pages)
{
	unsigned int page;

	for (page = chunk_start(first); page < first + pages; page += POOLMEM_CHUNK_PAGES) {
		struct poolmem_chunk *chunk =
			own_chunk(arena, page) ?:
			poolmem_chunk_create(arena, page / POOLMEM_CHUNK_PAGES);

		if (IS_ERR(chunk))
			return PTR_ERR(chunk);
		cond_resched();
	}
	return 0;
}

/* How many pages are free from @page to the end of its region, without a break. */
static unsigned int free_from(const struct poolmem_arena *arena, unsigned int page)
{
	const struct poolmem_region *region = region_of(arena, page);
	const struct poolmem_chunk *chunk = own_chunk(arena, page);
	const unsigned int within = page % POOLMEM_CHUNK_PAGES;

	if (page / POOLMEM_CHUNK_PAGES >= arena->heap->space.count ||
	    (region && poolmem_space_is_isolated(&arena->heap->space, region)))
		return 0;
	if (chunk)
		return find_next_bit(chunk->buddy.used, POOLMEM_CHUNK_PAGES, within) - within;
	return region && READ_ONCE(region->arena) ? 0 : POOLMEM_CHUNK_PAGES - within;
}

/* In a packed heap: the page after the last one in use in the region that starts at @page. */
static unsigned int free_tail(const struct poolmem_arena *arena, unsigned int page)
{
	const struct poolmem_region *region = region_of(arena, page);

	if (poolmem_space_is_isolated(&arena->heap->space, region))
		return page + POOLMEM_CHUNK_PAGES;
	return page + find_last_bit(region->chunk->buddy.used, POOLMEM_CHUNK_PAGES) + 1;
}

/* The lowest place that reaches the start of a region. The free index has those that do not. */
static int find_across(const struct poolmem_arena *arena, unsigned int pages,
		       unsigned int align_pages)
{
	const unsigned int end = arena->heap->space.count * POOLMEM_CHUNK_PAGES;
	unsigned int first = 0, page;

	for (page = 0; page < end; page += POOLMEM_CHUNK_PAGES) {
		const unsigned int head = free_from(arena, page);

		if (first + pages <= page + head)
			return first;
		if (head < POOLMEM_CHUNK_PAGES)
			first = ALIGN(free_tail(arena, page), align_pages);
		cond_resched();
	}
	return -ERANGE;
}

/* A classic heap's runs are single nodes of a buddy tree, which are aligned to their length. */
static unsigned int alignment_of(const struct poolmem_heap *heap, unsigned int pages,
				 unsigned int wanted)
{
	return heap->is_classic && pages <= POOLMEM_CHUNK_PAGES ? pages : max(wanted, 1U);
}

static int find_place(struct poolmem_arena *arena, const struct poolmem_request *request)
{
	const unsigned int pages = request->pages;
	const struct poolmem_heap *heap = arena->heap;
	const struct poolmem_shape *shape = request->shape;
	struct poolmem_chunk *chunk = NULL;
	int first = 0;

	if (pages <= POOLMEM_CHUNK_PAGES)
		chunk = poolmem_chunk_find(arena, pages, shape->align_pages, &first);

	/* Starting in an empty chunk could leave a gap before it. */
	if (heap->is_packed && (!chunk || !poolmem_chunk_usage(chunk)))
		return find_across(arena, pages, alignment_of(heap, pages, shape->align_pages));

	if (!chunk) {
		chunk = request->may_grow ? poolmem_chunk_create(arena, POOLMEM_ANY_REGION) :
					    ERR_PTR(-ERANGE);
		if (IS_ERR(chunk))
			return PTR_ERR(chunk);
		first = 0;
	}
	return chunk->region->index * POOLMEM_CHUNK_PAGES + first;
}

static int lengthen(struct poolmem_arena *arena, unsigned int first, unsigned int pages,
		    unsigned int new_pages)
{
	const int err = make_chunks(arena, first, new_pages);

	if (!err)
		set_length(arena, first, pages, new_pages);
	return err;
}

int poolmem_run_take(struct poolmem_arena *arena, const struct poolmem_request *request)
{
	const int first = find_place(arena, request);

	return first < 0 ? first : lengthen(arena, first, 0, request->pages) ?: first;
}

void poolmem_run_give(struct poolmem_arena *arena, unsigned int first, unsigned int pages)
{
	set_length(arena, first, pages, 0);
}

int poolmem_run_resize(struct poolmem_arena *arena, unsigned int first, unsigned int pages,
		       unsigned int new_pages)
{
	const unsigned int end = first + new_pages;
	unsigned int page, free;

	if (first % alignment_of(arena->heap, new_pages, 1))
		return -ERANGE;

	for (page = first + pages; page < end; page += free) {
		free = free_from(arena, page);
		if (!free)
			return -ERANGE;
		cond_resched();
	}
	return lengthen(arena, first, pages, new_pages);
}
