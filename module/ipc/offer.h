/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_OFFER_H
#define POOLMEM_IPC_OFFER_H

#include "ipc/end.h"

/*
 * Notes that @thread of @client has moved @count messages by ioctl; a @thread of 0
 * cannot use a lane. Returns whether to offer it one. Needs the channel's lock.
 */
bool poolmem_offer_note_use(struct poolmem_end *end, const struct poolmem_holder *client,
			    u32 thread, unsigned int count);

/* Uses up the offer, and returns whether there was one. */
bool poolmem_offer_accept(struct poolmem_end *end, const struct poolmem_holder *client);

/* After a seal. Needs the lock of @channel, which is a source. */
void poolmem_offer_back_off(struct poolmem_channel *channel, u32 messages_carried);

/* A seal finds the history in the ring. */
static inline bool poolmem_offer_suits(const struct poolmem_channel *source)
{
	return !poolmem_channel_is_topic(source) ||
	       (READ_ONCE(source->queue_count) <= POOLMEM_LANE_SEATS &&
		READ_ONCE(source->depth) <= POOLMEM_LANE_ENTRIES / 2);
}

/* A lane's messages would not reach the tracepoints. */
static inline bool poolmem_lanes_are_allowed(void)
{
	return poolmem_setting(lane_after) && !trace_poolmem_send_enabled() &&
	       !trace_poolmem_receive_enabled();
}

#endif
