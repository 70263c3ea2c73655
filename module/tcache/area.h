/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_AREA_H
#define POOLMEM_TCACHE_AREA_H

#include "heap/classes.h"

#define POOLMEM_BLOCK_SIZES	4

struct poolmem_tcache;

/* The part of a cache's area that holds one stack. */
struct poolmem_block {
	u64 *entries;
	u32 bottom;		/* the same place, as an index in the area's entries */
	u32 length;
};

/* How much of an area is in use, as offsets in it. */
struct poolmem_area_use {
	u32 end;
	u32 next_block[POOLMEM_BLOCK_SIZES];
};

unsigned int poolmem_area_length(const struct poolmem_classes *classes);

/* The most entries that a stack of @class can have. */
unsigned int poolmem_area_max_entries(const struct poolmem_class *class);

int __must_check poolmem_area_create(struct poolmem_tcache *cache);
void poolmem_area_destroy(struct poolmem_tcache *cache);

/* Replaces @block with a new one of the next size for @class. Needs the client's lock. */
int __must_check poolmem_area_next_block(struct poolmem_tcache *cache,
					 const struct poolmem_class *class,
					 struct poolmem_block *block);

#endif
