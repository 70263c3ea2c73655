// SPDX-License-Identifier: GPL-2.0-only
/* The records that describe the allocator. */

#include "report/heap.h"

#include "report/record.h"

void poolmem_report_arena(struct poolmem_arena *arena, struct poolmem_arena_record *record)
{
	const struct poolmem_classes *classes = &arena->heap->classes;
	unsigned int i;

	record->index = arena->index;
	record->threads = atomic_read(&arena->threads);

	mutex_lock(&arena->lock);
	record->allocated_bytes = arena->allocated_bytes;
	for (i = 0; i <= classes->last; i++) {
		record->allocations[classes->class[i].kind] += arena->bins[i].allocations;
		record->frees[classes->class[i].kind] += arena->bins[i].frees;
	}
	for (i = 0; i < POOLMEM_LISTS; i++)
		record->chunks[i] = arena->lists[i].count;
	mutex_unlock(&arena->lock);
}

void poolmem_report_arenas(struct poolmem_heap *heap, struct poolmem_vector *out)
{
	struct poolmem_arena_record *record;
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_for_each_arena(heap, i, arena) {
		record = poolmem_record_add(out, POOLMEM_RECORD_ARENA, sizeof(*record));
		if (record)
			poolmem_report_arena(arena, record);
	}
}

static void add_class(const struct poolmem_arena *arena, unsigned int index,
		      struct poolmem_vector *out)
{
	const struct poolmem_class *class = &arena->heap->classes.class[index];
	const struct poolmem_arena_bin *bin = &arena->bins[index];
	struct poolmem_class_record *record;

	record = poolmem_record_add(out, POOLMEM_RECORD_CLASS, sizeof(*record));
	if (!record)
		return;

	record->arena = arena->index;
	record->size = class->size;
	record->pages = class->pages;
	record->slots = class->slots;
	record->spans = bin->span_count;
	record->buffers = bin->allocations - bin->frees;
}

void poolmem_report_classes(struct poolmem_heap *heap, struct poolmem_vector *out)
{
	struct poolmem_arena *arena;
	unsigned int i, class;

	poolmem_for_each_arena(heap, i, arena) {
		poolmem_vector_reserve(out, POOLMEM_MAX_CLASS *
					    sizeof(struct poolmem_class_record));
		mutex_lock(&arena->lock);
		for (class = 1; class <= heap->classes.last; class++)
			if (arena->bins[class].span_count)
				add_class(arena, class, out);
		mutex_unlock(&arena->lock);
	}
}

static void add_chunk(const struct poolmem_region *region, struct poolmem_vector *out)
{
	const struct poolmem_chunk *chunk = region->chunk;
	struct poolmem_chunk_record *record;

	if (!chunk)
		return;

	record = poolmem_record_add(out, POOLMEM_RECORD_CHUNK, sizeof(*record));
	record->offset = poolmem_region_start(region);
	record->ordinal = chunk->ordinal;
	record->arena = region->arena->index;
	record->list = chunk->list;
	record->usage = poolmem_chunk_usage(chunk);
	record->free_bytes = chunk->buddy.free_pages * POOLMEM_PAGE_SIZE;
	bitmap_to_arr32(record->pages, chunk->buddy.used, POOLMEM_CHUNK_PAGES);
}

static void add_huge(const struct poolmem_region *region, struct poolmem_vector *out)
{
	struct poolmem_huge_record *record;

	if (!region->huge || region->huge->offset != poolmem_region_start(region))
		return;

	record = poolmem_record_add(out, POOLMEM_RECORD_HUGE, sizeof(*record));
	record->offset = region->huge->offset;
	record->bytes = region->huge->size;
}

/* @add finds room for one record. */
static void add_regions(struct poolmem_heap *heap, struct poolmem_vector *out,
			void (*add)(const struct poolmem_region *, struct poolmem_vector *))
{
	struct poolmem_space *space = &heap->space;
	unsigned int i;

	for (i = 0; i < poolmem_space_made(space) &&
	     poolmem_vector_reserve(out, sizeof(struct poolmem_chunk_record)); i++) {
		poolmem_region_lock(space, space->regions[i]);
		add(space->regions[i], out);
		poolmem_region_unlock(space, space->regions[i]);
		cond_resched();
	}
}

void poolmem_report_chunks(struct poolmem_heap *heap, struct poolmem_vector *out)
{
	add_regions(heap, out, add_chunk);
}

void poolmem_report_huge_buffers(struct poolmem_heap *heap, struct poolmem_vector *out)
{
	add_regions(heap, out, add_huge);
}
