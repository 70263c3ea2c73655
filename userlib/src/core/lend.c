// SPDX-License-Identifier: MIT
/* The sending side of a lane: lending buffers, and allocating them again once they are back. */

#include "lend.h"
#include "states.h"

/*
 * To learn that a buffer is back takes a cache line from the receiver. So a class keeps
 * several buffers in turn, and one look finds them all: two, or as many as fit in these.
 */
#define TURN_BYTES	(64 << 10)
#define TURN_BUFFERS	32

enum { SENT, USE_IOCTL, FAILED = -1 };

static const struct poolmem_lane_receiver *receiver(const struct pm_lane *lane, unsigned int seat)
{
	return (const void *)((char *)lane->received + (size_t)seat * lane->joined.receiver_length);
}

/*
 * Sets how far the sender may go. Returns the head of a receiver that it has to wait
 * for, with its value in *@seen, or else NULL.
 */
static const uint32_t *measure_room(struct pm_lane *lane, uint32_t *seen)
{
	uint32_t room = POOLMEM_LANE_LAST - lane->position;

	for (unsigned int i = 0; i < lane->control->seat_count; i++) {
		const struct poolmem_lane_seat *seat = &lane->control->seats[i];
		const uint32_t depth = seat->depth - load_relaxed(&seat->backlog);
		const uint32_t most = MIN(depth, POOLMEM_LANE_ENTRIES);
		uint32_t queued;

		*seen = load_acquire(&receiver(lane, i)->head);
		queued = lane->position - *seen;
		if (queued >= depth && queued <= POOLMEM_LANE_ENTRIES &&
		    !(seat->channel_flags & POOLMEM_CHANNEL_DROP_OLDEST))
			return &receiver(lane, i)->head;
		room = MIN(room, most - MIN(queued, most));
	}
	lane->limit = lane->position + room;
	return NULL;
}

/* The sender reads the heads only when the room that it knew of is used up. */
static int wait_for_room(const struct poolmem *pool, struct pm_lane *lane, struct pm_wait wait)
{
	for (;;) {
		uint32_t seen;
		const uint32_t *head = measure_room(lane, &seen);

		/* A take that the seal has not counted makes no room. */
		if (pm_lane_flags(lane) & POOLMEM_LANE_SEALING)
			return USE_IOCTL;
		/* Only the kernel can queue more than the ring has room for, or drop a message. */
		if (!head)
			return lane->position == lane->limit ? USE_IOCTL : SENT;

		/* The receiver may be asleep, and have heard nothing of this batch yet. */
		pm_lane_notify(pool, lane, POOLMEM_LANE_WAKE_RECEIVER);
		if (!wait.is_allowed)
			return pm_fail(EAGAIN);
		if (pm_lane_wait(pool, lane, head, seen, wait))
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
	const uint32_t number = lane->sent->lent[slot];

	for (unsigned int seat = 0; seat < lane->control->seat_count; seat++)
		if (load_acquire(&receiver(lane, seat)->returned[slot]) != number)
			return false;
	return lane->position - number >= lane->control->history;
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

/* Returns whether the message counts. */
static inline bool publish(const struct poolmem *pool, struct pm_lane *lane, unsigned int slot,
			   const struct poolmem_message *m)
{
	const uint32_t number = ++lane->position;
	struct poolmem_lane_message *entry = &lane->sent->ring[number % POOLMEM_LANE_ENTRIES];

	if (slot != POOLMEM_LANE_NO_SLOT)
		store_relaxed(&lane->sent->lent[slot], number);
	store_relaxed(&entry->tag, m->tag);
	store_relaxed(&entry->length, m->length);
	store_release(&entry->stamp, number << 16 | slot);
	store_release(&lane->sent->tail, number);
	if (likely(!(pm_lane_flags(lane) & POOLMEM_LANE_SEALING)))
		return true;
	pm_lane_seal(pool, lane);
	return number <= lane->control->final_tail;
}

static int lend_one(struct poolmem *pool, struct pm_lane *lane, const struct poolmem_message *m,
		    struct pm_wait wait)
{
	const uintptr_t offset = pm_offset(pool, m->buffer);
	const unsigned int class =
		pm_is_covered(pool, offset) ? load_relaxed(pm_state(pool, offset)) : PM_NOT_HELD;
	int slot, ret;

	/* Only an exclusive buffer can be allocated again as soon as it is back. */
	if (unlikely(class - 1 >= POOLMEM_MAX_CLASS ? m->buffer || m->length :
						      m->length > pool->class_sizes[class]))
		return USE_IOCTL;
	if (unlikely(lane->position == lane->limit)) {
		ret = wait_for_room(pool, lane, wait);
		if (ret != SENT)
			return ret;
	}
	if (unlikely(!m->buffer))
		return publish(pool, lane, POOLMEM_LANE_NO_SLOT, m) ? SENT : USE_IOCTL;

	slot = pm_lane_find_slot(lane, offset);
	if (unlikely(slot < 0))
		slot = bind_buffer(pool, lane, offset);
	if (unlikely(slot < 0))
		return USE_IOCTL;

	/* The state changes first: a receiver may be a thread of this process. */
	store_relaxed(pm_state(pool, offset), PM_NOT_HELD);
	if (unlikely(!publish(pool, lane, slot, m))) {
		pm_states_gain(pool, offset);
		return USE_IOCTL;
	}
	add_loan(lane, class, slot);
	look_ahead(pool, lane, class);
	return SENT;
}

int pm_lend(struct pm_cache *cache, struct pm_lane *lane, const struct poolmem_message *m,
	    size_t count, struct pm_wait wait, size_t *done)
{
	struct poolmem *pool = cache->pool;
	size_t sent = 0;
	int ret = SENT;

	while (ret == SENT && sent < count) {
		ret = lend_one(pool, lane, &m[sent], wait);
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
