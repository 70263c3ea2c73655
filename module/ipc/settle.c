// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bringing the books up to date with a lane that is being sealed. Its pins keep the buffers
 * alive meanwhile, so the sides can be dealt with one at a time.
 *
 * Any side may have written anything. The sender loses a buffer only if it says itself that
 * it lent it, and a receiver gains one only if both agree. A buffer that a receiver alone
 * claims is disputed: it stays pinned, so that an honest receiver can finish reading it, but
 * a dishonest one gets no reference.
 */

#include "ipc/settle.h"

#include "ipc/deliver.h"
#include "ipc/loans.h"
#include "ref/hold.h"

/* Each loan is read once, and its number is the verdict. */
static void settle_sender(struct poolmem_lane *lane)
{
	struct poolmem_holder *client = lane->sender.client;
	struct poolmem_lane_control *control = lane->control;
	struct poolmem_batch batch = { .refs = lane->refs };
	unsigned int slot;

	mutex_lock(&client->lock);
	poolmem_loans_read_position(lane);
	WRITE_ONCE(control->final_tail, lane->tail);
	for (slot = 0; slot < lane->bound; slot++) {
		WRITE_ONCE(control->verdicts[slot], poolmem_loans_read_lent(lane, slot));
		if (control->verdicts[slot])
			poolmem_hold_drop_at(&batch, client,
					     POOLMEM_LANE_OFFSET(control->slots[slot]));
	}
	poolmem_batch_end(&batch);
	mutex_unlock(&client->lock);
}

/* Returns whether message @number is valid. */
static bool read_message(struct poolmem_batch *batch, const struct poolmem_lane *lane, u32 number,
			 struct poolmem_queued *message)
{
	const struct poolmem_lane_message *sent = &lane->sent->ring[number % POOLMEM_LANE_ENTRIES];
	const u32 stamp = READ_ONCE(sent->stamp);
	unsigned int slot = (u16)stamp;

	*message = (struct poolmem_queued){ NULL, READ_ONCE(sent->length), READ_ONCE(sent->tag) };
	if (slot == POOLMEM_LANE_NO_SLOT)
		return stamp >> 16 == (u16)number && !message->length;
	if (slot >= lane->bound)
		return false;
	slot = array_index_nospec(slot, POOLMEM_LANE_SLOTS);
	if (lane->control->verdicts[slot] != number)
		return false;

	message->buffer = poolmem_loans_buffer(batch, lane, slot);
	message->bytes = poolmem_buffer_size(message->buffer);
	return message->length <= message->bytes;
}

static void requeue(struct poolmem_batch *batch, const struct poolmem_lane *lane,
		    const struct poolmem_seat *seat)
{
	struct poolmem_channel *queue = seat->queue;
	const u32 room = min_t(u32, queue->depth - queue->count, POOLMEM_LANE_ENTRIES);
	const u32 delivered = clamp(seat->head, lane->tail - min(lane->tail, room), lane->tail);
	struct poolmem_queued message;
	u32 number;

	queue->sent += delivered;
	WRITE_ONCE(queue->received, queue->received + delivered);
	for (number = delivered + 1; number <= lane->tail; number++) {
		if (read_message(batch, lane, number, &message)) {
			if (message.buffer)
				poolmem_buffer_get(batch, message.buffer, 1);
			poolmem_queue_push(queue, &message);
		} else {
			queue->sent++;
			WRITE_ONCE(queue->dropped, queue->dropped + 1);
		}
	}
}

static void settle_taken(struct poolmem_batch *batch, const struct poolmem_lane *lane,
			 struct poolmem_seat *seat, unsigned int slot)
{
	const u32 taken = poolmem_loans_read_taken(seat, slot);
	u32 *holds = &seat->shared->holds[slot / 32];
	struct poolmem_buffer *buffer;

	if (!taken)
		return;

	buffer = poolmem_loans_buffer(batch, lane, slot);
	if (taken == lane->control->verdicts[slot]) {
		poolmem_hold_receive(batch, seat->receiver.client, buffer,
				     poolmem_end_meter(seat->receiver.end),
				     poolmem_buffer_size(buffer), false);
		WRITE_ONCE(*holds, *holds | 1U << slot % 32);
	} else {
		poolmem_buffer_get(batch, buffer, 1);
		__set_bit(slot, seat->disputed);
	}
}

static void settle_seat(const struct poolmem_lane *lane, struct poolmem_seat *seat)
{
	struct poolmem_batch batch = { .refs = lane->refs };
	unsigned int slot;

	mutex_lock(&seat->receiver.client->lock);
	mutex_lock(&seat->queue->holder.lock);
	requeue(&batch, lane, seat);
	for (slot = 0; slot < lane->bound; slot++)
		settle_taken(&batch, lane, seat, slot);
	WRITE_ONCE(seat->shared->final_head, seat->head);
	poolmem_batch_end(&batch);
	mutex_unlock(&seat->queue->holder.lock);
	mutex_unlock(&seat->receiver.client->lock);
}

static void settle_topic(struct poolmem_batch *batch, const struct poolmem_lane *lane)
{
	struct poolmem_channel *topic = lane->channel;
	const u64 sent = topic->sent + lane->tail;
	struct poolmem_queued message;
	u32 number;

	for (number = lane->tail - min(lane->tail,
				       topic->depth) + 1; number <= lane->tail; number++)
		if (read_message(batch, lane, number, &message))
			poolmem_deliver_to_history(batch, topic, &message);
	topic->sent = sent;
}

void poolmem_settle_loans(struct poolmem_lane *lane)
{
	struct poolmem_batch batch = { .refs = lane->refs };
	struct poolmem_channel *source = lane->channel;
	struct poolmem_seat *seat;
	unsigned int slot;

	settle_sender(lane);
	poolmem_for_each_seat(lane, seat) {
		settle_seat(lane, seat);
		cond_resched();
	}

	mutex_lock(&source->holder.lock);
	if (poolmem_channel_is_topic(source))
		settle_topic(&batch, lane);
	if (lane->tail)
		lane->sender.end->last_sent = source->sent;
	poolmem_batch_unlock(&batch);
	mutex_unlock(&source->holder.lock);

	for (slot = 0; slot < lane->bound; slot++)
		poolmem_buffer_put(&batch, poolmem_loans_buffer(&batch, lane, slot));
	poolmem_batch_end(&batch);
	source->channels->lane_messages += lane->tail;
}

bool poolmem_settle_disputes(struct poolmem_lane *lane, const struct poolmem_holder *closing)
{
	struct poolmem_batch batch = { .refs = lane->refs };
	struct poolmem_seat *seat;
	bool are_over = true;
	unsigned int slot;

	poolmem_for_each_seat(lane, seat) {
		for_each_set_bit(slot, seat->disputed, POOLMEM_LANE_SLOTS) {
			if (seat->receiver.client == closing || !poolmem_loans_read_taken(seat,
											  slot)) {
				poolmem_buffer_put(&batch, poolmem_loans_buffer(&batch, lane,
										slot));
				__clear_bit(slot, seat->disputed);
			}
		}
		if (bitmap_empty(seat->disputed, POOLMEM_LANE_SLOTS))
			seat->receiver.client = NULL;
		else
			are_over = false;
	}
	poolmem_batch_end(&batch);
	return are_over;
}
