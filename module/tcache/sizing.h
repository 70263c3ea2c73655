/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_SIZING_H
#define POOLMEM_TCACHE_SIZING_H

#include "tcache/tcache.h"

/* All of these need the client's lock. */

/* The thread has found a stack empty or full, and has called in. */
void poolmem_sizing_note_miss(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			      unsigned int class);

/* Marks the stacks that were not used since the last call. Returns their capacity in bytes. */
u64 poolmem_sizing_mark_stale(struct poolmem_tcache *cache);

/* Brings the allowance up to date. Returns whether the stacks are above it. */
bool poolmem_sizing_review(struct poolmem_batch *batch, struct poolmem_tcache *cache);

/* Empties the stale stacks, and shrinks the rest to the allowance. */
void poolmem_sizing_drain_surplus(struct poolmem_batch *batch, struct poolmem_tcache *cache);

#endif
