/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_FREE_INDEX_H
#define POOLMEM_HEAP_FREE_INDEX_H

#include "heap/buddy.h"

struct poolmem_arena;
struct poolmem_chunk;

/* Free runs are sorted into fits by their length in pages, eight fits to each doubling. */
#define POOLMEM_FITS	(16 + 8 * (POOLMEM_BUDDY_DEPTH - 4) + 1)

/* One chunk's free runs, counted by fit. */
struct poolmem_free_runs {
	struct hlist_node nodes[POOLMEM_FITS];
	u16 counts[POOLMEM_FITS];
};

/* For each fit, the chunks of one arena that have such a run. */
struct poolmem_free_index {
	struct hlist_head chunks[POOLMEM_FITS];
	DECLARE_BITMAP(filled, POOLMEM_FITS);
};

/* Counts the one free run of an empty chunk in (@change 1) or out (-1). */
void poolmem_free_index_note_chunk(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
				   int change);

/* Call it when a run has become free (@change 1), or is about to be taken (-1). */
void poolmem_free_index_note_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
				 unsigned int first, unsigned int pages, int change);

/* Returns the chunk with the shortest free run that will do, and the place in *@first, or NULL. */
struct poolmem_chunk *poolmem_free_index_find(struct poolmem_arena *arena, unsigned int pages,
					      unsigned int align_pages, int *first);

/* Is more than one of its chunks empty? */
bool poolmem_free_index_has_spares(const struct poolmem_free_index *index);

unsigned int poolmem_free_index_fit(unsigned int pages);

#endif
