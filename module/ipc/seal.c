// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sealing a lane: the one answer to anything that a lane cannot do.
 *
 *	side:   store its step; compiler barrier; if (SEALING) wait for the verdict
 *	kernel: set SEALING; barrier on both sides' CPUs; read the steps; give the verdicts
 *
 * So either the kernel sees a step, or its author sees the flag and learns from
 * the verdict whether the step counted. The kernel waits for neither side.
 *
 * Either side may have written anything. The sender loses a buffer only if it says
 * itself that it lent it, and the receiver gains one only if both sides agree. A
 * buffer that the receiver alone claims is disputed: it stays pinned, so that an
 * honest receiver can finish reading it, but a dishonest one gets no reference.
 */

#include "ipc/seal.h"

#include "ipc/loans.h"
#include "ipc/offer.h"
#include "os/barrier.h"
#include "ref/hold.h"

/* A busy lane is sealed if it has kept this many thread caches' worth of free buffers a while. */
#define SURPLUS_CACHES	4

static void lock_clients(struct poolmem_holder *a, struct poolmem_holder *b)
{
	if (a->key > b->key)
		swap(a, b);
	mutex_lock(&a->lock);
	if (a != b)
		mutex_lock_nested(&b->lock, SINGLE_DEPTH_NESTING);
}

static void unlock_clients(struct poolmem_holder *a, struct poolmem_holder *b)
{
	if (a != b)
		mutex_unlock(&b->lock);
	mutex_unlock(&a->lock);
}

/* Moves message @number to the channel's queue, unless it is not a valid loan. */
static void requeue_one(struct poolmem_batch *batch, struct poolmem_lane *lane, u32 number)
{
	const struct poolmem_lane_message *sent = &lane->sent->ring[number % POOLMEM_LANE_ENTRIES];
	unsigned int slot = (u16)READ_ONCE(sent->stamp);
	struct poolmem_queued message;

	if (slot >= lane->bound)
		return;
	slot = array_index_nospec(slot, POOLMEM_LANE_SLOTS);
	if (lane->control->verdicts[slot] != number)
		return;

	message = (struct poolmem_queued){
		poolmem_loans_buffer(batch, lane,
				     slot), READ_ONCE(sent->length), READ_ONCE(sent->tag)
	};
	if (message.length > poolmem_buffer_size(message.buffer))
		return;
	message.buffer->refs++;
	poolmem_channel_push(lane->channel, message);
}

static void requeue(struct poolmem_batch *batch, struct poolmem_lane *lane,
		    struct poolmem_lane_position position)
{
	struct poolmem_channel *channel = lane->channel;
	const u32 room = min_t(u32, channel->depth - channel->count, POOLMEM_LANE_ENTRIES);
	const u32 delivered = clamp(position.head, position.tail - min(position.tail, room),
				    position.tail);
	u32 number;

	channel->sent += delivered;
	WRITE_ONCE(channel->received, channel->received + delivered);
	for (number = delivered + 1; number <= position.tail; number++)
		requeue_one(batch, lane, number);
	if (position.tail)
		lane->sender.end->last_sent = channel->sent;
}

static void settle_slot(struct poolmem_batch *batch, struct poolmem_lane *lane,
			struct poolmem_lane_position position, unsigned int slot)
{
	struct poolmem_buffer *buffer = poolmem_loans_buffer(batch, lane, slot);
	const u32 taken = poolmem_loans_read_taken(lane, position, slot);
	u32 *verdict = &lane->control->verdicts[slot];
	const u32 lent = *verdict;

	if (lent)
		poolmem_hold_drop_at(batch, lane->sender.client, poolmem_buffer_offset(buffer));
	if (lent && taken == lent)
		poolmem_hold_force(batch, lane->receiver.client, buffer);
	else if (lent)
		WRITE_ONCE(*verdict, POOLMEM_LANE_MOVED);

	if (taken && taken != lent)
		__set_bit(slot, lane->disputed);
	else
		poolmem_buffer_put(batch, buffer);
}

/* Returns how many messages the lane has carried. */
static u32 settle_loans(struct poolmem_batch *batch, struct poolmem_lane *lane)
{
	const struct poolmem_lane_position position = poolmem_loans_read_position(lane);
	struct poolmem_lane_control *control = lane->control;
	unsigned int slot;

	/* Each loan is read once. Its number is also the verdict if the receiver holds it. */
	for (slot = 0; slot < lane->bound; slot++)
		WRITE_ONCE(control->verdicts[slot], poolmem_loans_read_lent(lane, position, slot));
	requeue(batch, lane, position);
	for (slot = 0; slot < lane->bound; slot++)
		settle_slot(batch, lane, position, slot);

	WRITE_ONCE(control->final_head, position.head);
	WRITE_ONCE(control->final_tail, position.tail);
	lane->channel->channels->lane_messages += position.tail;
	return position.tail;
}

static void seal(struct poolmem_lane *lane)
{
	struct poolmem_holder *receiver = lane->receiver.client;
	struct poolmem_holder *sender = lane->sender.client ?: receiver;
	struct poolmem_batch batch = { .refs = lane->refs };
	struct poolmem_channel *channel = lane->channel;
	const bool is_live = lane->sender.client;

	poolmem_lane_set_flags(lane, POOLMEM_LANE_SEALING);
	if (is_live)
		poolmem_barrier(lane->sender.process);
	if (is_live && lane->receiver.process != lane->sender.process)
		poolmem_barrier(lane->receiver.process);

	lock_clients(sender, receiver);
	mutex_lock(&channel->holder.lock);
	poolmem_offer_back_off(channel, is_live ? settle_loans(&batch, lane) : 0);
	poolmem_batch_unlock(&batch);
	poolmem_lane_unlink(lane);
	mutex_unlock(&channel->holder.lock);
	poolmem_batch_end(&batch);
	unlock_clients(sender, receiver);

	poolmem_side_wake(&channel->receivers);
	poolmem_side_wake(&channel->senders);
}

