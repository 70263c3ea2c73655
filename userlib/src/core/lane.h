/* SPDX-License-Identifier: MIT */
#ifndef PM_LANE_H
#define PM_LANE_H

/* One side of a lane. <linux/poolmem.h> describes the protocol. */

#include "cache.h"
#include "wait.h"

#pragma GCC visibility push(hidden)

/* A sender's loans of one class: a circle of slots, from the oldest to the newest. */
struct pm_loans {
	uint16_t count;
	uint16_t newest;
	uint16_t known_back;		/* of the oldest */
};

/* Only the thread that joined it sends or receives on it. Any thread may return a buffer. */
struct pm_lane {
	struct pm_lane *next;		/* of its thread; changed only under the lock */
	int fd;
	bool sends;
	uint32_t position;		/* the number of the last message sent, or taken */

	/* Only this side's own region is writable. */
	const struct poolmem_lane_control *control;
	struct poolmem_lane_sender *sent;
	struct poolmem_lane_receiver *received;		/* for a sender, the first */

	unsigned int fences_left;	/* see pm_lane_notify() */

	/* For a sender. */
	uint32_t limit;			/* how far it may go */
	struct pm_loans loans[POOLMEM_MAX_CLASS + 1];

	/* For a receiver. */
	const struct poolmem_lane_seat *seat;
	const char *expected;		/* the buffer that will probably come next, or NULL */
	uint16_t last_slot, highest_slot, prefetched;
	uint8_t number;			/* its index in the handle's table */
	bool is_left;			/* by its thread, so it only waits for its loans to end */

	struct pm_spin spin;
	struct poolmem_ioc_lane joined;

	/* By slot. For a sender, the next in its circle; for a receiver, what last came after it. */
	uint16_t next_slot[POOLMEM_LANE_SLOTS];
};

static inline struct pm_lane *pm_lane_find(const struct pm_cache *cache, int fd, bool sends)
{
	struct pm_lane *lane = cache->lanes;

	while (lane && (lane->fd != fd || lane->sends != sends))
		lane = lane->next;
	return lane;
}

/* Call it after each step that the kernel must either see, or give a verdict on. */
static inline uint32_t pm_lane_flags(const struct pm_lane *lane)
{
	compiler_barrier();
	return load_acquire(&lane->control->flags);
}

/* Do the thread's receives on @fd now make no system call? */
static inline bool pm_lane_is_live(struct poolmem *pool, int fd)
{
	const struct pm_cache *cache = pm_cache_use(pool);
	const struct pm_lane *lane = cache ? pm_lane_find(cache, fd, false) : NULL;

	return lane && (pm_lane_flags(lane) & (POOLMEM_LANE_LIVE | POOLMEM_LANE_SEALING)) ==
		       POOLMEM_LANE_LIVE;
}

/* The slot that the buffer at @offset is bound to, or -1. */
static inline int pm_lane_find_slot(const struct pm_lane *lane, uint64_t offset)
{
	const struct poolmem_lane_control *control = lane->control;

	for (unsigned int at = POOLMEM_LANE_HASH(offset);; at = (at + 1) % POOLMEM_LANE_INDEX) {
		const int slot = load_acquire(&control->index[at]) - 1;

		if (slot < 0 || POOLMEM_LANE_OFFSET(control->slots[slot]) == offset)
			return slot;
	}
}

/*
 * A receiver calls it with each look at an empty lane. The next message's first bytes then
 * arrive with its stamp, and its return need not wait for a line that the sender has read.
 */
static inline void pm_lane_prefetch(struct pm_lane *lane)
{
	const unsigned int next = lane->prefetched + 64 / sizeof(*lane->received->returned);

	if (lane->expected)
		__builtin_prefetch(lane->expected);
	lane->prefetched = next <= lane->highest_slot ? next : 0;
	prefetch_to_write((char *)&lane->received->returned[lane->prefetched]);
}

/* Takes up the kernel's offer if it can. All from here on keep errno, unless they fail. */
void pm_lane_join(struct pm_cache *cache, int fd, bool sends);

/* Once it returns, the verdicts are final. */
void pm_lane_seal(const struct poolmem *pool, const struct pm_lane *lane);

/* Seals the lane, and takes it off its thread's list. It may free it. */
void pm_lane_leave(struct pm_cache *cache, struct pm_lane *lane);

/* Waits until *@word, which the other side writes, may no longer be @seen. */
int pm_lane_wait(const struct poolmem *pool, struct pm_lane *lane, const uint32_t *word,
		 uint32_t seen, struct pm_wait wait);
void pm_lane_fence(struct pm_lane *lane);
void pm_lane_wake(const struct poolmem *pool, struct pm_lane *lane);

/*
 * Call it after making progress that the other side may be asleep for. A fence makes
 * sure that the sleeper has seen the progress, or we see its flag. Once the other side
 * has stayed awake for long, the fence is left to the kernel.
 */
static inline void pm_lane_notify(const struct poolmem *pool, struct pm_lane *lane,
				  uint32_t wake_flag)
{
	if (unlikely(lane->fences_left))
		pm_lane_fence(lane);
	if (unlikely(pm_lane_flags(lane) & wake_flag))
		pm_lane_wake(pool, lane);
}

/* @fd is a new end. A close in another thread frees the number before it seals the old lane. */
void pm_lanes_seal_descriptor(int fd);

/* The rest need the lock. */

void pm_lanes_leave_all(struct pm_cache *cache);

/* Frees the receiving lanes that have been left and whose loans have ended, or @all. */
void pm_lanes_free_finished(struct poolmem *pool, bool all);

/* For a fork's child, which has none of their mappings. Returns whether any was a receiver. */
bool pm_lanes_forget(struct poolmem *pool);

#pragma GCC visibility pop

#endif
