// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sealing a lane: the one answer to anything that a lane cannot do.
 *
 *	side:   store its step; compiler barrier; if (SEALING) wait for the verdict
 *	kernel: set SEALING; barrier on the sides' CPUs; read the steps; give the verdicts
 *
 * So either the kernel sees a step, or its author sees the flag and learns from
 * the verdict whether the step counted. The kernel waits for no side.
 */

#include "ipc/seal.h"

#include "ipc/loans.h"
#include "ipc/offer.h"
#include "ipc/settle.h"
#include "os/barrier.h"

/* A busy lane is sealed if it has kept this many thread caches' worth of free buffers a while. */
#define SURPLUS_CACHES	4

static void interrupt_sides(const struct poolmem_lane *lane)
{
	const struct poolmem_seat *seat;

	poolmem_barrier(lane->sender.process);
	poolmem_for_each_seat(lane, seat) {
		if (seat == &lane->seats[seat->first_of_process] &&
		    seat->receiver.process != lane->sender.process)
			poolmem_barrier(seat->receiver.process);
		cond_resched();
	}
}

static void seal(struct poolmem_lane *lane)
{
	struct poolmem_channel *source = lane->channel;
	struct poolmem_seat *seat;

	poolmem_lane_set_flags(lane, POOLMEM_LANE_SEALING);
	if (lane->sender.client) {
		interrupt_sides(lane);
		poolmem_settle_loans(lane);
	}

	mutex_lock(&source->holder.lock);
	poolmem_offer_back_off(source, lane->sender.client ? lane->tail : 0);
	poolmem_lane_unlink(lane);
	poolmem_for_each_seat(lane, seat) {
		poolmem_queue_lock(seat->queue);
		seat->queue->seat = NULL;
		seat->queue->receivers.run = (struct poolmem_run){};
		poolmem_queue_unlock(seat->queue);
	}
	mutex_unlock(&source->holder.lock);

	poolmem_channel_wake_receivers(source);
	poolmem_side_wake(&source->senders);
}

/* @closing is a client that is, or NULL. */
static void seal_and_release(struct poolmem_channels *channels, struct poolmem_lane *lane,
			     const struct poolmem_holder *closing)
{
	lockdep_assert_held(&channels->refs->holders.lock);

	if (lane->channel)
		seal(lane);
	/* A sealed lane may outlive all but the receivers with a dispute. */
	lane->sender.client = NULL;
	if (poolmem_settle_disputes(lane, closing))
		poolmem_lane_destroy(channels, lane);
	cond_resched();
}

void poolmem_seal_locked(struct poolmem_channel *source)
{
	if (source->lane)
		seal_and_release(source->channels, source->lane, NULL);
}

void poolmem_seal_channel(struct poolmem_channel *source)
{
	struct poolmem_holders *holders = &source->channels->refs->holders;

	mutex_lock(&holders->lock);
	if (source->live_lane)
		poolmem_seal_locked(source);
	mutex_unlock(&holders->lock);
}

void poolmem_seal_end(struct poolmem_end *end, const struct pid *process)
{
	struct poolmem_channel *channel = end->channel;
	struct poolmem_holders *holders = &channel->channels->refs->holders;
	const struct poolmem_lane_party *party = NULL;

	mutex_lock(&holders->lock);
	if (end->sends && channel->lane)
		party = &channel->lane->sender;
	else if (!end->sends && channel->seat)
		party = &channel->seat->receiver;
	if (party && party->end == end && (!process || party->process == process))
		poolmem_seal_locked(channel->source);
	mutex_unlock(&holders->lock);
}

static bool is_party(const struct poolmem_lane *lane, const struct poolmem_holder *client)
{
	return lane->sender.client == client || poolmem_lane_seats(lane, client);
}

void poolmem_seal_one(struct poolmem_channels *channels, const struct poolmem_holder *client,
		      u32 id)
{
	struct poolmem_lane *lane;

	mutex_lock(&channels->refs->holders.lock);
	lane = xa_load(&channels->lanes, id);
	if (lane && is_party(lane, client))
		seal_and_release(channels, lane, NULL);
	mutex_unlock(&channels->refs->holders.lock);
}

void poolmem_seal_client(struct poolmem_channels *channels, const struct poolmem_holder *client,
			 bool is_closing)
{
	struct poolmem_lane *lane;
	unsigned long id;

	mutex_lock(&channels->refs->holders.lock);
	poolmem_for_each_lane(channels, id, lane)
		if (is_party(lane, client))
			seal_and_release(channels, lane, is_closing ? client : NULL);
	mutex_unlock(&channels->refs->holders.lock);
}

void poolmem_seal_pinning(struct poolmem_channels *channels, u64 offset)
{
	struct poolmem_lane *lane;
	unsigned long id;

	mutex_lock(&channels->refs->holders.lock);
	poolmem_for_each_lane(channels, id, lane)
		if (poolmem_loans_include(lane, offset))
			seal_and_release(channels, lane, NULL);
	mutex_unlock(&channels->refs->holders.lock);
}

/* For each tick of the idle timer. */
static bool is_idle_or_oversized(struct poolmem_lane *lane)
{
	const u64 most = SURPLUS_CACHES * poolmem_setting_bytes(cache);
	struct poolmem_loan_totals totals = {};
	const struct poolmem_seat *seat;
	u32 progress;

	poolmem_loans_read_position(lane);
	/* Never 0, so that a new lane survives its first tick. */
	progress = lane->tail * 2 + 1;
	poolmem_for_each_seat(lane, seat)
		progress += (seat->head + 1) * 2;
	if (progress == lane->last_progress || !poolmem_lanes_are_allowed())
		return true;
	lane->last_progress = progress;

	if (READ_ONCE(lane->bound_bytes) > most)
		poolmem_loans_count(lane, NULL, &totals);
	if (totals.bytes[POOLMEM_LOAN_RETURNED] + totals.bytes[POOLMEM_LOAN_ORPHANED] <= most)
		lane->surplus_ticks = 0;
	return ++lane->surplus_ticks > POOLMEM_TICKS_PER_IDLE_TIME;
}

static bool must_seal(struct poolmem_lane *lane, enum poolmem_recall_reason reason)
{
	if (!lane->channel || reason == POOLMEM_RECALL_FOR_ALL)
		return true;
	if (reason == POOLMEM_RECALL_FOR_IDLE)
		return is_idle_or_oversized(lane);
	return lane->sender.client && poolmem_holder_is_awaited(lane->sender.client, lane->refs);
}

bool poolmem_seal_for_recall(struct poolmem_channels *channels, enum poolmem_recall_reason reason)
{
	struct poolmem_lane *lane;
	bool any_left = false;
	unsigned long id;

	mutex_lock(&channels->refs->holders.lock);
	poolmem_for_each_lane(channels, id, lane) {
		if (must_seal(lane, reason))
			seal_and_release(channels, lane, NULL);
		else
			any_left = true;
	}
	mutex_unlock(&channels->refs->holders.lock);
	return any_left;
}
