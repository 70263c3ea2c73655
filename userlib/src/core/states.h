/* SPDX-License-Identifier: MIT */
#ifndef PM_STATES_H
#define PM_STATES_H

/*
 * What this process knows of each buffer, in one byte.
 *
 * The table has a byte for every 16-byte slot, but ordered by the slots'
 * alignment first and their offset second. Large buffers are well aligned, so
 * their states lie close together, and most of the table is never touched.
 */

#include "handle.h"

#pragma GCC visibility push(hidden)

/*
 * The table starts this far into its first page. Otherwise the first buffers and their states
 * would have the same low address bits, which CPUs mistake for a dependency (4K aliasing).
 * That slows the fast path by a fifth.
 */
#define PM_STATES_SKEW	1000

enum {
	PM_NOT_HELD,		/* free, cached or someone else's */
	/* From 1: exclusive, that is allocated here and never shared. The value is its class. */
	PM_HUGE = POOLMEM_MAX_CLASS + 1,	/* exclusive too, but its stack never has room */
	PM_HELD_ONCE,		/* shared; each higher value is one more reference */
	PM_UNKNOWN = UINT8_MAX,	/* too many to count, or beyond the table: the kernel decides */
};

static inline bool pm_is_exclusive(unsigned int state)
{
	return state != PM_NOT_HELD && state <= PM_HUGE;
}

/* A rotation, not a shift: a misaligned offset then gives a slot beyond any pool's end. */
static inline uintptr_t pm_slot(uintptr_t offset)
{
	return offset >> 4 | offset << (8 * sizeof(offset) - 4);
}

static inline bool pm_is_covered(const struct poolmem *pool, uintptr_t offset)
{
	return pm_slot(offset) < load_acquire(&pool->covered);
}

/* The offset must be covered. The slot's trailing zeros select the part of the table. */
static inline uint8_t *pm_state(const struct poolmem *pool, uintptr_t offset)
{
	const uintptr_t marked = pm_slot(offset) | pool->states_size;

	return &pool->states[PM_STATES_SKEW + (marked >> 1 >> __builtin_ctzl(marked))];
}

int pm_states_init(struct poolmem *pool);
void pm_states_destroy(struct poolmem *pool);

/* Gives every offset below @extent a state, if there is memory for that. */
bool pm_states_cover(struct poolmem *pool, uint64_t extent);

/* These take any offset, and return the state that it had. */
unsigned int pm_states_get(const struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_share(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_gain(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_lose(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_forget(struct poolmem *pool, uintptr_t offset);

/* Applies one of the above to every buffer that the kernel says the client holds. */
int pm_states_change_all(struct poolmem *pool,
			 unsigned int (*change)(struct poolmem *, uintptr_t));

#pragma GCC visibility pop

#endif
