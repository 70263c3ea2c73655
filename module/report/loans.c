// SPDX-License-Identifier: GPL-2.0-only
/* Showing lent buffers where their users think that they are. */

#include "report/loans.h"

#include "ipc/loans.h"

/* The sides go on meanwhile, and a dishonest one can claim anything. */
static void subtract(u64 *from, u64 amount)
{
	*from -= min(*from, amount);
}

static u64 free_of(const u64 *by_loan)
{
	return by_loan[POOLMEM_LOAN_RETURNED] + by_loan[POOLMEM_LOAN_ORPHANED];
}

static u64 lent_of(const u64 *by_loan)
{
	return by_loan[POOLMEM_LOAN_QUEUED] + by_loan[POOLMEM_LOAN_TAKEN] +
	       by_loan[POOLMEM_LOAN_HISTORY] + by_loan[POOLMEM_LOAN_RETURNED];
}

void poolmem_report_lanes_in_totals(struct poolmem_channels *channels,
				    struct poolmem_totals *totals)
{
	struct poolmem_loan_totals loans = {};
	struct poolmem_lane *lane;
	unsigned long id;

	totals->lane_messages = channels->lane_messages;
	poolmem_for_each_lane(channels, id, lane) {
		if (!lane->sender.client)
			continue;
		totals->lanes++;
		poolmem_loans_count(lane, NULL, &loans);
		totals->lane_messages += lane->tail;
	}
	totals->cached_bytes += free_of(loans.bytes);
	subtract(&totals->used_bytes, free_of(loans.bytes));
	subtract(&totals->buffers, free_of(loans.buffers));
}

/* Adds up the lanes in which @holder has each role. */
struct roles {
	struct poolmem_loan_totals sender, topic, receiver, queue;
};

static struct roles count_roles(struct poolmem_channels *channels,
				const struct poolmem_holder *holder)
{
	struct poolmem_lane *lane;
	const struct poolmem_seat *seat;
	struct roles roles = {};
	unsigned long id;

	poolmem_for_each_lane(channels, id, lane) {
		if (lane->sender.client == holder)
			poolmem_loans_count(lane, NULL, &roles.sender);
		if (lane->channel && &lane->channel->holder == holder && lane->control->history)
			poolmem_loans_count(lane, NULL, &roles.topic);
		poolmem_for_each_seat(lane, seat) {
			if (seat->receiver.client == holder)
				poolmem_loans_count(lane, seat, &roles.receiver);
			if (lane->channel && &seat->queue->holder == holder)
				poolmem_loans_count(lane, seat, &roles.queue);
		}
	}
	return roles;
}

void poolmem_report_lanes_in_client(struct poolmem_channels *channels,
				    const struct poolmem_holder *client,
				    struct poolmem_client_record *record)
{
	const struct roles roles = count_roles(channels, client);

	subtract(&record->held_bytes, lent_of(roles.sender.bytes));
	subtract(&record->held_buffers, lent_of(roles.sender.buffers));
	record->held_bytes += roles.receiver.bytes[POOLMEM_LOAN_TAKEN];
	record->held_buffers += roles.receiver.buffers[POOLMEM_LOAN_TAKEN];
	record->cached_bytes += free_of(roles.sender.bytes);
}

u64 poolmem_report_lanes_in_holder(struct poolmem_channels *channels,
				   const struct poolmem_holder *holder, u64 bytes)
{
	const struct roles roles = count_roles(channels, holder);

	subtract(&bytes, lent_of(roles.sender.bytes));
	return bytes + free_of(roles.sender.bytes) + roles.receiver.bytes[POOLMEM_LOAN_TAKEN] +
	       roles.queue.bytes[POOLMEM_LOAN_QUEUED] + roles.topic.bytes[POOLMEM_LOAN_HISTORY];
}

void poolmem_report_lane_in_channel(const struct poolmem_channel *channel,
				    struct poolmem_channel_record *record)
{
	struct poolmem_lane *lane = channel->source->lane;
	struct poolmem_loan_totals loans = {};
	u32 head;

	if (!channel->source->live_lane)
		return;

	poolmem_loans_count(lane, channel->seat, &loans);
	record->flags |= POOLMEM_CHANNEL_HAS_LANE;
	record->sent += lane->tail;
	if (poolmem_channel_is_topic(channel)) {
		record->queued = min(record->queued + lane->tail, channel->depth);
		record->queued_bytes += loans.bytes[POOLMEM_LOAN_HISTORY];
		return;
	}

	head = min(channel->seat->head, lane->tail);
	record->received += head;
	record->queued = min(record->queued + lane->tail - head, channel->depth);
	record->queued_bytes += loans.bytes[POOLMEM_LOAN_QUEUED];
	if (poolmem_channel_is_metered(channel))
		record->held_bytes += loans.bytes[POOLMEM_LOAN_TAKEN];
}

u64 poolmem_report_count_pins(struct poolmem_channels *channels)
{
	struct poolmem_lane *lane;
	const struct poolmem_seat *seat;
	unsigned long id;
	u64 pins = 0;

	poolmem_for_each_lane(channels, id, lane) {
		pins += lane->channel ? READ_ONCE(lane->bound) : 0;
		poolmem_for_each_seat(lane, seat)
			pins += bitmap_weight(seat->disputed, POOLMEM_LANE_SLOTS);
	}
	return pins;
}
