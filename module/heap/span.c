// SPDX-License-Identifier: GPL-2.0-only
/* Slabs, runs and huge buffers: pages cut into slots. */

#include "heap/heap.h"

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
	const u64 bytes = span->chunk ? (u64)class_of(span)->pages * POOLMEM_PAGE_SIZE : span->size;

	return (struct poolmem_range){ span->offset, span->offset + bytes };
}

static unsigned int page_in_chunk(u64 offset)
{
	return offset % POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE;
}

static void set_pages(const struct poolmem_span *span, struct poolmem_span *value)
{
	unsigned int pages = span->slots > 1 ? class_of(span)->pages : 1;

	while (pages--)
		span->chunk->spans[page_in_chunk(span->offset) + pages] = value;
}

static int place_huge(struct poolmem_span *span)
{
	struct poolmem_region *region = poolmem_space_claim(span->arena, span->size, NULL, span);

	if (IS_ERR(region))
		return PTR_ERR(region);
	span->offset = poolmem_region_start(region);
	return 0;
}

static int place_in_chunk(struct poolmem_span *span, const struct poolmem_shape *shape)
{
	unsigned int first;

	span->chunk = poolmem_chunk_take(span->arena, class_of(span)->pages, shape, &first);
	if (IS_ERR(span->chunk))
		return PTR_ERR(span->chunk);
	span->offset = poolmem_region_start(span->chunk->region) + (u64)first * POOLMEM_PAGE_SIZE;
	set_pages(span, span);
	return 0;
}

static struct poolmem_span *create(struct poolmem_arena *arena, const struct poolmem_shape *shape,
				   u32 tag)
{
	struct poolmem_heap *heap = arena->heap;
	const struct poolmem_class *class = &heap->classes.class[shape->class];
	struct poolmem_span *span = poolmem_meta_alloc(heap->meta, span_size(heap, class));
	int err;

	if (!span)
		return ERR_PTR(-ENOMEM);

	span->arena = arena;
	span->size = shape->size;
	span->class = shape->class;
	span->slots = class->slots;
	err = shape->class == POOLMEM_HUGE_CLASS ? place_huge(span) : place_in_chunk(span, shape);
	if (err) {
		poolmem_meta_free(heap->meta, span, span_size(heap, class));
		return ERR_PTR(err);
	}

	heap->observer->pages_taken(heap->observer, pages_of(span), tag);
	list_add(&span->node, &arena->bins[span->class].spans);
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
		poolmem_chunk_give(arena, span->chunk, page_in_chunk(span->offset),
				   class_of(span)->pages);
	} else {
		poolmem_space_release(arena, span->offset, span->size);
	}
	poolmem_meta_free(heap->meta, span, span_size(heap, class_of(span)));
}

struct poolmem_span *poolmem_span_take(struct poolmem_arena *arena,
				       const struct poolmem_shape *shape, u32 tag,
				       unsigned int *slot)
{
	struct poolmem_arena_bin *bin = &arena->bins[shape->class];
	struct poolmem_span *span;

	lockdep_assert_held(&arena->lock);

	span = list_first_entry_or_null(&bin->spans, struct poolmem_span, node) ?:
	       create(arena, shape, tag);
	if (IS_ERR(span))
		return span;

	*slot = span->last_freed >= 0 ? (unsigned int)span->last_freed :
					find_first_zero_bit(span->taken, span->slots);
	span->last_freed = -1;
	__set_bit(*slot, span->taken);
	if (++span->used == span->slots)
		list_del(&span->node);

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
	if (!span->used && (span->slots == 1 || !list_is_singular(&bin->spans)))
		destroy(span);
}

void poolmem_span_release_empty(struct poolmem_arena *arena)
{
	unsigned int class;

	lockdep_assert_held(&arena->lock);

	for (class = 1; class <= arena->heap->classes.last; class++) {
		struct list_head *spans = &arena->bins[class].spans;
		struct poolmem_span *span;

		if (list_empty(spans))
			continue;
		/* An empty slab is kept only when it is alone, so it is still the last. */
		span = list_last_entry(spans, struct poolmem_span, node);
		if (!span->used)
			destroy(span);
	}
}

struct poolmem_span *poolmem_span_at(const struct poolmem_region *region, u64 offset)
{
	if (region->chunk)
		return region->chunk->spans[page_in_chunk(offset)];
	return region->huge && region->huge->offset == offset ? region->huge : NULL;
}