/* Unpins the disputed buffers that the receiver has returned, or @all of them. */
static void unpin_disputed(struct poolmem_lane *lane, bool all)
{
	const struct poolmem_lane_position position = { .head = lane->control->final_head };
	struct poolmem_batch batch = { .refs = lane->refs };
	unsigned int slot;

	for_each_set_bit(slot, lane->disputed, POOLMEM_LANE_SLOTS) {
		if (all || !poolmem_loans_read_taken(lane, position, slot)) {
			poolmem_buffer_put(&batch, poolmem_loans_buffer(&batch, lane, slot));
			__clear_bit(slot, lane->disputed);
		}
	}
	poolmem_batch_end(&batch);
}

static void seal_and_release(struct poolmem_channels *channels, struct poolmem_lane *lane,
			     bool receiver_is_closing)
{
	lockdep_assert_held(&channels->refs->holders.lock);

	if (lane->channel)
		seal(lane);
	/* A sealed lane may outlive all but its receiver. */
	lane->sender.client = NULL;
	unpin_disputed(lane, receiver_is_closing);
	if (bitmap_empty(lane->disputed, POOLMEM_LANE_SLOTS))
		poolmem_lane_destroy(channels, lane);
	cond_resched();
}

void poolmem_seal_channel(struct poolmem_channel *channel)
{
	struct poolmem_channels *channels = channel->channels;

	mutex_lock(&channels->refs->holders.lock);
	if (channel->live_lane)
		seal_and_release(channels, channel->lane, false);
	mutex_unlock(&channels->refs->holders.lock);
}

static bool uses(const struct poolmem_lane_party *party, const struct poolmem_end *end,
		 const struct pid *process)
{
	return party->end == end && (!process || party->process == process);
}

void poolmem_seal_end(struct poolmem_end *end, const struct pid *process)
{
	struct poolmem_channels *channels = end->channel->channels;
	struct poolmem_lane *lane;

	mutex_lock(&channels->refs->holders.lock);
	lane = end->channel->lane;
	if (lane && (uses(&lane->sender, end, process) || uses(&lane->receiver, end, process)))
		seal_and_release(channels, lane, false);
	mutex_unlock(&channels->refs->holders.lock);
}

static bool is_party(const struct poolmem_lane *lane, const struct poolmem_holder *client)
{
	return lane->sender.client == client || lane->receiver.client == client;
}

void poolmem_seal_one(struct poolmem_channels *channels, const struct poolmem_holder *client,
		      u32 id)
{
	struct poolmem_lane *lane;

	mutex_lock(&channels->refs->holders.lock);
	lane = xa_load(&channels->lanes, id);
	if (lane && is_party(lane, client))
		seal_and_release(channels, lane, false);
	mutex_unlock(&channels->refs->holders.lock);
}

void poolmem_seal_client(struct poolmem_channels *channels, const struct poolmem_holder *client,
			 bool is_closing)
{
	struct poolmem_lane *lane;
	unsigned long id;

	mutex_lock(&channels->refs->holders.lock);
	poolmem_for_each_lane(channels, id, lane)
		if (is_party(lane, client))
			seal_and_release(channels, lane,
					 is_closing && lane->receiver.client == client);
	mutex_unlock(&channels->refs->holders.lock);
}

/* For each tick of the idle timer. */
static bool is_idle_or_oversized(struct poolmem_lane *lane)
{
	const struct poolmem_lane_position position = poolmem_loans_read_position(lane);
	/* Never 0, so that a new lane survives its first tick. */
	const u32 progress = (position.head + position.tail) * 2 + 1;
	const u64 most = SURPLUS_CACHES * poolmem_setting_bytes(cache);
	struct poolmem_loan_totals totals = {};

	if (progress == lane->last_progress || !poolmem_lanes_are_allowed())
		return true;
	lane->last_progress = progress;

	if (READ_ONCE(lane->bound_bytes) > most)
		poolmem_loans_count(lane, &totals);
	if (totals.bytes[POOLMEM_LOAN_RETURNED] + totals.bytes[POOLMEM_LOAN_ORPHANED] <= most)
		lane->surplus_ticks = 0;
	return ++lane->surplus_ticks > POOLMEM_TICKS_PER_IDLE_TIME;
}

static bool must_seal(struct poolmem_lane *lane, enum poolmem_recall_reason reason)
{
	if (!lane->channel || reason == POOLMEM_RECALL_FOR_ALL)
		return true;
	if (reason == POOLMEM_RECALL_FOR_IDLE)
		return is_idle_or_oversized(lane);
	return lane->sender.client && poolmem_holder_is_awaited(lane->sender.client, lane->refs);
}

bool poolmem_seal_for_recall(struct poolmem_channels *channels, enum poolmem_recall_reason reason)
{
	struct poolmem_lane *lane;
	bool any_left = false;
	unsigned long id;

	mutex_lock(&channels->refs->holders.lock);
	poolmem_for_each_lane(channels, id, lane) {
		if (must_seal(lane, reason))
			seal_and_release(channels, lane, false);
		else
			any_left = true;
	}
	mutex_unlock(&channels->refs->holders.lock);
	return any_left;
}
