/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CHUNK_H
#define POOLMEM_CHUNK_H

#include "buddy.h"
#include "classes.h"

/* Free runs of up to 15 pages, then eight lengths for each doubling, as the classes go. */
#define POOLMEM_FITS	(16 + 8 * (POOLMEM_BUDDY_DEPTH - 4) + 1)

struct poolmem_chunk {
	struct list_head by_usage;
	struct hlist_node by_fit;
	unsigned int list;		/* POOLMEM_LIST_* */
	unsigned int fit;
	struct poolmem_region *region;
	u64 ordinal;
	struct poolmem_span **spans;	/* by page: all of a slab's, the first of a run's */
	struct poolmem_buddy buddy;
};

/* An arena's chunks, each filed twice: by its usage, and by its longest free run. */
struct poolmem_chunks {
	struct list_head lists[POOLMEM_LISTS];
	unsigned int counts[POOLMEM_LISTS];
	struct hlist_head fits[POOLMEM_FITS];
	DECLARE_BITMAP(filled_fits, POOLMEM_FITS);
};

void poolmem_chunks_init(struct poolmem_chunks *chunks);
unsigned int poolmem_chunk_usage(const struct poolmem_chunk *chunk);

/* Returns the chunk in which it took the pages from *@first on, or an ERR_PTR(). */
struct poolmem_chunk *poolmem_chunk_take(struct poolmem_arena *arena, unsigned int pages,
					 const struct poolmem_shape *shape, unsigned int *first);
void poolmem_chunk_give(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			unsigned int first, unsigned int pages);
void poolmem_chunk_release_empty(struct poolmem_arena *arena);

#endif
