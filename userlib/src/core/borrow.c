// SPDX-License-Identifier: MIT
/* The receiving side of a lane: borrowing buffers, and returning them. */

#include "borrow.h"
#include "states.h"

enum { TAKEN, NOTHING, BROKEN };

static const struct poolmem_lane_message *next_entry(const struct pm_lane *lane)
{
	return &lane->sent->ring[(lane->position + 1) % POOLMEM_LANE_ENTRIES];
}

/* The sender may have written anything, and only the table of slots is the kernel's. */
static bool is_valid(struct poolmem *pool, const struct pm_lane *lane, unsigned int slot,
		     uint64_t bound, uint32_t length)
{
	const uintptr_t offset = POOLMEM_LANE_OFFSET(bound);

	if (!bound || length > pool->class_sizes[POOLMEM_LANE_CLASS(bound)])
		return false;
	if (unlikely(!pm_is_covered(pool, offset)) && !pm_states_cover(pool, offset + 1))
		return false;
	return load_acquire(&lane->received->returned[slot]) == lane->received->taken[slot] &&
	       load_relaxed(pm_state(pool, offset)) == PM_NOT_HELD;
}

/* A sender uses its buffers in turn. A wrong guess would take a cache line from it for nothing. */
static void expect_next(const struct poolmem *pool, struct pm_lane *lane, unsigned int slot)
{
	const uint64_t bound = load_relaxed(&lane->control->slots[lane->next_slot[slot]]);
	const bool is_in_turn = lane->next_slot[lane->last_slot] == slot;

	lane->expected = is_in_turn ? pool->base + POOLMEM_LANE_OFFSET(bound) : NULL;
	lane->next_slot[lane->last_slot] = slot;
	lane->last_slot = slot;
	lane->highest_slot = MAX(lane->highest_slot, slot);
}

/* Returns whether the step counts. */
static inline bool advance(const struct poolmem *pool, struct pm_lane *lane)
{
	store_release(&lane->received->head, ++lane->position);
	if (likely(!(pm_lane_flags(lane) & POOLMEM_LANE_SEALING)))
		return true;
	pm_lane_seal(pool, lane);
	return lane->position <= lane->seat->final_head;
}

