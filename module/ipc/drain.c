// SPDX-License-Identifier: GPL-2.0-only
/* Waiting until what was sent has been taken. */

#include "ipc/drain.h"

#include "ipc/seal.h"
#include "util/timeout.h"

static bool has_left_queue(const struct poolmem_channel *channel, u64 messages)
{
	return READ_ONCE(channel->received) + READ_ONCE(channel->dropped) >= messages;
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
