/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HOLES_H
#define POOLMEM_HOLES_H

#include "buddy.h"

/* A hole's fit is its length in pages, rounded down as the classes go: eight to a doubling. */
#define POOLMEM_FITS	(16 + 8 * (POOLMEM_BUDDY_DEPTH - 4) + 1)

/* One chunk's holes, counted by fit. */
struct poolmem_holes {
	struct hlist_node nodes[POOLMEM_FITS];
	u16 counts[POOLMEM_FITS];
};

/* For each fit, the chunks of one arena that have such a hole. */
struct poolmem_hole_index {
	struct hlist_head chunks[POOLMEM_FITS];
	DECLARE_BITMAP(filled, POOLMEM_FITS);
};

/* Counts the one hole of an empty chunk in (@change 1) or out (-1). */
void poolmem_holes_note_chunk(struct poolmem_arena *arena, struct poolmem_chunk *chunk, int change);

/* Call it when a run has become free (@change 1), or is about to be taken (-1). */
void poolmem_holes_note_run(struct poolmem_arena *arena, struct poolmem_chunk *chunk,
			    unsigned int first, unsigned int pages, int change);

/* Returns the chunk with the shortest hole that will do, and the place in *@first, or NULL. */
struct poolmem_chunk *poolmem_holes_find(struct poolmem_arena *arena, unsigned int pages,
					 unsigned int align_pages, int *first);

unsigned int poolmem_holes_fit(unsigned int pages);

#endif
