// SPDX-License-Identifier: GPL-2.0-only
/* Moving references between a client and a channel. */

#include "ipc/transfer.h"

#include "ipc/deliver.h"
#include "ipc/offer.h"
#include "ipc/seal.h"
#include "ref/hold.h"
#include "util/timeout.h"

/* Messages are copied through the stack, this many at a time. */
#define STRIDE	24

struct transfer {
	struct poolmem_refs *refs;
	struct poolmem_holder *client;
	struct poolmem_end *end;
	struct poolmem_ioc_message __user *messages;
	unsigned int count;
	unsigned int done;
	u32 thread;
	u32 lane;
	bool is_offered;
	bool keep;
	bool may_wait;
	long jiffies_left;		/* MAX_SCHEDULE_TIMEOUT: no timeout */
	u64 refused_bytes;		/* of the message that found no room */
};

static void lock_both(const struct transfer *transfer)
{
	mutex_lock(&transfer->client->lock);
	mutex_lock(&transfer->end->channel->holder.lock);
	poolmem_end_note_user(transfer->end, transfer->client->id);
}

/* A dropped message may free a long chain; the channel need not wait for that. */
static void unlock_both(struct transfer *transfer, struct poolmem_batch *batch, unsigned int moved)
{
	if (moved)
		transfer->is_offered |= poolmem_offer_note_use(transfer->end, transfer->client,
							       transfer->thread, moved);
	poolmem_batch_unlock(batch);
	mutex_unlock(&transfer->end->channel->holder.lock);
	poolmem_batch_end(batch);
	mutex_unlock(&transfer->client->lock);
}

static bool has_turn(const struct transfer *transfer)
{
	const struct poolmem_end *end = transfer->end;
	struct poolmem_channel *channel = end->channel;

	if (poolmem_lane_live_id(channel->source))
		return true;
	if (end->sends)
		return poolmem_end_is_alone(end) ||
		       poolmem_queue_find_room(channel, transfer->refused_bytes) != -EAGAIN;
	/* A receiver that holds too much must not take that for the end. */
	return poolmem_end_is_ready(end) || (poolmem_end_is_alone(end) &&
					     !READ_ONCE(channel->count));
}

static int wait_for_turn(struct transfer *transfer)
{
	const bool is_timed = transfer->jiffies_left != MAX_SCHEDULE_TIMEOUT;
	long left;

	if (!transfer->may_wait)
		return -EAGAIN;
	left = wait_event_interruptible_timeout(poolmem_end_side(transfer->end)->wait,
						has_turn(transfer), transfer->jiffies_left);
	if (left <= 0)
		return !left ? -ETIMEDOUT : is_timed ? -ERESTARTNOHAND : left;
	if (is_timed)
		transfer->jiffies_left = left;
	return 0;
}

static int send_one(struct poolmem_batch *batch, struct transfer *transfer,
		    const struct poolmem_ioc_message *message)
{
	struct poolmem_queued queued = { .length = message->length, .tag = message->tag };
	struct poolmem_end *end = transfer->end;
	struct poolmem_channel *channel = end->channel;
	struct poolmem_hold *hold = NULL;
	int err;

	if (message->offset != POOLMEM_NO_BUFFER) {
		hold = poolmem_hold_find(batch, transfer->client, message->offset);
		if (!hold)
			return -EINVAL;
		queued.buffer = poolmem_hold_buffer(hold);
	}
	if (message->length > poolmem_queued_size(&queued))
		return -EMSGSIZE;
	if (poolmem_end_is_alone(end))
		return -EPIPE;
	/* This message must not overtake those in a lane. */
	if (channel->live_lane)
		return -EINPROGRESS;

	err = poolmem_deliver(batch, channel, &queued);
	transfer->refused_bytes = err == -EAGAIN ? queued.bytes : 0;
	WRITE_ONCE(end->refused_bytes, transfer->refused_bytes);
	if (err)
		return err;

	if (hold && !transfer->keep)
		poolmem_hold_drop(batch, transfer->client, hold, 1);
	end->last_sent = channel->sent;
	trace_poolmem_send(batch->refs->pool_id, transfer->client->id, channel->holder.id,
			   message->offset, message->length);
	return 0;
}

static int send_some(struct transfer *transfer)
{
	const unsigned int wanted = min_t(unsigned int, STRIDE, transfer->count - transfer->done);
	const size_t size = wanted * sizeof(*transfer->messages);
	struct poolmem_ioc_message messages[STRIDE];
	struct poolmem_batch batch = { .refs = transfer->refs };
	unsigned int readable, sent = 0;
	size_t missing;
	int err = 0;

	missing = copy_from_user(messages, transfer->messages + transfer->done, size);
	if (missing >= size || size - missing < sizeof(*messages))
		return -EFAULT;
	readable = (size - missing) / sizeof(*messages);

	lock_both(transfer);
	while (!err && sent < readable) {
		err = send_one(&batch, transfer, &messages[sent]);
		sent += !err;
	}
	unlock_both(transfer, &batch, sent);

	transfer->done += sent;
	if (sent)
		poolmem_end_wake_others(transfer->end);
	/* The message that was the newest may now be dropped. */
	if (sent && transfer->keep)
		poolmem_refs_note_unshared(transfer->refs);
	return err;
}

