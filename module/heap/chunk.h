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
	unsigned int carried_pages;	/* at its start, of a run from the chunk before */
	struct poolmem_span **spans;	/* by page: all of a slab's, the first of a run's */
	struct poolmem_free_runs free_runs;
	struct poolmem_buddy buddy;
};

struct poolmem_chunk_list {
	struct list_head chunks;
	unsigned int count;
};

unsigned int poolmem_chunk_usage(const struct poolmem_chunk *chunk);

/* The rest need the arena's lock. */

/* In region @index, or POOLMEM_ANY_REGION. Returns it, or an ERR_PTR() as poolmem_space_claim(). */
struct poolmem_chunk *poolmem_chunk_create(struct poolmem_arena *arena, unsigned int index);

/* Makes an empty chunk of a region that was part of a huge span. */
int __must_check poolmem_chunk_convert(struct poolmem_region *region);

/* Returns a chunk that has room from page *@first on, or NULL. */
struct poolmem_chunk *poolmem_chunk_find(struct poolmem_arena *arena, unsigned int pages,
					 unsigned int align_pages, int *first);

/* Takes a run (@pages is 0), gives it back (@new_pages is 0), or moves its end. */
void poolmem_chunk_set_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			   unsigned int first, unsigned int pages, unsigned int new_pages);
void poolmem_chunk_release_empty(struct poolmem_arena *arena);

#endif
