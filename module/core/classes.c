// SPDX-License-Identifier: GPL-2.0-only
/* Size classes, and the geometry that follows from each. */

#include "classes.h"

#define TINY_LIMIT		512
#define FINE_STEPS		8	/* per doubling */
#define SLAB_WASTE_RATIO	32
#define LEAST_SLOTS		14	/* so many records fill 1 KiB */

/* One cache line between stacks keeps their bottoms in different cache sets. */
#define STACK_SKEW		8

static u32 next_size(u32 size, bool classic)
{
	if (classic)
		return size < TINY_LIMIT ? size + POOLMEM_MIN_ALIGNMENT : 2 * size;
	return size + max_t(u32, POOLMEM_MIN_ALIGNMENT, rounddown_pow_of_two(size) / FINE_STEPS);
}

static unsigned int span_pages(u32 size, bool classic)
{
	unsigned int pages = DIV_ROUND_UP(size, POOLMEM_PAGE_SIZE);

	if (classic)
		return pages;

	/* A slab of two slots would be made and destroyed for every other buffer. */
	if (size < POOLMEM_PAGE_SIZE)
		pages = DIV_ROUND_UP(LEAST_SLOTS * size, POOLMEM_PAGE_SIZE);
	while (pages * POOLMEM_PAGE_SIZE % size > pages * POOLMEM_PAGE_SIZE / SLAB_WASTE_RATIO)
		pages++;
	return pages;
}

static unsigned int kind_of(u32 size)
{
	if (size < TINY_LIMIT)
		return POOLMEM_KIND_TINY;
	return size < POOLMEM_PAGE_SIZE ? POOLMEM_KIND_SMALL : POOLMEM_KIND_NORMAL;
}

void poolmem_classes_init(struct poolmem_classes *classes, bool classic)
{
	static const u16 stack_entries[] = { POOLMEM_MAX_STACK, 256, 64 };
	u32 size, entries = 0;

	classes->class[POOLMEM_HUGE_CLASS].slots = 1;
	classes->class[POOLMEM_HUGE_CLASS].kind = POOLMEM_KIND_HUGE;

	for (size = POOLMEM_MIN_ALIGNMENT; size <= POOLMEM_CHUNK_SIZE;
	     size = next_size(size, classic)) {
		struct poolmem_class *class = &classes->class[++classes->last];

		class->size = size;
		class->pages = span_pages(size, classic);
		class->slots = class->pages * POOLMEM_PAGE_SIZE / size;
		class->kind = kind_of(size);
		class->stack_entries = stack_entries[class->kind];
		class->stack_bottom = entries;
		entries += class->stack_entries + STACK_SKEW;
	}
	classes->cache_length = PAGE_ALIGN(sizeof(struct poolmem_cache_area) +
					   entries * sizeof(u64));
}

unsigned int poolmem_classes_find(const struct poolmem_classes *classes, u64 bytes)
{
	unsigned int low = 1, high = classes->last;

	if (bytes > POOLMEM_CHUNK_SIZE)
		return POOLMEM_HUGE_CLASS;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (classes->class[middle].size < bytes)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * A multiple of a power of two rounds to a class that is one too, so slots need
 * no more than that. Huge buffers start at a region and are not rounded.
 */
struct poolmem_shape poolmem_classes_shape(const struct poolmem_classes *classes, u64 bytes,
					   u32 alignment)
{
	struct poolmem_shape shape = { .size = bytes };

	if (bytes > POOLMEM_CHUNK_SIZE)
		return shape;

	alignment = max_t(u32, alignment, POOLMEM_MIN_ALIGNMENT);
	shape.class = poolmem_classes_find(classes, ALIGN((u32)bytes, alignment));
	shape.size = classes->class[shape.class].size;
	shape.align_pages = DIV_ROUND_UP(alignment, POOLMEM_PAGE_SIZE);
	return shape;
}
