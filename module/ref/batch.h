/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_BATCH_H
#define POOLMEM_REF_BATCH_H

#include "ref/buffer.h"
#include "ref/refs.h"

/*
 * A series of operations on buffers mostly stays in one arena and one account.
 * A batch keeps that arena locked from one buffer to the next, and uncharges the
 * freed bytes in one piece. Start one with only @refs set.
 */
struct poolmem_batch {
	struct poolmem_refs *refs;
	struct poolmem_arena *arena;		/* locked */
	struct poolmem_account *account;	/* still charged for @pending_bytes */
	u64 pending_bytes;
	bool must_wake;				/* done once, since it walks all waiters */
	bool has_unshared;			/* a put was not the last */
	struct poolmem_link *dead_links;	/* of freed parents */
	u64 freed_buffers;
	u64 freed_bytes;
	unsigned int steps;
};

static inline void poolmem_batch_lock(struct poolmem_batch *batch, struct poolmem_arena *arena)
{
	poolmem_arena_relock(&batch->arena, arena);
}

static inline void poolmem_batch_unlock(struct poolmem_batch *batch)
{
	poolmem_batch_lock(batch, NULL);
}

/* Call it once for each buffer of a loop. Now and then it unlocks and reschedules. */
static inline void poolmem_batch_step(struct poolmem_batch *batch)
{
	if (unlikely(++batch->steps % 512 == 0)) {
		poolmem_batch_unlock(batch);
		cond_resched();
	}
}

/* Finishes the frees and unlocks. The batch may be used again. */
void poolmem_batch_end(struct poolmem_batch *batch);

/* Returns the live buffer that starts at @offset, with its arena locked, or NULL. */
struct poolmem_buffer *poolmem_buffer_find(struct poolmem_batch *batch, u64 offset);

/* The same for the buffer that contains @offset. */
struct poolmem_buffer *poolmem_buffer_locate(struct poolmem_batch *batch, u64 offset);

static inline void poolmem_buffer_get(struct poolmem_batch *batch, struct poolmem_buffer *buffer,
				      unsigned int count)
{
	poolmem_batch_lock(batch, buffer->span->arena);
	buffer->refs += count;
}

void poolmem_buffer_put(struct poolmem_batch *batch, struct poolmem_buffer *buffer);

/*
 * Adds a reference that keeps only the buffer's place. With the last of the others, the
 * buffer is uncharged and lets go of its children. The caller has no arena locked.
 */
void poolmem_buffer_hold_back(struct poolmem_buffer *buffer);
void poolmem_buffer_end_hold_back(struct poolmem_batch *batch, struct poolmem_buffer *buffer);

#endif
