/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_BUFFER_H
#define POOLMEM_BUFFER_H

#include "types.h"

/*
 * One client's references to one buffer. Changing it takes the client's lock,
 * and making or ending it the arena's too.
 */
struct poolmem_hold {
	struct list_head node;		/* on the client's list */
	u32 client;			/* its id; 0 if the hold is unused */
	u32 count : 31;
	u32 is_extra : 1;
};

/* Under its arena's lock. Most buffers have one holder, so that hold is built in. */
struct poolmem_buffer {
	struct poolmem_hold first_hold;
	u32 refs;			/* holds, queued messages and @parents; 0 if free */
	u32 parents;			/* links to it */
	struct rb_root extra_holds;	/* by client */
	struct poolmem_link *links;	/* from it */
	struct poolmem_span *span;
	struct poolmem_account *account;
};

/*
 * A batch mostly stays in one arena and one account. A pass keeps that arena
 * locked from one buffer to the next, and gives the bytes back in one piece.
 */
struct poolmem_pass {
	struct poolmem_pool *pool;
	struct poolmem_arena *arena;		/* locked */
	struct poolmem_account *account;	/* owed @credit */
	u64 credit;
	bool must_announce;			/* once, since that walks all waiters */
	struct poolmem_link *dead_links;	/* of freed parents */
	u64 freed_buffers;
	u64 freed_bytes;
	unsigned int steps;
};

void poolmem_pass_switch(struct poolmem_pass *pass, struct poolmem_arena *arena);

static inline void poolmem_pass_enter(struct poolmem_pass *pass, struct poolmem_arena *arena)
{
	if (pass->arena != arena)
		poolmem_pass_switch(pass, arena);
}

static inline void poolmem_pass_leave(struct poolmem_pass *pass)
{
	poolmem_pass_enter(pass, NULL);
}

/* Call it once for each buffer of a loop; now and then it lets others in. */
static inline void poolmem_pass_step(struct poolmem_pass *pass)
{
	if (unlikely(++pass->steps % 512 == 0)) {
		poolmem_pass_leave(pass);
		cond_resched();
	}
}

/* Finishes the frees and unlocks. The pass may be used again. */
void poolmem_pass_end(struct poolmem_pass *pass);

/* Returns the live buffer that starts at @offset, with its arena locked, or NULL. */
struct poolmem_buffer *poolmem_buffer_find(struct poolmem_pass *pass, u64 offset);
void poolmem_buffer_put(struct poolmem_pass *pass, struct poolmem_buffer *buffer);

#endif
