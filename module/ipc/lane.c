// SPDX-License-Identifier: GPL-2.0-only
/* Making a lane, and waiting on one. */

#include "ipc/lane.h"

#include "ipc/loans.h"
#include "ipc/offer.h"
#include "os/barrier.h"
#include "os/room.h"
#include "ref/hold.h"

#define SENDER_OFFSET	PAGE_ALIGN(sizeof(struct poolmem_lane_control))
#define RECEIVER_OFFSET	(SENDER_OFFSET + PAGE_ALIGN(sizeof(struct poolmem_lane_sender)))
#define LENGTH		(RECEIVER_OFFSET + PAGE_ALIGN(sizeof(struct poolmem_lane_receiver)))

/* Both sides read the flags for every message, so the line is written only if they change. */
static void assign_flags(struct poolmem_lane *lane, u32 flags, bool set)
{
	const u32 old = lane->control->flags, new = set ? old | flags : old & ~flags;

	lockdep_assert_held(&lane->channel->lane_lock);

	/* Pairs with the sides' acquire: the verdicts are visible before SEALED is. */
	if (new != old)
		smp_store_release(&lane->control->flags, new);
}

void poolmem_lane_set_flags(struct poolmem_lane *lane, u32 flags)
{
	spin_lock(&lane->channel->lane_lock);
	assign_flags(lane, flags, true);
	spin_unlock(&lane->channel->lane_lock);
}

void poolmem_lane_note_queue(struct poolmem_channel *channel)
{
	struct poolmem_lane *lane = channel->lane;

	lockdep_assert_held(&channel->holder.lock);

	if (!channel->live_lane)
		return;

	spin_lock(&channel->lane_lock);
	WRITE_ONCE(lane->control->backlog, channel->count);
	assign_flags(lane, POOLMEM_LANE_USE_QUEUE, channel->count);
	spin_unlock(&channel->lane_lock);
}

static u32 wake_flag(bool of_sender)
{
	return of_sender ? POOLMEM_LANE_WAKE_SENDER : POOLMEM_LANE_WAKE_RECEIVER;
}

static bool is_ready(const struct poolmem_lane *lane, bool sends)
{
	const struct poolmem_channel *channel = lane->channel;
	const unsigned int backlog = READ_ONCE(channel->count);
	const u32 head = READ_ONCE(lane->received->head);

	if (!sends)
		return backlog || poolmem_lane_has_message(lane, head + 1);
	return (channel->flags & POOLMEM_CHANNEL_DROP_OLDEST) ||
	       READ_ONCE(lane->sent->tail) - head < channel->depth - backlog;
}

static void ask_for_wake(struct poolmem_lane *lane, bool sends)
{
	const u32 *is_unfenced = sends ? &lane->received->is_unfenced : &lane->sent->is_unfenced;

	if (lane->control->flags & wake_flag(sends))
		return;

	assign_flags(lane, wake_flag(sends), true);
	/* Pairs with the other side's fence: it sees the flag, or we see its progress, */
	smp_mb();
	/* or that it has given up its fences. Pairs with the release that takes them up again. */
	if (smp_load_acquire(is_unfenced))
		poolmem_barrier(sends ? lane->receiver.process : lane->sender.process);
}

bool poolmem_lane_poll(const struct poolmem_end *end)
{
	struct poolmem_channel *channel = end->channel;
	bool ready;

	if (!poolmem_lane_live_id(channel))
		return poolmem_end_is_ready(end);

	spin_lock(&channel->lane_lock);
	if (channel->live_lane) {
		if (wq_has_sleeper(&poolmem_end_side(end)->wait))
			ask_for_wake(channel->lane, end->sends);
		ready = is_ready(channel->lane, end->sends);
	} else {
		ready = poolmem_end_is_ready(end);
	}
	spin_unlock(&channel->lane_lock);
	return ready;
}

static bool wait_is_over(const struct poolmem_end *end, u32 id)
{
	return poolmem_lane_live_id(end->channel) != id || poolmem_lane_poll(end);
}

int poolmem_lane_wait(struct poolmem_end *end, u32 id)
{
	const u64 began = ktime_get_ns();

	if (poolmem_file_is_nonblocking(&end->file))
		return wait_is_over(end, id) ? 0 : -EAGAIN;
	return wait_event_interruptible(poolmem_end_side(end)->wait, wait_is_over(end, id)) ?:
	       min_t(u64, div_u64(ktime_get_ns() - began, NSEC_PER_USEC), INT_MAX);
}

/* An epoll entry stays on the wait queue, and is not polled again until it is woken. */
void poolmem_lane_wake(struct poolmem_end *end)
{
	struct poolmem_side *other = poolmem_end_other_side(end);
	struct poolmem_channel *channel = end->channel;

	poolmem_side_wake(other);
	spin_lock(&channel->lane_lock);
	if (channel->live_lane && !wq_has_sleeper(&other->wait))
		assign_flags(channel->lane, wake_flag(!end->sends), false);
	spin_unlock(&channel->lane_lock);
}

static void set_party(struct poolmem_lane_party *party, struct poolmem_holder *client,
		      struct poolmem_end *end)
{
	*party = (struct poolmem_lane_party){ client, end, get_pid(task_tgid(current)) };
}

void poolmem_lane_destroy(struct poolmem_channels *channels, struct poolmem_lane *lane)
{
	struct poolmem_meta *meta = channels->refs->heap->meta;

	if (lane->id)
		xa_erase(&channels->lanes, lane->id);
	poolmem_windows_put(lane->windows);
	put_pid(lane->sender.process);
	put_pid(lane->receiver.process);
	atomic64_sub(LENGTH, &meta->bytes);
	poolmem_meta_free(meta, lane, sizeof(*lane));
}

