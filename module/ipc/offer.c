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

bool poolmem_offer_note_use(struct poolmem_end *end, const struct poolmem_holder *client,
			    u32 thread, unsigned int count)
{
	struct poolmem_channel *source = end->channel->source;
	struct poolmem_run *run = &poolmem_end_side(end)->run;
	bool is_steady;

	lockdep_assert_held(&end->channel->holder.lock);

	if (!thread || run->client != client->key || run->thread != thread)
		*run = (struct poolmem_run){ .client = client->key, .thread = thread };
	run->messages += thread ? count : 0;
	is_steady = run->messages >> READ_ONCE(source->lane_doublings) >= poolmem_setting(lane_after);
	if (end->sends && is_steady != source->has_steady_sender)
		WRITE_ONCE(source->has_steady_sender, is_steady);
	if (!is_steady || !poolmem_lanes_are_allowed() || !poolmem_offer_suits(source))
		return false;

	if (end->sends ? !READ_ONCE(source->lane_is_full) :
			 end->channel->seat || !READ_ONCE(source->has_steady_sender))
		return false;
	run->messages = 0;
	run->is_offered = true;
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
	WRITE_ONCE(channel->has_steady_sender, false);
	if (messages_carried >= PAYS_OFF_AFTER)
		WRITE_ONCE(channel->lane_doublings, 0);
	else if (channel->lane_doublings < MOST_DOUBLINGS)
		WRITE_ONCE(channel->lane_doublings, channel->lane_doublings + 1);
}
