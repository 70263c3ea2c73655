// SPDX-License-Identifier: GPL-2.0-only
/* A sender's waits: for receivers to come, and to take what it has sent. */

#include "ipc/drain.h"

#include "ipc/seal.h"
#include "util/timeout.h"

static bool has_left_queue(struct poolmem_channel *source, u64 messages)
{
	const struct poolmem_channel *queue;
	bool has_left = true;

	spin_lock(&source->poll_lock);
	poolmem_for_each_queue(source, queue)
		has_left &= queue->skipped + READ_ONCE(queue->received) +
			    READ_ONCE(queue->dropped) >= messages;
	spin_unlock(&source->poll_lock);
	return has_left;
}

int poolmem_end_drain(struct poolmem_end *end, s32 timeout_ms)
{
	struct poolmem_channel *channel = end->channel;
	int err = -EAGAIN;
	u64 messages;

	if (poolmem_lane_live_id(channel))
		poolmem_seal_end(end, NULL);
	mutex_lock(&channel->holder.lock);
	messages = end->last_sent;
	mutex_unlock(&channel->holder.lock);

	if (timeout_ms)
		err = poolmem_wait_ms(channel->senders.wait,
				      has_left_queue(channel, messages) ||
				      poolmem_end_is_alone(end), timeout_ms);
	/* If the wait ended with messages still queued, the last receiver had left. */
	if (!err || poolmem_end_is_alone(end))
		err = -EPIPE;
	return has_left_queue(channel, messages) ? 0 : err;
}

int poolmem_end_await(struct poolmem_end *end, unsigned int receivers, s32 timeout_ms)
{
	WRITE_ONCE(end->awaited, 0);
	if (poolmem_end_has_receivers(end, receivers))
		return 0;
	if (timeout_ms)
		return poolmem_wait_ms(end->channel->senders.wait,
				       poolmem_end_has_receivers(end, receivers), timeout_ms);

	WRITE_ONCE(end->awaited, receivers);
	/* The last of them may have come since the look, and found an epoll entry not ready. */
	poolmem_side_wake(&end->channel->senders);
	return -EAGAIN;
}
