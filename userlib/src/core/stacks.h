/* SPDX-License-Identifier: MIT */
#ifndef PM_STACKS_H
#define PM_STACKS_H

/* The thread's side of the handshake that <linux/poolmem.h> describes. */

#include "cache.h"
#include "states.h"

/* Keeps the compiler from working @value out again in another form. */
static inline size_t pm_opaque(size_t value)
{
	__asm__("" : "+r"(value));
	return value;
}

/* @action tells a recall which entry to leave, should the thread stop before it is done. */
static inline void pm_stacks_enter(struct poolmem_cache_area *area, uint32_t action)
{
	store_relaxed(&area->busy, action);
	compiler_barrier();
}

static inline void pm_stacks_leave(struct poolmem_cache_area *area)
{
	store_release(&area->busy, 0);
	compiler_barrier();
}

/* Ask after each pop or push that worked. After a miss, the next ioctl serves as the sync. */
static inline bool pm_stacks_want_sync(const struct poolmem_cache_area *area)
{
	return load_relaxed(&area->stop);
}

/* From the value for busy, which is twice the class: x86 can scale an index by 8, but not by 16. */
static inline struct poolmem_stack *pm_stack(struct poolmem_cache_area *area, size_t doubled)
{
	return (struct poolmem_stack *)((uint64_t *)area->stacks + doubled);
}

/* Both store the top last: a recall that sees it moved takes the state to be set. */

static inline bool pm_stacks_pop(const struct poolmem *pool, struct poolmem_cache_area *area,
				 size_t class, uintptr_t *offset)
{
	const size_t action = pm_opaque(POOLMEM_BUSY_POP(class));
	struct poolmem_stack *stack = pm_stack(area, action - 1);
	size_t bottom, top;

	pm_stacks_enter(area, action);
	bottom = load_acquire(&stack->bottom);
	top = load_relaxed(&stack->top);
	if (unlikely(top <= bottom)) {
		pm_stacks_leave(area);
		return false;
	}

	*offset = area->entries[--top];
	store_relaxed(&stack->used, 1);
	store_relaxed(pm_state(pool, *offset), class);
	store_release(&stack->top, top);
	pm_stacks_leave(area);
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
	const size_t action = pm_opaque(POOLMEM_BUSY_PUSH((size_t)load_relaxed(state)));
	struct poolmem_stack *stack = pm_stack(area, action);
	size_t limit, top;

	pm_stacks_enter(area, action);
	limit = load_acquire(&stack->limit);
	top = load_relaxed(&stack->top);
	if (unlikely(top >= limit)) {
		pm_stacks_leave(area);
		return false;
	}

	store_relaxed(state, PM_NOT_HELD);
	store_relaxed(&area->entries[top], offset);
	store_release(&stack->top, top + 1);
	pm_stacks_leave(area);
	return true;
}

#endif
