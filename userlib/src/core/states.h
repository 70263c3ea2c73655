/* SPDX-License-Identifier: MIT */
#ifndef PM_STATES_H
#define PM_STATES_H

/*
 * What this process knows of each buffer, in one byte.
 *
 * The table has a byte for every 16-byte slot, except those that are aligned to 1 KiB, as all
 * large buffers are. Those have a denser part of their own, so most of the table is never
 * touched. In both parts a cache line covers no more than one page of the pool: threads that
 * take their buffers from different pages do not slow each other down.
 */

#include "handle.h"

#pragma GCC visibility push(hidden)

/*
 * The two parts meet this far into a page. Otherwise the first buffers and their states
 * would have the same low address bits, which CPUs mistake for a dependency (4K aliasing).
 * That slows the fast path by a fifth.
 */
#define PM_STATES_SKEW	1024

/* In slots: the alignment that the dense part is for, and how many share a byte there. */
#define PM_DENSE_ALIGNMENT	64
#define PM_DENSITY		8

enum {
	PM_NOT_HELD,		/* free, cached or someone else's */
	/* From 1: exclusive, that is allocated here and never shared. The value is its class. */
	PM_HUGE = POOLMEM_MAX_CLASS + 1,	/* exclusive too, but its stack never has room */
	PM_HELD_ONCE,		/* shared; each higher value is one more reference */
	PM_BORROWED = UINT8_MAX - PM_BORROWING_LANES,	/* plus the number of its lane */
	PM_UNKNOWN = UINT8_MAX,	/* too many to count, or beyond the table: the kernel decides */
};

static inline bool pm_is_exclusive(unsigned int state)
{
	return state != PM_NOT_HELD && state <= PM_HUGE;
}

/* The state of a new buffer of @size. */
static inline unsigned int pm_class_of(const struct poolmem *pool, size_t size)
{
	return pool->class_of[pm_size_cell(size)];
}

static inline bool pm_is_borrowed(unsigned int state)
{
	return state - PM_BORROWED < PM_BORROWING_LANES;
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

/* The offset must be covered. The dense part runs backward from where the other starts. */
static inline uint8_t *pm_state(const struct poolmem *pool, uintptr_t offset)
{
	const uintptr_t slot = pm_slot(offset);
	uintptr_t dense = ~(slot / PM_DENSITY);

	/* Computed either way, so that the choice is no branch: with mixed sizes it is random. */
	__asm__("" : "+r"(dense));
	return &pool->states[(intptr_t)(slot % PM_DENSE_ALIGNMENT ? slot : dense)];
}

int pm_states_init(struct poolmem *pool);
void pm_states_destroy(struct poolmem *pool);

/* Gives every offset below @extent a state, if there is memory for that. */
bool pm_states_cover(struct poolmem *pool, uint64_t extent);

/*
 * These take any offset, and return the state that it had. All but the first two
 * begin by making a borrowed buffer an ordinary reference, which takes the lock.
 */
unsigned int pm_states_get(const struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_end_exclusive(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_share(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_gain(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_lose(struct poolmem *pool, uintptr_t offset);
unsigned int pm_states_forget(struct poolmem *pool, uintptr_t offset);

/* For a buffer that has changed its size. Only an exclusive one has a class in its state. */
void pm_states_set_class(struct poolmem *pool, uintptr_t offset, unsigned int class);

/* Applies one of the above to every buffer that the kernel says the client holds. */
int pm_states_change_all(struct poolmem *pool,
			 unsigned int (*change)(struct poolmem *, uintptr_t));

#pragma GCC visibility pop

#endif
