// SPDX-License-Identifier: GPL-2.0-only
/* Slabs, runs and huge buffers: pages cut into slots. */

#include "heap/heap.h"
#include "heap/run.h"
#include "heap/slab.h"

static const struct poolmem_class *class_of(const struct poolmem_span *span)
{
	return &span->arena->heap->classes.class[span->class];
}

static size_t span_size(const struct poolmem_heap *heap, const struct poolmem_class *class)
{
	return sizeof(struct poolmem_span) + class->slots * heap->record_size;
}

static struct poolmem_range pages_of(const struct poolmem_span *span)
{
	const u64 bytes = (u64)span->pages * POOLMEM_PAGE_SIZE;

	return (struct poolmem_range){ span->offset, span->offset + bytes };
}

static unsigned int first_page(const struct poolmem_span *span)
{
	return span->offset / POOLMEM_PAGE_SIZE;
}

static unsigned int regions_for(u64 bytes)
{
	return DIV_ROUND_UP_ULL(bytes, POOLMEM_CHUNK_SIZE);
}

static unsigned int page_in_chunk(u64 offset)
{
	return offset % POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE;
}

static void set_pages(const struct poolmem_span *span, struct poolmem_span *value)
{
	const struct poolmem_space *space = &span->arena->heap->space;
	const u64 end = class_of(span)->slots > 1 ? pages_of(span).end : span->offset + 1;
	u64 offset;

	for (offset = span->offset; offset < end; offset += POOLMEM_PAGE_SIZE)
		poolmem_space_find(space, offset)->chunk->spans[page_in_chunk(offset)] = value;
}

static int place_in_regions(struct poolmem_span *span, const struct poolmem_request *request)
{
	const struct poolmem_claim claim = {
		.first = POOLMEM_ANY_REGION,
		.count = regions_for(span->size),
		.within_extent = !request->may_grow,
		.huge = span,
	};
	const struct poolmem_region *region = poolmem_space_claim(span->arena, &claim);

	if (IS_ERR(region))
		return PTR_ERR(region);
	span->offset = poolmem_region_start(region);
	return 0;
}

static int place_in_chunk(struct poolmem_span *span, const struct poolmem_request *request)
{
	const int first = poolmem_run_take(span->arena, request);

	if (first < 0)
		return first;
	span->offset = (u64)first * POOLMEM_PAGE_SIZE;
	span->chunk = poolmem_space_find(&span->arena->heap->space, span->offset)->chunk;
	set_pages(span, span);
	return 0;
}

static struct poolmem_span *create(struct poolmem_arena *arena,
				   const struct poolmem_request *request)
{
	const struct poolmem_shape *shape = request->shape;
	struct poolmem_heap *heap = arena->heap;
	const struct poolmem_class *class = &heap->classes.class[shape->class];
	struct poolmem_span *span = poolmem_meta_alloc(heap->meta, span_size(heap, class));
	int err;

	if (!span)
		return ERR_PTR(-ENOMEM);

	span->arena = arena;
	span->size = shape->size;
	span->class = shape->class;
	span->pages = request->pages;
	span->slots = class->slots > 1 ? span->pages * POOLMEM_PAGE_SIZE / class->size : 1;
	if (shape->class == POOLMEM_HUGE_CLASS && !heap->is_packed)
		err = place_in_regions(span, request);
	else
		err = place_in_chunk(span, request);
	if (err) {
		poolmem_meta_free(heap->meta, span, span_size(heap, class));
		return ERR_PTR(err);
	}

	heap->observer->pages_taken(heap->observer, pages_of(span), request->tag);
	poolmem_slab_add(span, request);
	arena->bins[span->class].span_count++;
	return span;
}

static void destroy(struct poolmem_span *span)
{
	struct poolmem_arena *arena = span->arena;
	struct poolmem_heap *heap = arena->heap;

	list_del(&span->node);
	arena->bins[span->class].span_count--;
	heap->observer->pages_freed(heap->observer, pages_of(span));
	if (span->chunk) {
		set_pages(span, NULL);
		poolmem_run_give(arena, first_page(span), span->pages);
	} else {
		poolmem_space_release(arena, span->offset, span->size);
	}
	poolmem_meta_free(heap->meta, span, span_size(heap, class_of(span)));
}

struct poolmem_span *poolmem_span_take(struct poolmem_arena *arena,
				       const struct poolmem_request *request, unsigned int *slot)
{
	struct poolmem_arena_bin *bin = &arena->bins[request->shape->class];
	struct poolmem_span *span;

	lockdep_assert_held(&arena->lock);

	span = poolmem_slab_find(arena, request) ?: create(arena, request);
	if (IS_ERR(span))
		return span;

	*slot = span->last_freed >= 0 ? (unsigned int)span->last_freed :
					find_first_zero_bit(span->taken, span->slots);
	span->last_freed = -1;
	__set_bit(*slot, span->taken);
	if (unlikely(READ_ONCE(arena->heap->observer->slot_taken)) && span->slots > 1)
		arena->heap->observer->slot_taken(arena->heap->observer, span, *slot);
	if (++span->used == span->slots) {
		list_del(&span->node);
		span->is_lent = false;
	}

	bin->allocations++;
	arena->allocated_bytes += span->size;
	return span;
}

