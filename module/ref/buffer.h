/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_BUFFER_H
#define POOLMEM_REF_BUFFER_H

#include "heap/span.h"

/*
 * One holder's references to one buffer. Changing the count takes the holder's
 * lock, and making or ending the hold takes the arena's too.
 */
struct poolmem_hold {
	struct list_head node;		/* on the holder's list */
	u32 holder : 31;		/* its key; 0 if the hold is unused */
	u32 is_inherited : 1;		/* a fork made it */
	u32 count : 31;
	u32 is_extra : 1;
};

/* A slot's record, under its arena's lock. Most buffers have one hold, so that is built in. */
struct poolmem_buffer {
	struct poolmem_hold first_hold;
	u32 refs;			/* holds, queued messages and @parents; 0 if free */
	u32 parents : 31;		/* links to it */
	u32 is_held_back : 1;		/* one of @refs is for a closed client's I/O */
	struct rb_root extra_holds;	/* by holder */
	struct poolmem_link *links;	/* from it */
	struct poolmem_span *span;
	struct poolmem_account *account;	/* NULL while it is only held back */
};

static inline struct poolmem_buffer *poolmem_buffer_in(const struct poolmem_span *span,
						       unsigned int slot)
{
	return (struct poolmem_buffer *)span->records + slot;
}

static inline unsigned int poolmem_buffer_slot(const struct poolmem_buffer *buffer)
{
	return buffer - poolmem_buffer_in(buffer->span, 0);
}

static inline u64 poolmem_buffer_size(const struct poolmem_buffer *buffer)
{
	return buffer->span->size;
}

static inline u64 poolmem_buffer_offset(const struct poolmem_buffer *buffer)
{
	return buffer->span->offset + poolmem_buffer_slot(buffer) * buffer->span->size;
}

#endif
