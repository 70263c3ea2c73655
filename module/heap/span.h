/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_SPAN_H
#define POOLMEM_HEAP_SPAN_H

#include "heap/request.h"

struct poolmem_region;

/* Under its arena's lock. */
struct poolmem_span {
	struct list_head node;		/* a slab with free slots is on its class's list */
	struct poolmem_arena *arena;
	struct poolmem_chunk *chunk;	/* of its first page; NULL if it has whole regions */
	u64 offset;
	u64 size;			/* of each slot */
	u64 mark;			/* for the heap's user */
	u16 class;
	u16 slots;
	u16 used;
	s16 last_freed;			/* the slot to use next, as in Netty; else negative */
	u32 pages;
	u16 borrower;			/* an arena's index; see slab.c */
	bool is_lent;
	DECLARE_BITMAP(taken, POOLMEM_MAX_SLOTS);
	u64 records[];			/* the user's, one for each slot; zeroed at first */
};

/* Returns a span, and in *@slot the slot that it took; ERR_PTR(-ERANGE) if there is no room. */
struct poolmem_span *poolmem_span_take(struct poolmem_arena *arena,
				       const struct poolmem_request *request, unsigned int *slot);
void poolmem_span_give(struct poolmem_span *span, unsigned int slot);
void poolmem_span_release_empty(struct poolmem_arena *arena);

/*
 * Gives a span the size of @shape, which has one slot. Returns -ERANGE if the span is a
 * slab, or if what follows it is not free.
 */
int __must_check poolmem_span_resize(struct poolmem_span *span, const struct poolmem_shape *shape,
				     u32 tag);

/* In a locked region: the span that begins at @offset, or the slab that covers it. */
struct poolmem_span *poolmem_span_at(const struct poolmem_region *region, u64 offset);

/* In a locked region: the last span that begins at or before @offset and could reach it. */
struct poolmem_span *poolmem_span_before(const struct poolmem_region *region, u64 offset);

/* The taken slot that starts at @offset, or -ENOENT. */
static inline int poolmem_span_find_slot(const struct poolmem_span *span, u64 offset)
{
	const u32 within = offset - span->offset;
	const u32 slot = span->slots > 1 ? within / (u32)span->size : 0;

	if (slot >= span->slots || slot * span->size != within || !test_bit(slot, span->taken))
		return -ENOENT;
	return slot;
}

#endif
