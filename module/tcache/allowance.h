/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_ALLOWANCE_H
#define POOLMEM_TCACHE_ALLOWANCE_H

#include "types.h"

struct poolmem_allowance {
	u64 ceiling;		/* of the account */
	u64 taken;		/* bytes that the thread has got from the kernel and not given back */
	u64 peak;		/* the most that it has recently had in use */
	u64 earned;		/* by recent misses */
	u64 forfeited;		/* for caching what the heap recently needed */
	u64 largest;		/* of the sizes that it has recently missed */
	unsigned long aged_at;
	bool has_missed;	/* since then */
};

void poolmem_allowance_init(struct poolmem_allowance *allowance, u64 ceiling);

/* The most that the thread may keep, on its stacks and in the depot together. */
u64 poolmem_allowance_limit(const struct poolmem_allowance *allowance);

/* The part of that which its stacks may have. */
u64 poolmem_allowance_bytes(const struct poolmem_allowance *allowance);

void poolmem_allowance_note_miss(struct poolmem_allowance *allowance, u64 size);

/* The heap would have grown, had the thread not given up @bytes. */
void poolmem_allowance_note_flush(struct poolmem_allowance *allowance, u64 bytes);

/* @cached bytes are on the thread's stacks, and its client holds @held outside the depot. */
void poolmem_allowance_review(struct poolmem_allowance *allowance, u64 cached, u64 held);

static inline void poolmem_allowance_note_return(struct poolmem_allowance *allowance, u64 bytes)
{
	/* It may be returning what another thread took. */
	allowance->taken -= min(allowance->taken, bytes);
}

#endif
