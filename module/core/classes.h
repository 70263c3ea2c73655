/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CLASSES_H
#define POOLMEM_CLASSES_H

#include "types.h"

#define POOLMEM_HUGE_CLASS	0
#define POOLMEM_MAX_SLOTS	(POOLMEM_PAGE_SIZE / POOLMEM_MIN_ALIGNMENT)
#define POOLMEM_MAX_STACK	512

struct poolmem_class {
	u32 size;
	u16 pages;		/* of a span */
	u16 slots;		/* of a span */
	u16 kind;		/* POOLMEM_KIND_* */
	u16 stack_entries;	/* the most that a cache may keep */
	u32 stack_bottom;	/* where it keeps them */
};

struct poolmem_classes {
	unsigned int last;
	unsigned int cache_length;
	struct poolmem_class class[POOLMEM_MAX_CLASS + 1];
};

/* A request, rounded. */
struct poolmem_shape {
	u64 size;
	unsigned int class;
	unsigned int align_pages;
	bool must_not_grow;	/* fail with -EAGAIN rather than take more of the range */
};

void poolmem_classes_init(struct poolmem_classes *classes, bool classic);
unsigned int poolmem_classes_find(const struct poolmem_classes *classes, u64 bytes);
struct poolmem_shape poolmem_classes_shape(const struct poolmem_classes *classes, u64 bytes,
					   u32 alignment);

#endif