/* A broadcast buffer may have come another way too, after a seal made this loan a reference. */
static inline void note_loan(struct poolmem *pool, struct pm_lane *lane, unsigned int slot,
			     uintptr_t offset)
{
	const uint8_t borrowed = PM_BORROWED + lane->number;
	uint8_t none = PM_NOT_HELD;

	if (lane->control->seat_count == 1 && !lane->control->history) {
		store_relaxed(pm_state(pool, offset), borrowed);
	} else if (!__atomic_compare_exchange_n(pm_state(pool, offset), &none, borrowed, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
		store_release(&lane->received->returned[slot], lane->position);
		pm_states_gain(pool, offset);
	}
}

static int take_one(struct poolmem *pool, struct pm_lane *lane, uint32_t stamp,
		    struct poolmem_message *m)
{
	const struct poolmem_lane_message *entry = next_entry(lane);
	const unsigned int slot = stamp % POOLMEM_LANE_SLOTS;
	uint32_t *taken = &lane->received->taken[slot];
	const uint32_t number = lane->position + 1;
	uint32_t length, last_taken;
	uint64_t bound, tag;

	if (stamp >> 16 != (uint16_t)number) {
		pm_lane_prefetch(lane);
		return NOTHING;
	}

	bound = load_relaxed(&lane->control->slots[slot]);
	__builtin_prefetch(pool->base + POOLMEM_LANE_OFFSET(bound));
	length = load_relaxed(&entry->length);
	tag = load_relaxed(&entry->tag);
	if (unlikely((uint16_t)stamp == POOLMEM_LANE_NO_SLOT)) {
		*m = (struct poolmem_message){ .tag = tag };
		return advance(pool, lane) ? TAKEN : BROKEN;
	}
	if (unlikely(!is_valid(pool, lane, slot, bound, length)))
		return BROKEN;

	last_taken = *taken;
	store_relaxed(taken, number);
	if (unlikely(!advance(pool, lane))) {
		store_relaxed(taken, last_taken);
		return BROKEN;
	}

	note_loan(pool, lane, slot, POOLMEM_LANE_OFFSET(bound));
	*m = (struct poolmem_message){ pool->base + POOLMEM_LANE_OFFSET(bound), length, tag };
	expect_next(pool, lane, slot);
	return TAKEN;
}

ssize_t pm_borrow(struct pm_cache *cache, struct pm_lane *lane, struct poolmem_message *m,
		  size_t count, struct pm_wait wait)
{
	struct poolmem *pool = cache->pool;
	size_t done = 0;
	int ret;

	do {
		const uint32_t lane_flags = pm_lane_flags(lane);
		const uint32_t *word = &next_entry(lane)->stamp;
		const uint32_t stamp = load_acquire(word);
		const bool is_over = (lane_flags & POOLMEM_LANE_SEALING) ||
				     lane->position == POOLMEM_LANE_LAST;

		if (unlikely(!is_over && (!(lane_flags & POOLMEM_LANE_LIVE) ||
					  load_relaxed(&lane->seat->backlog))))
			return (ssize_t)done;
		ret = unlikely(is_over) ? BROKEN : take_one(pool, lane, stamp, &m[done]);
		if (ret == NOTHING && done)
			break;
		if (ret == NOTHING && !wait.is_allowed)
			return pm_fail(EAGAIN);
		if (ret == NOTHING && pm_lane_wait(pool, lane, word, stamp, wait))
			return -1;
		done += ret == TAKEN;
	} while (ret != BROKEN && done < count);

	if (unlikely(ret == BROKEN))
		pm_lane_leave(cache, lane);
	else
		pm_lane_notify(pool, lane, POOLMEM_LANE_WAKE_SENDER);
	return (ssize_t)done;
}

/* A fork's child has no lanes, and holds ordinary references to what its parent had borrowed. */
static struct pm_lane *find_loan(const struct poolmem *pool, uintptr_t offset, unsigned int state,
				 int *slot)
{
	struct pm_lane *lane = pool->borrowing_lanes[state - PM_BORROWED];

	*slot = lane ? pm_lane_find_slot(lane, offset) : -1;
	return *slot < 0 ? NULL : lane;
}

static bool became_reference(const struct poolmem *pool, const struct pm_lane *lane, int slot,
			     uint32_t number)
{
	pm_lane_seal(pool, lane);
	return lane->control->verdicts[slot] == number && (lane->seat->holds[slot / 32] >> slot % 32 & 1);
}

static __attribute__((noinline)) bool return_while_sealing(struct pm_cache *cache,
							   const struct pm_lane *lane, int slot,
							   uint32_t number)
{
	const bool is_reference = became_reference(cache->pool, lane, slot, number);
	const int saved_errno = errno;

	store_release(&cache->is_reading_lane, false);
	pm_lock_enter();
	pm_lanes_free_finished(cache->pool, false);
	pm_lock_leave();
	errno = saved_errno;
	return !is_reference;
}

bool pm_borrow_return(struct pm_cache *cache, uintptr_t offset, unsigned int state)
{
	const struct poolmem *pool = cache->pool;
	uint32_t number;
	int slot;
	struct pm_lane *lane = find_loan(pool, offset, state, &slot);

	/* The state changes first: once returned, the buffer can arrive again at once. */
	store_relaxed(pm_state(pool, offset), PM_NOT_HELD);
	if (unlikely(!lane))
		return false;

	number = lane->received->taken[slot];
	store_relaxed(&cache->is_reading_lane, true);
	store_release(&lane->received->returned[slot], number);
	if (unlikely(pm_lane_flags(lane) & POOLMEM_LANE_SEALING))
		return return_while_sealing(cache, lane, slot, number);
	store_release(&cache->is_reading_lane, false);
	return true;
}

/* A loan that the sender denies stays one, unless the handle has got the buffer another way. */
static unsigned int settle(struct poolmem *pool, uintptr_t offset, unsigned int state)
{
	struct poolmem_ioc_buffer request = { .offset = offset };
	int slot;
	const struct pm_lane *lane = find_loan(pool, offset, state, &slot);
	const uint32_t number = lane ? lane->received->taken[slot] : 0;

	if (lane && !became_reference(pool, lane, slot, number) &&
	    pm_ioctl(pool->fd, RETAIN, &request))
		return state;

	store_relaxed(pm_state(pool, offset), PM_HELD_ONCE);
	if (lane) {
		store_release(&lane->received->returned[slot], number);
		pm_lanes_free_finished(pool, false);
	}
	return PM_HELD_ONCE;
}

/* Under the lock, since several threads may retain the same buffer at once. */
unsigned int pm_borrow_settle(struct poolmem *pool, uintptr_t offset)
{
	const int saved_errno = errno;
	unsigned int state;

	pm_lock_enter();
	state = load_relaxed(pm_state(pool, offset));
	if (pm_is_borrowed(state))
		state = settle(pool, offset, state);
	pm_lock_leave();
	errno = saved_errno;
	return state;
}

size_t pm_borrow_size(struct pm_cache *cache, uintptr_t offset)
{
	const struct poolmem *pool = cache->pool;
	const struct pm_lane *lane = NULL;
	unsigned int state;
	size_t size = 0;
	int slot;

	/* Another thread may settle the loan meanwhile, and must then leave the lane mapped. */
	store_relaxed(&cache->is_reading_lane, true);
	full_barrier();
	state = load_relaxed(pm_state(pool, offset));
	if (pm_is_borrowed(state))
		lane = find_loan(pool, offset, state, &slot);
	if (lane)
		size = pool->class_sizes[POOLMEM_LANE_CLASS(lane->control->slots[slot])];
	store_release(&cache->is_reading_lane, false);
	return size;
}
