/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_CLASSES_H
#define POOLMEM_HEAP_CLASSES_H

#include "types.h"

#define POOLMEM_HUGE_CLASS	0
#define POOLMEM_MAX_SLOTS	(POOLMEM_PAGE_SIZE / POOLMEM_MIN_ALIGNMENT)

struct poolmem_class {
	u32 size;
	u16 pages;		/* of a span */
	u16 slots;		/* of a span */
	u16 kind;		/* POOLMEM_KIND_* */
};

struct poolmem_classes {
	unsigned int last;
	struct poolmem_class class[POOLMEM_MAX_CLASS + 1];
};

/* A request, rounded up to its size class. */
struct poolmem_shape {
	u64 size;
	unsigned int class;
	unsigned int pages;	/* of its span */
	unsigned int align_pages;
	bool must_not_grow;	/* fail with -EAGAIN rather than take more of the range */
};

void poolmem_classes_init(struct poolmem_classes *classes, bool classic, bool packed);
unsigned int poolmem_classes_find(const struct poolmem_classes *classes, u64 bytes);
struct poolmem_shape poolmem_classes_shape(const struct poolmem_classes *classes, u64 bytes,
					   u32 alignment);

#endif
