// SPDX-License-Identifier: GPL-2.0-only
/* Slabs, runs and huge buffers: pages cut into slots. */

#include "pool.h"
#include "trim.h"

static const struct poolmem_class *class_of(const struct poolmem_span *span)
{
	return &span->arena->pool->classes.class[span->class];
}

static size_t record_size(const struct poolmem_class *class)
{
	return sizeof(struct poolmem_span) + class->slots * sizeof(struct poolmem_buffer);
}

static u64 span_bytes(const struct poolmem_span *span)
{
	return span->chunk ? (u64)class_of(span)->pages * POOLMEM_PAGE_SIZE : span->size;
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
				   u32 taker)
{
	struct poolmem_pool *pool = arena->pool;
	const struct poolmem_class *class = &pool->classes.class[shape->class];
	struct poolmem_span *span = poolmem_meta_alloc(pool, record_size(class));
	int err;

	if (!span)
		return ERR_PTR(-ENOMEM);

	span->arena = arena;
	span->size = shape->size;
	span->class = shape->class;
	span->slots = class->slots;
	err = shape->class == POOLMEM_HUGE_CLASS ? place_huge(span) : place_in_chunk(span, shape);
	if (err) {
		poolmem_meta_free(pool, span, record_size(class));
		return ERR_PTR(err);
	}

	poolmem_space_note_taken(&pool->space, span->offset, span_bytes(span), taker);
	list_add(&span->node, &arena->bins[span->class].spans);
	arena->bins[span->class].span_count++;
	return span;
}

static void destroy(struct poolmem_span *span)
{
	struct poolmem_arena *arena = span->arena;

	list_del(&span->node);
	arena->bins[span->class].span_count--;
	if (poolmem_space_note_freed(&arena->pool->space, span->offset, span_bytes(span)))
		poolmem_trim_orphans_soon(arena->pool);
	if (span->chunk) {
		set_pages(span, NULL);
		poolmem_chunk_give(arena, span->chunk, page_in_chunk(span->offset),
				   class_of(span)->pages);
	} else {
		poolmem_space_release(arena, span->offset, span->size);
	}
	poolmem_meta_free(arena->pool, span, record_size(class_of(span)));
}

struct poolmem_buffer *poolmem_span_take(struct poolmem_arena *arena,
					 const struct poolmem_shape *shape, u32 taker)
{
	struct poolmem_bin *bin = &arena->bins[shape->class];
	struct poolmem_span *span;
	unsigned int slot;

	lockdep_assert_held(&arena->lock);

	span = list_first_entry_or_null(&bin->spans, struct poolmem_span, node) ?:
	       create(arena, shape, taker);
	if (IS_ERR(span))
		return ERR_CAST(span);

	slot = span->last_freed >= 0 ? (unsigned int)span->last_freed :
				       find_first_zero_bit(span->taken, span->slots);
	span->last_freed = -1;
	__set_bit(slot, span->taken);
	if (++span->used == span->slots)
		list_del(&span->node);

	bin->allocations++;
	arena->allocated_bytes += span->size;
	span->buffers[slot].span = span;
	return &span->buffers[slot];
}

void poolmem_span_give(struct poolmem_buffer *buffer)
{
	struct poolmem_span *span = buffer->span;
	struct poolmem_bin *bin = &span->arena->bins[span->class];

	lockdep_assert_held(&span->arena->lock);

	bin->frees++;
	span->arena->allocated_bytes -= span->size;
	span->last_freed = buffer - span->buffers;
	__clear_bit(span->last_freed, span->taken);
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

	for (class = 1; class <= arena->pool->classes.last; class++) {
		struct list_head *spans = &arena->bins[class].spans;
		struct poolmem_span *span;

		if (list_empty(spans))
			continue;
		/* A kept slab was alone, and others join at the head. */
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

struct poolmem_buffer *poolmem_span_find_buffer(const struct poolmem_region *region, u64 offset)
{
	struct poolmem_span *span = poolmem_span_at(region, offset);
	u32 within, slot;

	if (!span)
		return NULL;

	within = offset - span->offset;
	slot = within ? within / (u32)span->size : 0;
	if (slot >= span->slots || slot * span->size != within || !span->buffers[slot].refs)
		return NULL;
	return &span->buffers[slot];
}
