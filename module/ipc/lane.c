// SPDX-License-Identifier: GPL-2.0-only
/* A lane's life, and waiting on one. */

#include "ipc/lane.h"

#include "ipc/loans.h"
#include "os/barrier.h"
#include "os/room.h"
#include "util/timeout.h"

/* All sides read the flags for every message, so the line is written only if they change. */
static void assign_flags(struct poolmem_lane *lane, u32 flags, bool set)
{
	const u32 old = lane->control->flags, new = set ? old | flags : old & ~flags;

	lockdep_assert_held(&lane->channel->poll_lock);

	if (new == old)
		return;
	/* Pairs with the sides' acquire: backlogs come before LIVE, and verdicts before SEALED. */
	smp_store_release(&lane->control->flags, new);
}

void poolmem_lane_set_flags(struct poolmem_lane *lane, u32 flags)
{
	spin_lock(&lane->channel->poll_lock);
	assign_flags(lane, flags, true);
	spin_unlock(&lane->channel->poll_lock);
}

void poolmem_lane_note_queue(const struct poolmem_channel *queue)
{
	lockdep_assert_held(&queue->holder.lock);

	if (queue->seat)
		WRITE_ONCE(queue->seat->shared->backlog, queue->count);
}

static u32 wake_flag(bool of_sender)
{
	return of_sender ? POOLMEM_LANE_WAKE_SENDER : POOLMEM_LANE_WAKE_RECEIVER;
}

static bool has_room(const struct poolmem_lane *lane)
{
	const struct poolmem_seat *seat;

	poolmem_for_each_seat(lane, seat) {
		const struct poolmem_channel *queue = seat->queue;
		/* With the head first, it is never past the tail. Pairs with the release of it. */
		const u32 head = smp_load_acquire(&seat->received->head);

		if (!poolmem_channel_is_lossy(queue) &&
		    (s32)(READ_ONCE(lane->sent->tail) - head) >=
		    (s32)(queue->depth - READ_ONCE(queue->count)))
			return false;
	}
	return true;
}

static bool has_message(const struct poolmem_lane *lane, const struct poolmem_channel *queue)
{
	return READ_ONCE(queue->count) ||
	       poolmem_lane_has_message(lane, READ_ONCE(queue->seat->received->head) + 1);
}

static bool has_no_fence(const u32 *is_unfenced)
{
	/* Pairs with the release by which a side takes up its own fences again. */
	return smp_load_acquire(is_unfenced);
}

/* Each process once, since this cannot sleep. */
static void fence_for_receivers(const struct poolmem_lane *lane)
{
	DECLARE_BITMAP(needed, POOLMEM_LANE_SEATS) = {};
	const struct poolmem_seat *seat;
	unsigned int i;

	poolmem_for_each_seat(lane, seat)
		if (has_no_fence(&seat->received->is_unfenced))
			__set_bit(seat->first_of_process, needed);
	for_each_set_bit(i, needed, POOLMEM_LANE_SEATS)
		poolmem_barrier(lane->seats[i].receiver.process);
}

static void ask_for_wake(struct poolmem_lane *lane, bool sends)
{
	if (lane->control->flags & wake_flag(sends))
		return;

	assign_flags(lane, wake_flag(sends), true);
	/* The other side's fence sees the flag, or we see its progress or that it has no fence. */
	smp_mb();
	if (sends)
		fence_for_receivers(lane);
	else if (has_no_fence(&lane->sent->is_unfenced))
		poolmem_barrier(lane->sender.process);
}

/* Returns whether the lane is live, and then sets *@is_ready. */
static bool poll_lane(const struct poolmem_end *end, bool *is_ready)
{
	struct poolmem_channel *source = end->channel->source;
	bool is_live;

	spin_lock(&source->poll_lock);
	is_live = source->live_lane;
	if (is_live) {
		if (wq_has_sleeper(&poolmem_end_side(end)->wait))
			ask_for_wake(source->lane, end->sends);
		*is_ready = end->sends ? has_room(source->lane) :
					 has_message(source->lane, end->channel);
	}
	spin_unlock(&source->poll_lock);
	return is_live;
}

bool poolmem_lane_poll(const struct poolmem_end *end)
{
	bool is_ready;

	if (poolmem_lane_live_id(end->channel->source) && poll_lane(end, &is_ready))
		return is_ready;
	return poolmem_end_is_ready(end);
}

static bool wait_is_over(const struct poolmem_end *end, u32 id)
{
	return poolmem_lane_live_id(end->channel->source) != id || poolmem_lane_poll(end);
}

int poolmem_lane_wait(struct poolmem_end *end, u32 id, s32 timeout_ms)
{
	wait_queue_head_t *wait = &poolmem_end_side(end)->wait;
	const u64 began = ktime_get_ns();
	int err;

	if (poolmem_file_is_nonblocking(&end->file))
		return wait_is_over(end, id) ? 0 : -EAGAIN;
	if (timeout_ms > 0)
		err = poolmem_wait_ms(*wait, wait_is_over(end, id), timeout_ms);
	else
		err = wait_event_interruptible(*wait, wait_is_over(end, id));
	return err ?: min_t(u64, div_u64(ktime_get_ns() - began, NSEC_PER_USEC), INT_MAX);
}

