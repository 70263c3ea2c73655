// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to offer a lane.
 *
 * Making and sealing one costs as much as some hundred messages save. So it is
 * offered only after one thread has sent, and one has received, a run of messages.
 * Each lane that is sealed before it has paid off doubles the length of that run.
 */

#include "ipc/offer.h"

#define PAYS_OFF_AFTER	1024
#define MOST_DOUBLINGS	10

static bool has_run(const struct poolmem_channel *channel, const struct poolmem_side *side)
{
	return side->run.messages >> channel->lane_doublings >= poolmem_setting(lane_after);
}

bool poolmem_offer_note_use(struct poolmem_end *end, const struct poolmem_holder *client,
			    u32 thread, unsigned int count)
{
	struct poolmem_channel *channel = end->channel;
	struct poolmem_side *side = poolmem_end_side(end);

	lockdep_assert_held(&channel->holder.lock);

	if (!thread || side->run.client != client->key || side->run.thread != thread)
		side->run = (struct poolmem_run){ .client = client->key, .thread = thread };
	side->run.messages += thread ? count : 0;
	if (!has_run(channel, side) || channel->live_lane || !poolmem_lanes_are_allowed())
		return false;

	/* The receiver joins first, so that the lane can go live when the sender does. */
	if (end->sends ? !channel->lane : channel->lane || !has_run(channel, &channel->senders))
		return false;
	side->run.messages = 0;
	side->run.is_offered = true;
	return true;
}

bool poolmem_offer_accept(struct poolmem_end *end, const struct poolmem_holder *client)
{
	struct poolmem_run *run = &poolmem_end_side(end)->run;
	bool is_offered;

	mutex_lock(&end->channel->holder.lock);
	is_offered = run->is_offered && run->client == client->key;
	run->is_offered &= !is_offered;
	mutex_unlock(&end->channel->holder.lock);
	return is_offered && poolmem_lanes_are_allowed();
}

void poolmem_offer_back_off(struct poolmem_channel *channel, u32 messages_carried)
{
	lockdep_assert_held(&channel->holder.lock);

	channel->senders.run = (struct poolmem_run){};
	channel->receivers.run = (struct poolmem_run){};
	if (messages_carried >= PAYS_OFF_AFTER)
		channel->lane_doublings = 0;
	else if (channel->lane_doublings < MOST_DOUBLINGS)
		channel->lane_doublings++;
}
