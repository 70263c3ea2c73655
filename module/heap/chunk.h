/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_CHUNK_H
#define POOLMEM_HEAP_CHUNK_H

#include "heap/classes.h"
#include "heap/free_index.h"

struct poolmem_chunk {
	struct list_head node;
	unsigned int list;		/* POOLMEM_LIST_* */
	struct poolmem_region *region;
	u64 ordinal;
	struct poolmem_span **spans;	/* by page: all of a slab's, the first of a run's */
	struct poolmem_free_runs free_runs;
	struct poolmem_buddy buddy;
};

struct poolmem_chunk_list {
	struct list_head chunks;
	unsigned int count;
};

unsigned int poolmem_chunk_usage(const struct poolmem_chunk *chunk);

/* Returns the chunk in which it took the pages from *@first on, or an ERR_PTR(). */
struct poolmem_chunk *poolmem_chunk_take(struct poolmem_arena *arena, unsigned int pages,
					 const struct poolmem_shape *shape, unsigned int *first);
void poolmem_chunk_give(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			unsigned int first, unsigned int pages);
void poolmem_chunk_release_empty(struct poolmem_arena *arena);

#endif
