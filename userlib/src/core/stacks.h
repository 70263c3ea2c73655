/* SPDX-License-Identifier: MIT */
#ifndef PM_STACKS_H
#define PM_STACKS_H

/* The thread's side of the handshake that <linux/poolmem.h> describes. */

#include "cache.h"
#include "states.h"

static inline void pm_stacks_enter(struct poolmem_cache_area *area)
{
	store_relaxed(&area->busy, 1);
	compiler_barrier();
}

/* Returns whether the kernel wants a CACHE_SYNC. After a miss, the next ioctl serves as one. */
static inline bool pm_stacks_leave(struct poolmem_cache_area *area)
{
	store_release(&area->busy, 0);
	compiler_barrier();
	return load_relaxed(&area->stop);
}

/* Pop and push may only be called between pm_stacks_enter() and pm_stacks_leave(). */

static inline bool pm_stacks_pop(const struct poolmem *pool, struct poolmem_cache_area *area,
				 size_t class, uintptr_t *offset)
{
	struct poolmem_stack *stack = &area->stacks[class];
	const uint32_t bottom = load_acquire(&stack->bottom);
	const uint32_t top = load_relaxed(&stack->top);

	if (unlikely(top <= bottom))
		return false;

	/* With the state stored last, the compiler need not spill a register on the fast path. */
	*offset = area->entries[top - 1];
	store_relaxed(&stack->top, top - 1);
	store_relaxed(&stack->used, 1);
	store_relaxed(pm_state(pool, *offset), class);
	return true;
}

/*
 * @offset must be covered. The buffer's state selects the stack. A state that is not a class
 * selects one that never has room, so one test rejects both a full stack and a shared buffer.
 */
static inline bool pm_stacks_push(const struct poolmem *pool, struct poolmem_cache_area *area,
				  uintptr_t offset)
{
	uint8_t *state = pm_state(pool, offset);
	struct poolmem_stack *stack = &area->stacks[load_relaxed(state)];
	const uint32_t limit = load_acquire(&stack->limit);
	const uint32_t top = load_relaxed(&stack->top);

	if (unlikely(top >= limit))
		return false;

	store_relaxed(state, PM_NOT_HELD);
	store_relaxed(&area->entries[top], offset);
	store_relaxed(&stack->top, top + 1);
	return true;
}

#endif
