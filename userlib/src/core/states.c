// SPDX-License-Identifier: MIT
/* The table of buffer states: its memory, and the changes that sharing makes. */

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "borrow.h"
#include "states.h"

#define FIRST_COVER	(4 * POOLMEM_CHUNK_SIZE / POOLMEM_MIN_ALIGNMENT)

/* The whole pages that hold the dense states of the first @slots. */
static size_t dense_size(uintptr_t slots)
{
	return roundup(slots / PM_DENSITY, (size_t)getpagesize());
}

static size_t table_size(uintptr_t slots)
{
	return dense_size(slots) + PM_STATES_SKEW + slots;
}

static void *table_start(const struct poolmem *pool, uintptr_t slots)
{
	return pool->states - PM_STATES_SKEW - dense_size(slots);
}

/* Inaccessible until it is needed, so that neither mlockall() nor strict overcommit pays for it. */
int pm_states_init(struct poolmem *pool)
{
	const uintptr_t slots = pm_slot(pool->length);
	uint8_t *table = mmap(NULL, table_size(slots), PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (table == MAP_FAILED)
		return -1;

	madvise(table, table_size(slots), MADV_NOHUGEPAGE);
	madvise(table, table_size(slots), MADV_DONTDUMP);
	pool->states = table + dense_size(slots) + PM_STATES_SKEW;
	return 0;
}

void pm_states_destroy(struct poolmem *pool)
{
	const uintptr_t slots = pm_slot(pool->length);

	if (pool->states)
		munmap(table_start(pool, slots), table_size(slots));
}

/*
 * After one failure the table never grows again: buffers that arrived in the meantime got no
 * state, and would look not held once they were covered.
 */
bool pm_states_cover(struct poolmem *pool, uint64_t extent)
{
	const uintptr_t needed = howmany(extent, POOLMEM_MIN_ALIGNMENT);
	uintptr_t slots;

	if (likely(needed <= load_acquire(&pool->covered)))
		return true;

	pm_lock_enter();
	if (needed > pool->covered && !pool->cannot_cover) {
		slots = MIN(MAX(needed + needed / 2, FIRST_COVER), pm_slot(pool->length));
		if (!mprotect(table_start(pool, slots), table_size(slots), PROT_READ | PROT_WRITE))
			store_release(&pool->covered, slots);
		else
			pool->cannot_cover = true;
	}
	slots = pool->covered;
	pm_lock_leave();
	return needed <= slots;
}

unsigned int pm_states_get(const struct poolmem *pool, uintptr_t offset)
{
	if (pm_is_covered(pool, offset))
		return load_relaxed(pm_state(pool, offset));
	return offset < pool->length ? PM_UNKNOWN : PM_NOT_HELD;
}

/* Threads may hold references to the same buffer, so these changes are atomic. */
static inline unsigned int update(struct poolmem *pool, uintptr_t offset,
				  uint8_t (*next)(uint8_t))
{
	uint8_t state = pm_states_get(pool, offset);

	if (!pm_is_covered(pool, offset))
		return state;

	while (next(state) != state &&
	       !__atomic_compare_exchange_n(pm_state(pool, offset), &state, next(state), true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	return state;
}

static inline unsigned int settle_and_update(struct poolmem *pool, uintptr_t offset,
					     uint8_t (*next)(uint8_t))
{
	if (unlikely(pm_is_borrowed(pm_states_get(pool, offset))) &&
	    pm_is_borrowed(pm_borrow_settle(pool, offset)))
		return PM_NOT_HELD;
	return update(pool, offset, next);
}

static uint8_t shared(uint8_t state)
{
	return pm_is_exclusive(state) ? PM_HELD_ONCE : state;
}

static uint8_t one_more(uint8_t state)
{
	if (state == PM_NOT_HELD)
		return PM_HELD_ONCE;
	return state >= PM_BORROWED - 1 ? PM_UNKNOWN : shared(state) + 1;
}

static uint8_t one_less(uint8_t state)
{
	if (state <= PM_HELD_ONCE)
		return PM_NOT_HELD;
	return state == PM_UNKNOWN ? state : state - 1;
}

static uint8_t none(uint8_t state __attribute__((unused)))
{
	return PM_NOT_HELD;
}

unsigned int pm_states_end_exclusive(struct poolmem *pool, uintptr_t offset)
{
	return update(pool, offset, shared);
}

unsigned int pm_states_share(struct poolmem *pool, uintptr_t offset)
{
	return settle_and_update(pool, offset, shared);
}

unsigned int pm_states_gain(struct poolmem *pool, uintptr_t offset)
{
	pm_states_cover(pool, (uint64_t)offset + 1);
	return settle_and_update(pool, offset, one_more);
}

unsigned int pm_states_lose(struct poolmem *pool, uintptr_t offset)
{
	return settle_and_update(pool, offset, one_less);
}

unsigned int pm_states_forget(struct poolmem *pool, uintptr_t offset)
{
	return settle_and_update(pool, offset, none);
}

void pm_states_set_class(struct poolmem *pool, uintptr_t offset, unsigned int class)
{
	uint8_t state = pm_states_get(pool, offset);

	/* If this fails, a fork has shared the buffer meanwhile. */
	if (pm_is_exclusive(state))
		__atomic_compare_exchange_n(pm_state(pool, offset), &state, class, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

int pm_states_change_all(struct poolmem *pool,
			 unsigned int (*change)(struct poolmem *, uintptr_t))
{
	struct poolmem_ioc_held held = { .count = PM_STRIDE };
	uint64_t *offsets = NULL;
	int ret;

	do {
		pm_free(offsets);
		held.capacity = held.count + held.count / 8;
		offsets = pm_calloc(held.capacity, sizeof(*offsets));
		held.offsets = (uintptr_t)offsets;
		ret = offsets ? pm_ioctl(pool->fd, HELD, &held) : -1;
	} while (!ret && held.count > held.capacity);

	while (!ret && held.count)
		change(pool, offsets[--held.count]);
	pm_free(offsets);
	return ret;
}
