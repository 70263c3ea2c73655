/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_QUEUE_H
#define POOLMEM_QUEUE_H

#include "ipc/channel.h"
#include "ref/meter.h"

static inline struct poolmem_queued *poolmem_queue_at(const struct poolmem_channel *queue,
						      unsigned int position)
{
	const unsigned int index = queue->head + position;

	return &queue->queue[index < queue->depth ? index : index - queue->depth];
}

static inline u64 poolmem_queued_size(const struct poolmem_queued *message)
{
	return message->buffer ? poolmem_buffer_size(message->buffer) : 0;
}

/* The caller has the lock of the queue's source, which may be the same one. */
static inline void poolmem_queue_lock(struct poolmem_channel *queue)
{
	if (queue->source != queue)
		mutex_lock(&queue->holder.lock);
}

static inline void poolmem_queue_unlock(struct poolmem_channel *queue)
{
	if (queue->source != queue)
		mutex_unlock(&queue->holder.lock);
}

int __must_check poolmem_queue_alloc(struct poolmem_meta *meta, struct poolmem_queued **messages,
				     unsigned int depth);
void poolmem_queue_free(struct poolmem_meta *meta, struct poolmem_queued *messages,
			unsigned int depth);

/* The next four need the queue's lock. */

/* Takes over one reference to @message's buffer. The queue must have room. */
void poolmem_queue_push(struct poolmem_channel *queue, const struct poolmem_queued *message);

/* Both remove the oldest message, and its reference. The second counts it as dropped. */
void poolmem_queue_pop(struct poolmem_batch *batch, struct poolmem_channel *queue);
void poolmem_queue_drop(struct poolmem_batch *batch, struct poolmem_channel *queue);

/* As a push, but a lossy queue makes room by dropping; perhaps that very message. */
void poolmem_queue_force(struct poolmem_batch *batch, struct poolmem_channel *queue,
			 const struct poolmem_queued *message);

/*
 * Could each queue of @source take a message of @bytes? Gives 0, -EAGAIN, or -EMSGSIZE if
 * one never could. It does not sleep.
 */
int __must_check poolmem_queue_find_room(struct poolmem_channel *source, u64 bytes);

/* What the receiving ends of @queue still hold: the least of one, and the sum. */
u64 poolmem_queue_least_held(const struct poolmem_channel *queue);
u64 poolmem_queue_all_held(const struct poolmem_channel *queue);

#endif
