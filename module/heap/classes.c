// SPDX-License-Identifier: GPL-2.0-only
/* Size classes, and the geometry that follows from each. */

#include "heap/classes.h"

#define TINY_LIMIT		512
#define FINE_STEPS		8	/* per doubling */
#define SLAB_WASTE_RATIO	32
#define LEAST_SLOTS		14	/* so many records fill 1 KiB */

static u32 next_size(u32 size, bool classic)
{
	if (classic)
		return size < TINY_LIMIT ? size + POOLMEM_MIN_ALIGNMENT : 2 * size;
	return size + max_t(u32, POOLMEM_MIN_ALIGNMENT, rounddown_pow_of_two(size) / FINE_STEPS);
}

static unsigned int span_pages(u32 size, bool classic, bool packed)
{
	unsigned int pages = DIV_ROUND_UP(size, POOLMEM_PAGE_SIZE);

	if (classic)
		return pages;

	/* A slab of two slots would be made and destroyed for every other buffer. */
	if (size < POOLMEM_PAGE_SIZE)
		pages = DIV_ROUND_UP(LEAST_SLOTS * size, POOLMEM_PAGE_SIZE);
	while (pages * POOLMEM_PAGE_SIZE % size >
	       (packed ? 0 : pages * POOLMEM_PAGE_SIZE / SLAB_WASTE_RATIO))
		pages++;
	return pages;
}

static unsigned int kind_of(u32 size)
{
	if (size < TINY_LIMIT)
		return POOLMEM_KIND_TINY;
	return size < POOLMEM_PAGE_SIZE ? POOLMEM_KIND_SMALL : POOLMEM_KIND_NORMAL;
}

void poolmem_classes_init(struct poolmem_classes *classes, bool classic, bool packed)
{
	u32 size;

	classes->class[POOLMEM_HUGE_CLASS].slots = 1;
	classes->class[POOLMEM_HUGE_CLASS].kind = POOLMEM_KIND_HUGE;

	for (size = POOLMEM_MIN_ALIGNMENT; size <= POOLMEM_CHUNK_SIZE;
	     size = next_size(size, classic)) {
		struct poolmem_class *class = &classes->class[++classes->last];

		class->size = size;
		class->pages = span_pages(size, classic, packed);
		class->slots = class->pages * POOLMEM_PAGE_SIZE / size;
		class->kind = kind_of(size);
	}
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
 * A size that is a multiple of the alignment has a class that is one too, so every
 * slot of an aligned span is aligned. Huge buffers are not rounded.
 */
struct poolmem_shape poolmem_classes_shape(const struct poolmem_classes *classes, u64 bytes,
					   u32 alignment)
{
	struct poolmem_shape shape = { .size = bytes };

	alignment = max_t(u32, alignment, POOLMEM_MIN_ALIGNMENT);
	shape.align_pages = DIV_ROUND_UP(alignment, POOLMEM_PAGE_SIZE);
	if (bytes > POOLMEM_CHUNK_SIZE) {
		shape.pages = DIV_ROUND_UP_ULL(bytes, POOLMEM_PAGE_SIZE);
		return shape;
	}

	shape.class = poolmem_classes_find(classes, ALIGN((u32)bytes, alignment));
	shape.size = classes->class[shape.class].size;
	shape.pages = classes->class[shape.class].pages;
	return shape;
}