static int send_all(struct transfer *transfer)
{
	int err = 0;

	while (!err && transfer->done < transfer->count) {
		err = send_some(transfer);
		if (err == -EAGAIN)
			err = wait_for_turn(transfer);
		if (err == -EINPROGRESS) {
			poolmem_seal_channel(transfer->end->channel->source);
			err = 0;
		}
	}
	return err;
}

/*
 * Messages leave the queue only once user space has them, so a bad address
 * loses none. The copy may not fault under the locks, so on -EFAULT the caller
 * faults the memory in and tries again.
 */
static int receive_some(struct transfer *transfer, unsigned int stride)
{
	struct poolmem_channel *channel = transfer->end->channel;
	struct poolmem_holder *client = transfer->client;
	struct poolmem_ioc_message messages[STRIDE];
	struct poolmem_batch batch = { .refs = transfer->refs };
	unsigned int count, i;
	int err = 0;

	lock_both(transfer);
	count = min3(stride, transfer->count - transfer->done, channel->count);
	for (i = 0; i < count; i++) {
		const struct poolmem_queued *queued = poolmem_queue_at(channel, i);

		messages[i] = (struct poolmem_ioc_message){
			queued->buffer ? poolmem_buffer_offset(queued->buffer) : POOLMEM_NO_BUFFER,
			queued->length, queued->tag
		};
	}
	if (copy_to_user_nofault(transfer->messages + transfer->done, messages,
				 count * sizeof(*messages)))
		err = -EFAULT;

	for (i = 0; !err && i < count; i++) {
		const struct poolmem_queued *queued = poolmem_queue_at(channel, 0);

		if (!poolmem_end_may_take(transfer->end, queued->bytes))
			break;
		if (queued->buffer)
			err = poolmem_hold_receive(&batch, client, queued->buffer,
						   poolmem_end_meter(transfer->end), queued->bytes,
						   true);
		if (err)
			break;
		poolmem_queue_pop(&batch, channel);
		WRITE_ONCE(channel->received, channel->received + 1);
		transfer->done++;
		trace_poolmem_receive(batch.refs->pool_id, client->id, channel->holder.id,
				      messages[i].offset, messages[i].length);
	}
	poolmem_lane_note_queue(channel);
	unlock_both(transfer, &batch, i);

	if (i)
		poolmem_end_wake_others(transfer->end);
	/* Another receiver may have room for the next message, or be waiting for the end. */
	if (i && channel->max_bytes)
		poolmem_side_wake(&channel->receivers);
	return err;
}

/* Returns how many of the next messages can be written now. */
static unsigned int fault_in(const struct transfer *transfer)
{
	const unsigned int wanted = min_t(unsigned int, STRIDE, transfer->count - transfer->done);
	const size_t size = sizeof(*transfer->messages);
	char __user *next = (char __user *)(transfer->messages + transfer->done);

	return wanted - DIV_ROUND_UP(fault_in_writeable(next, wanted * size), size);
}

static int receive_all(struct transfer *transfer)
{
	unsigned int stride = STRIDE;
	int err = 0;

	while (!err && transfer->done < transfer->count) {
		const bool is_alone = poolmem_end_is_alone(transfer->end);
		const u32 lane = poolmem_lane_live_id(transfer->end->channel->source);
		const bool is_empty = !READ_ONCE(transfer->end->channel->count);
		const bool is_ready = !is_empty && poolmem_end_is_ready(transfer->end);

		if (!is_ready && (transfer->done || (is_alone && is_empty)))
			break;
		if (!is_ready && lane) {
			if (lane == transfer->lane && is_empty)
				return -EINPROGRESS;
			poolmem_seal_channel(transfer->end->channel->source);
			continue;
		}

		err = is_ready ? receive_some(transfer, stride) : wait_for_turn(transfer);
		if (err == -EFAULT) {
			stride = fault_in(transfer);
			if (stride)
				err = fatal_signal_pending(current) ? -EINTR : 0;
			cond_resched();
		}
	}
	return err;
}

int poolmem_transfer(struct poolmem_holder *client, struct poolmem_end *end,
		     struct poolmem_ioc_transfer *request)
{
	struct transfer transfer = {
		.refs = end->channel->channels->refs,
		.client = client,
		.end = end,
		.messages = u64_to_user_ptr(request->messages),
		.count = request->count,
		.thread = request->thread,
		.lane = request->lane,
		.keep = request->flags & POOLMEM_TRANSFER_KEEP,
		.may_wait = !(request->flags & POOLMEM_TRANSFER_DONTWAIT) &&
			    !poolmem_file_is_nonblocking(&end->file),
		.jiffies_left = poolmem_timeout_jiffies(request->timeout_ms ?: -1),
	};
	const int err = end->sends ? send_all(&transfer) : receive_all(&transfer);

	request->offer = transfer.is_offered;
	return transfer.done ? (int)transfer.done : err;
}
