// SPDX-License-Identifier: MIT
/* The sending side of a lane: lending buffers, and allocating them again once they are back. */

#include <sys/param.h>

#include "lend.h"
#include "states.h"

/*
 * To learn that a buffer is back takes a cache line from the receiver. So a class keeps
 * several buffers in turn, and one look finds them all: two, or as many as fit in these.
 */
#define TURN_BYTES	(64 << 10)
#define TURN_BUFFERS	32

enum { SENT, USE_IOCTL, FAILED = -1 };

/* The sender reads the head only when the room that it knew of is used up. */
static int wait_for_room(const struct poolmem *pool, struct pm_lane *lane, int flags)
{
	const struct poolmem_lane_control *control = lane->control;

	for (;;) {
		const uint32_t room = control->depth - load_relaxed(&control->backlog);
		const uint32_t head = load_acquire(&lane->received->head);
		const uint32_t queued = lane->position - head;

		if ((pm_lane_flags(lane) & POOLMEM_LANE_SEALING) ||
		    lane->position == POOLMEM_LANE_LAST)
			return USE_IOCTL;
		if (queued < MIN(room, POOLMEM_LANE_ENTRIES)) {
			lane->limit = MIN(lane->position - queued + MIN(room, POOLMEM_LANE_ENTRIES),
					  POOLMEM_LANE_LAST);
			return SENT;
		}
		/* Only the kernel can queue more than the ring has room for, or drop a message. */
		if (queued < room || (control->channel_flags & POOLMEM_CHANNEL_DROP_OLDEST))
			return USE_IOCTL;

		/* The receiver may be asleep, and have heard nothing of this batch yet. */
		pm_lane_notify(pool, lane, POOLMEM_LANE_WAKE_RECEIVER);
		if (flags & POOLMEM_DONTWAIT)
			return pm_fail(EAGAIN);
		if (pm_lane_wait(pool, lane, &lane->received->head, head))
			return FAILED;
	}
}

static int bind_buffer(const struct poolmem *pool, const struct pm_lane *lane, uint64_t offset)
{
	struct poolmem_ioc_lane request = {
		.channel = lane->fd, .lane = lane->joined.lane, .offset = offset,
	};

	return pm_ioctl(pool->fd, LANE_BIND, &request);
}

static void add_loan(struct pm_lane *lane, unsigned int class, unsigned int slot)
{
	struct pm_loans *loans = &lane->loans[class];
	const unsigned int newest = loans->count++ ? loans->newest : slot;

	lane->next_slot[slot] = lane->next_slot[newest];
	lane->next_slot[newest] = slot;
	loans->newest = slot;
}

static bool is_back(const struct pm_lane *lane, unsigned int slot)
{
	return load_acquire(&lane->received->returned[slot]) == lane->sent->lent[slot];
}

/* While a message is on its way, fetch the cache lines that the next of its class will need. */
static void look_ahead(const struct poolmem *pool, struct pm_lane *lane, unsigned int class)
{
	struct pm_loans *loans = &lane->loans[class];
	const unsigned int oldest = lane->next_slot[loans->newest];

	if (!loans->known_back) {
		const unsigned int most = MIN(loans->count - 1, TURN_BUFFERS);

		for (unsigned int slot = oldest; loans->known_back < most && is_back(lane, slot);
		     slot = lane->next_slot[slot])
			loans->known_back++;
	}
	if (loans->known_back)
		prefetch_to_write(pool->base + POOLMEM_LANE_OFFSET(lane->control->slots[oldest]));
}

static void publish(struct pm_lane *lane, unsigned int slot, const struct poolmem_message *m)
{
	const uint32_t number = ++lane->position;
	struct poolmem_lane_message *entry = &lane->sent->ring[number % POOLMEM_LANE_ENTRIES];

	store_relaxed(&lane->sent->lent[slot], number);
	store_relaxed(&entry->tag, m->tag);
	store_relaxed(&entry->length, m->length);
	store_release(&entry->stamp, number << 16 | slot);
	store_release(&lane->sent->tail, number);
}