static struct poolmem_lane *create(struct poolmem_channel *channel, struct poolmem_windows *windows)
{
	struct poolmem_channels *channels = channel->channels;
	struct poolmem_meta *meta = channels->refs->heap->meta;
	struct poolmem_lane *lane = poolmem_meta_alloc(meta, sizeof(*lane));
	void *memory = poolmem_windows_memory(windows);
	u32 id;

	if (!lane)
		return NULL;

	atomic64_add(LENGTH, &meta->bytes);
	lane->windows = poolmem_windows_get(windows);
	if (xa_alloc_cyclic(&channels->lanes, &id, lane, xa_limit_31b, &channels->next_lane,
			    poolmem_room_gfp()) < 0) {
		poolmem_lane_destroy(channels, lane);
		return NULL;
	}

	lane->id = id;
	lane->refs = channels->refs;
	lane->channel = channel;
	lane->control = memory;
	lane->sent = memory + SENDER_OFFSET;
	lane->received = memory + RECEIVER_OFFSET;
	lane->control->flags = POOLMEM_LANE_USE_QUEUE;
	lane->control->depth = channel->depth;
	lane->control->channel_flags = channel->flags;
	return lane;
}

static int join_as_receiver(struct poolmem_holder *client, struct poolmem_end *end,
			    struct poolmem_windows *windows)
{
	struct poolmem_channel *channel = end->channel;
	struct poolmem_lane *lane;
	bool has_room;

	/* Loans do not count as references until the seal, which cannot refuse them. */
	mutex_lock(&client->lock);
	has_room = poolmem_hold_room(client) >= POOLMEM_LANE_SLOTS;
	mutex_unlock(&client->lock);
	if (channel->lane || !has_room)
		return -ESTALE;

	lane = create(channel, windows);
	if (!lane)
		return -ENOMEM;

	set_party(&lane->receiver, client, end);
	mutex_lock(&channel->holder.lock);
	channel->lane = lane;
	mutex_unlock(&channel->holder.lock);
	return 0;
}

static void go_live(struct poolmem_lane *lane)
{
	struct poolmem_channel *channel = lane->channel;

	mutex_lock(&channel->holder.lock);
	spin_lock(&channel->lane_lock);
	WRITE_ONCE(channel->live_lane, lane->id);
	/* Whoever already waits has not asked the lane for a wake-up. */
	assign_flags(lane, POOLMEM_LANE_WAKE_SENDER | POOLMEM_LANE_WAKE_RECEIVER, true);
	spin_unlock(&channel->lane_lock);
	poolmem_lane_note_queue(channel);
	mutex_unlock(&channel->holder.lock);

	/* Calls that sleep on the queue must move to the lane, or seal it. */
	poolmem_side_wake(&channel->receivers);
	poolmem_side_wake(&channel->senders);
}

static int join_as_sender(struct poolmem_holder *client, struct poolmem_end *end,
			  struct poolmem_windows **windows)
{
	struct poolmem_lane *lane = end->channel->lane;

	/* A waiter that comes later seals the lane under the lock that we hold. */
	if (!lane || lane->sender.client || poolmem_holder_is_awaited(client, lane->refs))
		return -ESTALE;

	*windows = poolmem_windows_get(lane->windows);
	set_party(&lane->sender, client, end);
	go_live(lane);
	return 0;
}

static int install(struct poolmem_windows *windows, bool sends, struct poolmem_ioc_lane *request)
{
	const struct poolmem_range senders = { SENDER_OFFSET, RECEIVER_OFFSET };
	const struct poolmem_range receivers = { RECEIVER_OFFSET, LENGTH };

	request->length = LENGTH;
	request->sender_offset = SENDER_OFFSET;
	request->receiver_offset = RECEIVER_OFFSET;
	return poolmem_window_install(windows, sends ? senders : receivers);
}

/* Making the memory and its descriptor may reclaim, so both are done with no lock held. */
int poolmem_lane_join(struct poolmem_holder *client, struct poolmem_end *end,
		      struct poolmem_ioc_lane *request)
{
	struct poolmem_refs *refs = end->channel->channels->refs;
	struct poolmem_windows *windows = NULL;
	int ret = -ESTALE;

	request->lane = 0;
	if (!poolmem_offer_accept(end, client))
		return -ESTALE;
	if (!end->sends) {
		windows = poolmem_room_make(LENGTH) ? poolmem_windows_create(LENGTH) : NULL;
		if (!windows)
			return -ENOMEM;
	}

	mutex_lock(&refs->holders.lock);
	/* A close since the caller looked the descriptor up has found no lane to seal. */
	if (poolmem_file_is_at(&end->file, request->channel))
		ret = end->sends ? join_as_sender(client, end, &windows) :
				   join_as_receiver(client, end, windows);
	if (!ret)
		request->lane = end->channel->lane->id;
	mutex_unlock(&refs->holders.lock);

	if (!ret) {
		poolmem_refs_arm_idle(refs);
		ret = install(windows, end->sends, request);
	}
	if (windows)
		poolmem_windows_put(windows);
	return ret;
}

void poolmem_lane_unlink(struct poolmem_lane *lane)
{
	struct poolmem_channel *channel = lane->channel;

	lockdep_assert_held(&channel->holder.lock);

	spin_lock(&channel->lane_lock);
	assign_flags(lane, POOLMEM_LANE_SEALED, true);
	/* Pairs with the acquire in poolmem_lane_live_id(). */
	smp_store_release(&channel->live_lane, 0);
	channel->lane = NULL;
	lane->channel = NULL;
	spin_unlock(&channel->lane_lock);
}
