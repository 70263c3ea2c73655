/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SPAN_H
#define POOLMEM_SPAN_H

#include "buffer.h"
#include "classes.h"

struct poolmem_span {
	struct list_head node;		/* a slab with free slots is on its class's list */
	struct poolmem_arena *arena;
	struct poolmem_chunk *chunk;	/* NULL if huge */
	u64 offset;
	u64 size;			/* of each slot */
	u64 walk;			/* the last over links that tested it; under links_lock */
	u16 class;
	u16 slots;
	u16 used;
	s16 last_freed;			/* reused once; else negative */
	DECLARE_BITMAP(taken, POOLMEM_MAX_SLOTS);
	struct poolmem_buffer buffers[];
};

static inline u64 poolmem_buffer_size(const struct poolmem_buffer *buffer)
{
	return buffer->span->size;
}

static inline u64 poolmem_buffer_offset(const struct poolmem_buffer *buffer)
{
	const struct poolmem_span *span = buffer->span;

	return span->offset + (buffer - span->buffers) * span->size;
}

/* Returns a buffer with no references, or ERR_PTR(-ERANGE) if the pool's range is full. */
struct poolmem_buffer *poolmem_span_take(struct poolmem_arena *arena,
					 const struct poolmem_shape *shape, u32 taker);
void poolmem_span_give(struct poolmem_buffer *buffer);
void poolmem_span_release_empty(struct poolmem_arena *arena);

/* In a locked region: the span that begins at @offset, or the slab that covers it. */
struct poolmem_span *poolmem_span_at(const struct poolmem_region *region, u64 offset);
struct poolmem_buffer *poolmem_span_find_buffer(const struct poolmem_region *region, u64 offset);

#endif
