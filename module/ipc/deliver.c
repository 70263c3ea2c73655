// SPDX-License-Identifier: GPL-2.0-only
/* Adding one message to all queues of a source. */

#include "ipc/deliver.h"

#include "ipc/queue.h"

static void add_size(struct poolmem_buffer *buffer, void *bytes)
{
	*(u64 *)bytes += poolmem_buffer_size(buffer);
}

static u64 measure(struct poolmem_batch *batch, const struct poolmem_channel *source,
		   const struct poolmem_queued *message)
{
	struct poolmem_links *links = &batch->refs->links;
	u64 bytes = poolmem_queued_size(message);

	if (!bytes || !poolmem_channel_is_metered(source) || !READ_ONCE(message->buffer->links))
		return bytes;

	poolmem_batch_unlock(batch);
	poolmem_link_begin_walk(links);
	poolmem_link_visit_below(links, message->buffer, add_size, &bytes);
	poolmem_link_end_walk(links);
	return bytes;
}

void poolmem_deliver_to_history(struct poolmem_batch *batch, struct poolmem_channel *topic,
				const struct poolmem_queued *message)
{
	if (message->buffer)
		poolmem_buffer_get(batch, message->buffer, 1);
	if (topic->count == topic->depth)
		poolmem_queue_pop(batch, topic);
	poolmem_queue_push(topic, message);
}

static void broadcast(struct poolmem_batch *batch, struct poolmem_channel *topic,
		      const struct poolmem_queued *message)
{
	struct poolmem_channel *queue;

	poolmem_for_each_queue(topic, queue) {
		poolmem_batch_unlock(batch);
		mutex_lock(&queue->holder.lock);
		poolmem_queue_force(batch, queue, message);
		mutex_unlock(&queue->holder.lock);
		cond_resched();
	}
	if (topic->depth)
		poolmem_deliver_to_history(batch, topic, message);
	else
		topic->sent++;
}

int poolmem_deliver(struct poolmem_batch *batch, struct poolmem_channel *source,
		    struct poolmem_queued *message)
{
	int err;

	lockdep_assert_held(&source->holder.lock);

	/* Only senders take room away, so it lasts. */
	message->bytes = measure(batch, source, message);
	err = poolmem_queue_find_room(source, message->bytes);
	if (err)
		return err;

	if (message->buffer)
		poolmem_buffer_get(batch, message->buffer, source->queue_count);
	if (poolmem_channel_is_topic(source))
		broadcast(batch, source, message);
	else
		poolmem_queue_force(batch, source, message);
	return 0;
}
