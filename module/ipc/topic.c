// SPDX-License-Identifier: GPL-2.0-only
/* The subscribers of a broadcast channel. A lane has a seat for each, so any change seals it. */

#include "ipc/topic.h"

#include "ipc/queue.h"
#include "ipc/seal.h"

static void begin_change(struct poolmem_channel *topic)
{
	lockdep_assert_held(&topic->channels->lock);

	mutex_lock(&topic->channels->refs->holders.lock);
	poolmem_seal_locked(topic);
	mutex_lock(&topic->holder.lock);
}

static void end_change(struct poolmem_channel *topic)
{
	mutex_unlock(&topic->holder.lock);
	mutex_unlock(&topic->channels->refs->holders.lock);
	poolmem_side_wake(&topic->senders);
}

int poolmem_topic_set_history(struct poolmem_channel *topic, unsigned int messages)
{
	struct poolmem_queued *history;
	const int err = poolmem_queue_alloc(topic->channels->refs->heap->meta, &history, messages);

	if (err)
		return err;

	begin_change(topic);
	topic->queue = history;
	WRITE_ONCE(topic->depth, messages);
	end_change(topic);
	return 0;
}

/* The oldest message of the history from which on all fit in @queue. */
static unsigned int find_start(const struct poolmem_channel *queue)
{
	const struct poolmem_channel *topic = queue->source;
	unsigned int start = topic->count;
	u64 bytes = 0;

	for (; start && topic->count - start < queue->depth; start--) {
		bytes += poolmem_queue_at(topic, start - 1)->bytes;
		if (queue->max_bytes && bytes > queue->max_bytes)
			break;
	}
	return start;
}

static void copy_history(struct poolmem_channel *queue)
{
	struct poolmem_batch batch = { .refs = queue->channels->refs };
	const struct poolmem_channel *topic = queue->source;
	unsigned int i;

	mutex_lock(&queue->holder.lock);
	for (i = find_start(queue); i < topic->count; i++) {
		const struct poolmem_queued *message = poolmem_queue_at(topic, i);

		if (message->buffer)
			poolmem_buffer_get(&batch, message->buffer, 1);
		poolmem_queue_push(queue, message);
		poolmem_batch_step(&batch);
	}
	queue->skipped = topic->sent - queue->sent;
	poolmem_batch_end(&batch);
	mutex_unlock(&queue->holder.lock);
}

void poolmem_topic_subscribe(struct poolmem_channel *queue)
{
	struct poolmem_channel *topic = queue->source;

	begin_change(topic);
	copy_history(queue);
	spin_lock(&topic->poll_lock);
	list_add_tail(&queue->queue_node, &topic->queues);
	WRITE_ONCE(topic->queue_count, topic->queue_count + 1);
	WRITE_ONCE(topic->receivers.ends, topic->queue_count);
	spin_unlock(&topic->poll_lock);
	end_change(topic);
}

void poolmem_topic_unsubscribe(struct poolmem_channel *queue)
{
	struct poolmem_channel *topic = queue->source;

	begin_change(topic);
	topic->dropped += READ_ONCE(queue->dropped);
	spin_lock(&topic->poll_lock);
	list_del(&queue->queue_node);
	WRITE_ONCE(topic->queue_count, topic->queue_count - 1);
	WRITE_ONCE(topic->receivers.ends, topic->queue_count);
	spin_unlock(&topic->poll_lock);
	end_change(topic);
}