void poolmem_span_give(struct poolmem_span *span, unsigned int slot)
{
	struct poolmem_arena_bin *bin = &span->arena->bins[span->class];

	lockdep_assert_held(&span->arena->lock);

	bin->frees++;
	span->arena->allocated_bytes -= span->size;
	span->last_freed = slot;
	__clear_bit(slot, span->taken);
	if (span->used-- == span->slots)
		list_add(&span->node, &bin->spans);

	/* The last slab of a class stays, or one buffer would make and destroy it each time. */
	if (!span->used && !span->is_lent && (span->slots == 1 || !list_is_singular(&bin->spans)))
		destroy(span);
}

void poolmem_span_release_empty(struct poolmem_arena *arena)
{
	unsigned int class;

	lockdep_assert_held(&arena->lock);

	for (class = 1; class <= arena->heap->classes.last; class++) {
		struct list_head *spans = &arena->bins[class].spans;
		struct poolmem_span *span, *next;

		list_for_each_entry_safe(span, next, &arena->bins[class].lent, node)
			if (!span->used)
				destroy(span);
		if (list_empty(spans))
			continue;
		/* An empty slab is kept only when it is alone, so it is still the last. */
		span = list_last_entry(spans, struct poolmem_span, node);
		if (!span->used)
			destroy(span);
	}
}

static int grow_regions(struct poolmem_span *span, u64 size)
{
	const struct poolmem_space *space = &span->arena->heap->space;
	const struct poolmem_region *last = poolmem_space_find(space, pages_of(span).end - 1);
	const struct poolmem_claim claim = {
		.first = last->index + 1,
		.count = regions_for(size) - regions_for(span->size),
		.huge = span,
	};

	if (poolmem_space_is_isolated(space, last))
		return -ERANGE;
	return claim.count ? PTR_ERR_OR_ZERO(poolmem_space_claim(span->arena, &claim)) : 0;
}

/* A span that is no longer huge stays where it is, as the first run of a new chunk. */
static int shrink_regions(struct poolmem_span *span, u64 size)
{
	struct poolmem_arena *arena = span->arena;
	struct poolmem_region *region = poolmem_space_find(&arena->heap->space, span->offset);
	const u64 kept = (u64)regions_for(size) * POOLMEM_CHUNK_SIZE;

	if (size <= POOLMEM_CHUNK_SIZE) {
		const int err = poolmem_chunk_convert(region);

		if (err)
			return err;
		span->chunk = region->chunk;
		poolmem_chunk_set_run(arena, span->chunk, 0, 0, size / POOLMEM_PAGE_SIZE);
		set_pages(span, span);
	}
	poolmem_space_release(arena, span->offset + kept, span->size - min(span->size, kept));
	return 0;
}

static int move_end(struct poolmem_span *span, const struct poolmem_shape *shape)
{
	const u64 size = shape->size;

	if (span->chunk)
		return poolmem_run_resize(span->arena, first_page(span), span->pages, shape->pages);
	return size > span->size ? grow_regions(span, size) : shrink_regions(span, size);
}

int poolmem_span_resize(struct poolmem_span *span, const struct poolmem_shape *shape, u32 tag)
{
	struct poolmem_arena *arena = span->arena;
	struct poolmem_heap_observer *observer = arena->heap->observer;
	const u64 old_end = pages_of(span).end;
	const u64 end = span->offset + (u64)shape->pages * POOLMEM_PAGE_SIZE;
	int err;

	lockdep_assert_held(&arena->lock);

	if (class_of(span)->slots > 1)
		return -ERANGE;
	/* While the regions are still this arena's. It does no harm if the rest fails. */
	if (end < old_end)
		observer->pages_freed(observer, (struct poolmem_range){ end, old_end });
	err = move_end(span, shape);
	if (err)
		return err;

	if (span->class != shape->class) {
		arena->bins[span->class].frees++;
		arena->bins[span->class].span_count--;
		arena->bins[shape->class].allocations++;
		arena->bins[shape->class].span_count++;
	}
	arena->allocated_bytes += shape->size - span->size;
	span->class = shape->class;
	span->size = shape->size;
	span->pages = shape->pages;

	if (end > old_end)
		observer->pages_taken(observer, (struct poolmem_range){ old_end, end }, tag);
	return 0;
}

struct poolmem_span *poolmem_span_at(const struct poolmem_region *region, u64 offset)
{
	if (region->chunk)
		return region->chunk->spans[page_in_chunk(offset)];
	return region->huge && region->huge->offset == offset ? region->huge : NULL;
}

struct poolmem_span *poolmem_span_before(const struct poolmem_region *region, u64 offset)
{
	const struct poolmem_arena *arena = region->arena;
	int page = page_in_chunk(offset);

	if (!region->chunk)
		return region->huge;

	/* A run can go on through the following chunks of its arena. */
	do {
		for (; page >= 0; page--)
			if (region->chunk->spans[page])
				return region->chunk->spans[page];
		region = region->index ? arena->heap->space.regions[region->index - 1] : NULL;
		page = POOLMEM_CHUNK_PAGES - 1;
		cond_resched();
	} while (region && READ_ONCE(region->arena) == arena && region->chunk);
	return NULL;
}