static bool has_sleeper(struct poolmem_channel *source, bool of_senders)
{
	struct poolmem_channel *queue;

	if (of_senders)
		return wq_has_sleeper(&source->senders.wait);
	poolmem_for_each_queue(source, queue)
		if (wq_has_sleeper(&queue->receivers.wait))
			return true;
	return false;
}

/* An epoll entry stays on the wait queue, and is not polled again until it is woken. */
void poolmem_lane_wake(struct poolmem_end *end)
{
	struct poolmem_channel *source = end->channel->source;

	poolmem_end_wake_others(end);
	spin_lock(&source->poll_lock);
	if (source->live_lane && !has_sleeper(source, !end->sends))
		assign_flags(source->lane, wake_flag(!end->sends), false);
	spin_unlock(&source->poll_lock);
}

void poolmem_lane_destroy(struct poolmem_channels *channels, struct poolmem_lane *lane)
{
	struct poolmem_meta *meta = channels->refs->heap->meta;
	struct poolmem_seat *seat;

	if (lane->id)
		xa_erase(&channels->lanes, lane->id);
	poolmem_windows_put(lane->windows);
	put_pid(lane->sender.process);
	poolmem_for_each_seat(lane, seat)
		put_pid(seat->receiver.process);
	atomic64_sub(poolmem_lane_length(lane->seat_count), &meta->bytes);
	poolmem_meta_free(meta, lane, struct_size(lane, seats, lane->seat_count));
}

struct poolmem_lane *poolmem_lane_create(struct poolmem_channel *source,
					 struct poolmem_windows *windows)
{
	struct poolmem_channels *channels = source->channels;
	struct poolmem_meta *meta = channels->refs->heap->meta;
	void *memory = poolmem_windows_memory(windows);
	const unsigned int count = source->queue_count;
	struct poolmem_lane *lane;
	unsigned int i;
	u32 id;

	lane = poolmem_meta_alloc(meta, struct_size(lane, seats, count));
	if (!lane)
		return NULL;

	atomic64_add(poolmem_lane_length(count), &meta->bytes);
	lane->seat_count = count;
	lane->windows = poolmem_windows_get(windows);
	if (xa_alloc_cyclic(&channels->lanes, &id, lane, xa_limit_31b, &channels->next_lane,
			    poolmem_room_gfp()) < 0) {
		poolmem_lane_destroy(channels, lane);
		return NULL;
	}

	lane->id = id;
	lane->refs = channels->refs;
	lane->channel = source;
	lane->control = memory;
	lane->control->seat_count = count;
	lane->control->history = poolmem_channel_is_topic(source) ? source->depth : 0;
	lane->sent = memory + poolmem_lane_sender_offset(count);
	for (i = 0; i < count; i++) {
		lane->seats[i].shared = &lane->control->seats[i];
		lane->seats[i].received = memory + poolmem_lane_receiver_offset(count, i);
	}
	WRITE_ONCE(source->lane, lane);
	return lane;
}

/* No buffer is lent twice at once, so what is bound is the most that a lane adds to a queue. */
static u64 spare_bytes(const struct poolmem_seat *seat)
{
	const struct poolmem_channel *queue = seat->queue;
	const u64 used = atomic64_read(&queue->queued_bytes) +
			 atomic64_read(&seat->receiver.end->meter->bytes);

	return queue->max_bytes ? queue->max_bytes - min(used, queue->max_bytes) : U64_MAX;
}

void poolmem_lane_go_live(struct poolmem_lane *lane)
{
	struct poolmem_channel *source = lane->channel;
	const struct poolmem_seat *seat;

	lockdep_assert_held(&source->holder.lock);

	lane->most_bytes = U64_MAX;
	poolmem_for_each_seat(lane, seat) {
		poolmem_queue_lock(seat->queue);
		poolmem_lane_note_queue(seat->queue);
		lane->most_bytes = min(lane->most_bytes, spare_bytes(seat));
		poolmem_queue_unlock(seat->queue);
	}

	spin_lock(&source->poll_lock);
	WRITE_ONCE(source->live_lane, lane->id);
	/* Whoever already waits has not asked the lane for a wake-up. */
	assign_flags(lane, POOLMEM_LANE_LIVE | wake_flag(true) | wake_flag(false), true);
	spin_unlock(&source->poll_lock);
}

void poolmem_lane_unlink(struct poolmem_lane *lane)
{
	struct poolmem_channel *source = lane->channel;

	lockdep_assert_held(&source->holder.lock);

	spin_lock(&source->poll_lock);
	assign_flags(lane, POOLMEM_LANE_SEALED, true);
	/* Pairs with the acquire in poolmem_lane_live_id(). */
	smp_store_release(&source->live_lane, 0);
	WRITE_ONCE(source->lane, NULL);
	WRITE_ONCE(source->lane_is_full, false);
	lane->channel = NULL;
	spin_unlock(&source->poll_lock);
}
