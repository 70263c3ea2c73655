// SPDX-License-Identifier: GPL-2.0-only
/* Taking up the offer of a lane. The receivers come first, and the sender makes it live. */

#include "ipc/join.h"

#include "ipc/lane.h"
#include "ipc/offer.h"
#include "os/room.h"
#include "ref/hold.h"

static void set_party(struct poolmem_lane_party *party, struct poolmem_holder *client,
		      struct poolmem_end *end)
{
	*party = (struct poolmem_lane_party){ client, end, get_pid(task_tgid(current)) };
}

/* A receiver that could go from one disputed lane to the next would pin ever more. */
static bool has_dispute(struct poolmem_channels *channels, const struct poolmem_holder *client)
{
	struct poolmem_lane *lane;
	unsigned long id;

	poolmem_for_each_lane(channels, id, lane)
		if (!lane->channel && poolmem_lane_seats(lane, client))
			return true;
	return false;
}

static bool may_sit(const struct poolmem_lane *lane, struct poolmem_holder *client)
{
	bool has_room;

	/* A client can borrow a buffer only once at a time. */
	if (lane && poolmem_lane_seats(lane, client))
		return false;

	/* Loans do not count as references until the seal, which cannot refuse them. */
	mutex_lock(&client->lock);
	has_room = poolmem_hold_room(client) >= POOLMEM_LANE_SLOTS;
	mutex_unlock(&client->lock);
	return has_room;
}

/* @windows has room for @seats, and is for a new lane. It is NULL if there seemed to be one. */
static struct poolmem_lane *join_as_receiver(struct poolmem_holder *client, struct poolmem_end *end,
					     struct poolmem_windows *windows, unsigned int seats)
{
	struct poolmem_channel *queue = end->channel, *source = queue->source;
	struct poolmem_lane *lane = source->lane;
	struct poolmem_seat *seat;

	if (queue->seat || !may_sit(lane, client) || !poolmem_offer_suits(source) ||
	    has_dispute(source->channels, client) ||
	    (!lane && (!windows || seats != source->queue_count)))
		return ERR_PTR(-ESTALE);
	lane = lane ?: poolmem_lane_create(source, windows);
	if (!lane)
		return ERR_PTR(-ENOMEM);

	seat = &lane->seats[lane->seated++];
	set_party(&seat->receiver, client, end);
	while (lane->seats[seat->first_of_process].receiver.process != seat->receiver.process)
		seat->first_of_process++;
	seat->queue = queue;
	seat->shared->channel_flags = queue->flags;
	seat->shared->depth = queue->depth;
	mutex_lock(&queue->holder.lock);
	queue->seat = seat;
	mutex_unlock(&queue->holder.lock);
	WRITE_ONCE(source->lane_is_full, lane->seated == lane->seat_count);
	return lane;
}

static struct poolmem_lane *join_as_sender(struct poolmem_holder *client, struct poolmem_end *end)
{
	struct poolmem_channel *source = end->channel;
	struct poolmem_lane *lane = source->lane;

	/* A waiter that comes later seals the lane under the lock that we hold. */
	if (!source->lane_is_full || lane->sender.client ||
	    poolmem_holder_is_awaited(client, lane->refs))
		return ERR_PTR(-ESTALE);

	set_party(&lane->sender, client, end);
	mutex_lock(&source->holder.lock);
	poolmem_lane_go_live(lane);
	mutex_unlock(&source->holder.lock);

	/* Calls that sleep on a queue must move to the lane, or seal it. */
	poolmem_channel_wake_receivers(source);
	poolmem_side_wake(&source->senders);
	return lane;
}

/* Returns the lane's memory with a reference. */
static struct poolmem_windows *describe(const struct poolmem_lane *lane,
					struct poolmem_ioc_lane *request)
{
	request->lane = lane->id;
	request->length = poolmem_lane_length(lane->seat_count);
	request->sender_offset = poolmem_lane_sender_offset(lane->seat_count);
	request->receiver_offset = poolmem_lane_receiver_offset(lane->seat_count, 0);
	request->receiver_length = POOLMEM_LANE_RECEIVER_LENGTH;
	request->seat = lane->sender.client ? 0 : lane->seated - 1;
	return poolmem_windows_get(lane->windows);
}

static struct poolmem_range own_region(const struct poolmem_ioc_lane *request, bool sends)
{
	const u64 start = request->receiver_offset + request->seat * request->receiver_length;

	if (sends)
		return (struct poolmem_range){ request->sender_offset, request->receiver_offset };
	return (struct poolmem_range){ start, start + request->receiver_length };
}

/* Making the memory and its descriptor may reclaim, so both are done with no lock held. */
int poolmem_lane_join(struct poolmem_holder *client, struct poolmem_end *end,
		      struct poolmem_ioc_lane *request)
{
	struct poolmem_channel *source = end->channel->source;
	const unsigned int seats = READ_ONCE(source->queue_count);
	struct poolmem_refs *refs = source->channels->refs;
	struct poolmem_windows *spare = NULL, *windows = NULL;
	struct poolmem_lane *lane = ERR_PTR(-ESTALE);
	int ret;

	request->lane = 0;
	if (!poolmem_offer_accept(end, client) || seats > POOLMEM_LANE_SEATS)
		return -ESTALE;
	if (!end->sends && !READ_ONCE(source->lane)) {
		if (poolmem_room_make(poolmem_lane_length(seats)))
			spare = poolmem_windows_create(poolmem_lane_length(seats));
		if (!spare)
			return -ENOMEM;
	}

	mutex_lock(&refs->holders.lock);
	/* A close since the caller looked the descriptor up has found no lane to seal. */
	if (poolmem_file_is_at(&end->file, request->channel))
		lane = end->sends ? join_as_sender(client, end) :
				    join_as_receiver(client, end, spare, seats);
	ret = PTR_ERR_OR_ZERO(lane);
	if (!ret)
		windows = describe(lane, request);
	mutex_unlock(&refs->holders.lock);

	if (spare)
		poolmem_windows_put(spare);
	if (ret)
		return ret;

	poolmem_refs_arm_idle(refs);
	ret = poolmem_window_install(windows, own_region(request, end->sends));
	poolmem_windows_put(windows);
	return ret;
}
