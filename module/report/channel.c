// SPDX-License-Identifier: GPL-2.0-only
/* The records that describe channels. */

#include "report/channel.h"

#include "ipc/loans.h"
#include "report/loans.h"
#include "report/record.h"

static void describe(struct poolmem_channel *channel, struct poolmem_channel_record *record)
{
	const struct poolmem_channel *source = channel->source, *queue;

	lockdep_assert_held(&channel->channels->refs->holders.lock);

	mutex_lock(&channel->holder.lock);
	record->id = channel->holder.id;
	record->queued_bytes = channel->holder.bytes;
	record->sent = channel->sent;
	record->received = channel->received;
	record->dropped = channel->dropped;
	record->depth = channel->depth;
	record->queued = channel->count;
	record->senders = READ_ONCE(source->senders.ends);
	record->receivers = channel->receivers.ends;
	record->flags = channel->flags;
	memcpy(record->name, channel->name, sizeof(record->name));
	record->max_bytes = channel->max_bytes;
	record->held_bytes = poolmem_queue_all_held(channel);
	if (channel != source) {
		record->topic = source->holder.id;
		poolmem_identity_describe(&list_first_entry(&channel->ends, struct poolmem_end,
							    node)->identity, &record->owner);
	}
	if (poolmem_channel_is_topic(channel))
		poolmem_for_each_queue(channel, queue)
			record->dropped += READ_ONCE(queue->dropped);
	mutex_unlock(&channel->holder.lock);
	poolmem_report_lane_in_channel(channel, record);
}

static void add_channel(struct poolmem_channel *channel, struct poolmem_vector *out)
{
	struct poolmem_channel_record *record =
		poolmem_record_add(out, POOLMEM_RECORD_CHANNEL, sizeof(*record));
	struct poolmem_holders *holders = &channel->channels->refs->holders;

	if (!record)
		return;
	mutex_lock(&holders->lock);
	describe(channel, record);
	mutex_unlock(&holders->lock);
}

static u32 count_queued(const struct poolmem_channel *queue, const struct poolmem_lane *lane)
{
	const u32 lent = lane ? lane->tail - min(queue->seat->head, lane->tail) : 0;

	return min(READ_ONCE(queue->count) + lent, queue->depth);
}

void poolmem_report_status(struct poolmem_channel *channel, struct poolmem_ioc_status *status)
{
	struct poolmem_holders *holders = &channel->channels->refs->holders;
	const struct poolmem_channel *source = channel->source, *queue;
	struct poolmem_lane *lane;

	mutex_lock(&holders->lock);
	lane = source->live_lane ? source->lane : NULL;
	if (lane)
		poolmem_loans_read_position(lane);

	status->senders = READ_ONCE(source->senders.ends);
	status->receivers = READ_ONCE(source->receivers.ends);
	status->dropped = READ_ONCE(channel->dropped);
	if (poolmem_channel_is_topic(channel)) {
		status->queued = 0;
		poolmem_for_each_queue(channel, queue) {
			status->queued = max(status->queued, count_queued(queue, lane));
			status->dropped += READ_ONCE(queue->dropped);
		}
	} else {
		status->queued = count_queued(channel, lane);
	}
	mutex_unlock(&holders->lock);
}

static void add_ends(struct poolmem_channel *channel, struct poolmem_vector *out)
{
	struct poolmem_end_record *record;
	const struct poolmem_end *end;

	list_for_each_entry(end, &channel->ends, node) {
		record = poolmem_record_add(out, POOLMEM_RECORD_END, sizeof(*record));
		if (!record)
			return;
		mutex_lock(&channel->holder.lock);
		record->channel = channel->holder.id;
		record->id = end->id;
		record->client = end->client;
		record->flags = end->sends ? POOLMEM_END_SEND : 0;
		poolmem_identity_describe(&end->identity, &record->owner);
		mutex_unlock(&channel->holder.lock);
		cond_resched();
	}
}

static void add_each(struct poolmem_channels *channels, struct poolmem_vector *out,
		     void (*add)(struct poolmem_channel *, struct poolmem_vector *))
{
	struct poolmem_channel *channel;
	unsigned long id;

	mutex_lock(&channels->lock);
	xa_for_each(&channels->all, id, channel) {
		add(channel, out);
		cond_resched();
	}
	mutex_unlock(&channels->lock);
}

void poolmem_report_channels(struct poolmem_channels *channels, struct poolmem_vector *out)
{
	add_each(channels, out, add_channel);
}

void poolmem_report_ends(struct poolmem_channels *channels, struct poolmem_vector *out)
{
	add_each(channels, out, add_ends);
}