static int lend_one(struct poolmem *pool, struct pm_lane *lane, const struct poolmem_message *m,
		    int flags)
{
	const uintptr_t offset = pm_offset(pool, m->buffer);
	unsigned int class;
	int slot, ret;

	/* Only an exclusive buffer can be allocated again as soon as it is back. */
	class = pm_is_covered(pool, offset) ? load_relaxed(pm_state(pool, offset)) : PM_NOT_HELD;
	if (unlikely(class - 1 >= POOLMEM_MAX_CLASS || m->length > pool->class_sizes[class]))
		return USE_IOCTL;
	if (unlikely(lane->position == lane->limit)) {
		ret = wait_for_room(pool, lane, flags);
		if (ret != SENT)
			return ret;
	}
	slot = pm_lane_find_slot(lane, offset);
	if (unlikely(slot < 0))
		slot = bind_buffer(pool, lane, offset);
	if (unlikely(slot < 0))
		return USE_IOCTL;

	/* The state changes first: the receiver may be a thread of this process. */
	store_relaxed(pm_state(pool, offset), PM_NOT_HELD);
	publish(lane, slot, m);
	if (unlikely(pm_lane_flags(lane) & POOLMEM_LANE_SEALING)) {
		pm_lane_seal(pool, lane);
		if (lane->position > lane->control->final_tail) {
			pm_states_gain(pool, offset);
			return USE_IOCTL;
		}
	}
	add_loan(lane, class, slot);
	look_ahead(pool, lane, class);
	return SENT;
}

int pm_lend(struct pm_cache *cache, struct pm_lane *lane, const struct poolmem_message *m,
	    size_t count, int flags, size_t *done)
{
	struct poolmem *pool = cache->pool;
	int ret = flags & POOLMEM_KEEP ? USE_IOCTL : SENT;
	size_t sent = 0;

	while (ret == SENT && sent < count) {
		ret = lend_one(pool, lane, &m[sent], flags);
		sent += ret == SENT;
	}
	if (unlikely(ret == USE_IOCTL))
		pm_lane_leave(cache, lane);
	else if (likely(sent))
		pm_lane_notify(pool, lane, POOLMEM_LANE_WAKE_RECEIVER);
	*done = sent;
	return ret;
}

static int remove_returned(struct pm_lane *lane, unsigned int class)
{
	struct pm_loans *loans = &lane->loans[class];

	for (unsigned int left = loans->count; left; left--) {
		const unsigned int slot = lane->next_slot[loans->newest];

		if (loans->known_back || is_back(lane, slot)) {
			lane->next_slot[loans->newest] = lane->next_slot[slot];
			loans->known_back -= !!loans->known_back;
			loans->count--;
			return (int)slot;
		}
		loans->newest = slot;
	}
	return -1;
}

/* A fork seals the lane before it marks buffers as shared, and may have missed this one. */
static void *collect_while_sealing(struct pm_cache *cache, struct pm_lane *lane, int slot)
{
	const uintptr_t offset = POOLMEM_LANE_OFFSET(lane->control->slots[slot]);
	struct poolmem *pool = cache->pool;
	bool is_ours;

	pm_lane_seal(pool, lane);
	is_ours = lane->control->verdicts[slot] == POOLMEM_LANE_KEPT;
	if (is_ours)
		store_relaxed(pm_state(pool, offset), PM_HELD_ONCE);
	pm_lane_leave(cache, lane);
	return is_ours ? pool->base + offset : NULL;
}

static void *collect(struct pm_cache *cache, struct pm_lane *lane, unsigned int class)
{
	const int slot = remove_returned(lane, class);
	const struct poolmem *pool = cache->pool;
	uintptr_t offset;

	if (slot < 0)
		return NULL;

	offset = POOLMEM_LANE_OFFSET(lane->control->slots[slot]);
	store_release(&lane->sent->lent[slot], 0);
	if (unlikely(pm_lane_flags(lane) & POOLMEM_LANE_SEALING))
		return collect_while_sealing(cache, lane, slot);
	/* Not before the check: had the seal freed the buffer, its state would be another's. */
	store_relaxed(pm_state(pool, offset), class);
	if (unlikely(pm_lane_flags(lane) & POOLMEM_LANE_SEALING))
		return collect_while_sealing(cache, lane, slot);
	return pool->base + offset;
}

static bool has_turn(const struct poolmem *pool, const struct pm_loans *loans, unsigned int class)
{
	return loans->known_back || loans->count >= TURN_BUFFERS ||
	       (loans->count > 1 && (size_t)loans->count * pool->class_sizes[class] >= TURN_BYTES);
}

void *pm_lend_collect(struct pm_cache *cache, unsigned int class)
{
	void *buffer = NULL;

	for (struct pm_lane *lane = cache->lanes, *next; lane && !buffer; lane = next) {
		next = lane->next;
		if (has_turn(cache->pool, &lane->loans[class], class))
			buffer = collect(cache, lane, class);
	}
	return buffer;
}
