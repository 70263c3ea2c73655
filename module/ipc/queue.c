// SPDX-License-Identifier: GPL-2.0-only
/*
 * The messages of one channel, and the room for more.
 *
 * What counts against max_bytes is the queue, and what the receiver that holds the least
 * still holds. Any other takes a message only if that keeps it within the bound.
 */

#include "ipc/queue.h"

int poolmem_queue_alloc(struct poolmem_meta *meta, struct poolmem_queued **messages,
			unsigned int depth)
{
	*messages = depth ? poolmem_meta_alloc(meta, depth * sizeof(**messages)) : NULL;
	return depth && !*messages ? -ENOMEM : 0;
}

void poolmem_queue_free(struct poolmem_meta *meta, struct poolmem_queued *messages,
			unsigned int depth)
{
	if (messages)
		poolmem_meta_free(meta, messages, depth * sizeof(*messages));
}

static void account(struct poolmem_channel *queue, s64 bytes)
{
	if (!queue->max_bytes)
		return;

	WRITE_ONCE(queue->next_bytes, queue->count ? poolmem_queue_at(queue, 0)->bytes : 0);
	/* Pairs with the barrier in has_room(): bytes that leave the queue are on a meter first. */
	smp_wmb();
	atomic64_add(bytes, &queue->queued_bytes);
}

void poolmem_queue_push(struct poolmem_channel *queue, const struct poolmem_queued *message)
{
	lockdep_assert_held(&queue->holder.lock);

	*poolmem_queue_at(queue, queue->count) = *message;
	WRITE_ONCE(queue->count, queue->count + 1);
	account(queue, message->bytes);
	queue->holder.bytes += poolmem_queued_size(message);
	queue->sent++;
}

void poolmem_queue_pop(struct poolmem_batch *batch, struct poolmem_channel *queue)
{
	const struct poolmem_queued *message = poolmem_queue_at(queue, 0);

	lockdep_assert_held(&queue->holder.lock);

	queue->head = poolmem_queue_at(queue, 1) - queue->queue;
	WRITE_ONCE(queue->count, queue->count - 1);
	account(queue, -message->bytes);
	queue->holder.bytes -= poolmem_queued_size(message);
	if (message->buffer)
		poolmem_buffer_put(batch, message->buffer);
}

void poolmem_queue_drop(struct poolmem_batch *batch, struct poolmem_channel *queue)
{
	poolmem_queue_pop(batch, queue);
	WRITE_ONCE(queue->dropped, queue->dropped + 1);
	/* A sender may be draining. */
	poolmem_side_wake(&queue->source->senders);
}

static u64 least_held(const struct poolmem_channel *queue)
{
	const struct poolmem_meter *meter;
	u64 least = U64_MAX;

	lockdep_assert_held(&queue->source->poll_lock);

	list_for_each_entry(meter, &queue->meters, node)
		least = min_t(u64, least, atomic64_read(&meter->bytes));
	return list_empty(&queue->meters) ? 0 : least;
}

u64 poolmem_queue_least_held(const struct poolmem_channel *queue)
{
	u64 least;

	spin_lock(&queue->source->poll_lock);
	least = least_held(queue);
	spin_unlock(&queue->source->poll_lock);
	return least;
}

u64 poolmem_queue_all_held(const struct poolmem_channel *queue)
{
	const struct poolmem_meter *meter;
	u64 sum = 0;

	spin_lock(&queue->source->poll_lock);
	list_for_each_entry(meter, &queue->meters, node)
		sum += atomic64_read(&meter->bytes);
	spin_unlock(&queue->source->poll_lock);
	return sum;
}

void poolmem_queue_force(struct poolmem_batch *batch, struct poolmem_channel *queue,
			 const struct poolmem_queued *message)
{
	u64 held;

	if (queue->count == queue->depth)
		poolmem_queue_drop(batch, queue);
	poolmem_queue_push(queue, message);
	if (!queue->max_bytes || !poolmem_channel_is_lossy(queue))
		return;

	held = poolmem_queue_least_held(queue);
	while (queue->count && atomic64_read(&queue->queued_bytes) + held > queue->max_bytes) {
		poolmem_queue_drop(batch, queue);
		poolmem_batch_step(batch);
	}
}

static bool has_room(const struct poolmem_channel *queue, u64 bytes)
{
	if (READ_ONCE(queue->count) == queue->depth)
		return false;
	if (!queue->max_bytes)
		return true;

	bytes += atomic64_read(&queue->queued_bytes);
	/* Pairs with the barrier in account(). */
	smp_rmb();
	return bytes + least_held(queue) <= queue->max_bytes;
}

int poolmem_queue_find_room(struct poolmem_channel *source, u64 bytes)
{
	const struct poolmem_channel *queue;
	int err = 0;

	if (!poolmem_channel_is_metered(source))
		return poolmem_channel_is_lossy(source) || has_room(source, bytes) ? 0 : -EAGAIN;

	spin_lock(&source->poll_lock);
	poolmem_for_each_queue(source, queue) {
		if (poolmem_channel_is_lossy(queue))
			continue;
		if (queue->max_bytes && bytes > queue->max_bytes)
			err = -EMSGSIZE;
		else if (!err && !has_room(queue, bytes))
			err = -EAGAIN;
	}
	spin_unlock(&source->poll_lock);
	return err;
}
