/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_LANE_H
#define POOLMEM_IPC_LANE_H

/*
 * A lane carries a channel's messages from one thread to others through shared
 * memory; <linux/poolmem.h> has the protocol. While it is live the kernel's books
 * do not move: the sender keeps its hold on each buffer that it lends, and the lane
 * pins it with one more reference. Sealing brings the books up to date.
 *
 * Lanes are made, joined and sealed under the holders' lock. Without that, a lane
 * can be reached through its channel under the poll_lock, and a seat through its
 * queue under that queue's lock.
 */

#include "ipc/end.h"
#include "os/window.h"

struct poolmem_lane_party {
	struct poolmem_holder *client;	/* NULL until it has joined */
	struct poolmem_end *end;
	struct pid *process;
};

/* For one queue of the lane's channel. */
struct poolmem_seat {
	struct poolmem_lane_party receiver;
	struct poolmem_channel *queue;		/* until the seal */
	u16 first_of_process;			/* the seat that stands for its process */
	struct poolmem_lane_seat *shared;
	const struct poolmem_lane_receiver *received;	/* not to be trusted */

	/* Under the holders' lock. */
	u32 head;				/* as last read */
	DECLARE_BITMAP(disputed, POOLMEM_LANE_SLOTS);	/* still pinned after the seal */
};

struct poolmem_lane {
	u32 id;
	struct poolmem_refs *refs;
	struct poolmem_channel *channel;	/* NULL once sealed */
	struct poolmem_lane_party sender;

	struct poolmem_windows *windows;
	struct poolmem_lane_control *control;
	const struct poolmem_lane_sender *sent;	/* not to be trusted */

	/* Under the sender's lock. */
	unsigned int bound;			/* slots */
	u64 bound_bytes;
	u64 most_bytes;				/* that keep each queue within its bound */
	u64 next_look_bytes;			/* when to look for orphans again */

	/* Under the holders' lock. */
	u32 tail;				/* as last read */
	u32 last_progress;			/* as the idle timer saw it */
	unsigned int surplus_ticks;
	unsigned int seat_count;
	unsigned int seated;			/* the seats that have been taken */
	struct poolmem_seat seats[];
};

#define poolmem_for_each_seat(lane, seat) \
	for ((seat) = (lane)->seats; (seat) < (lane)->seats + (lane)->seated; (seat)++)

static inline bool poolmem_lane_seats(const struct poolmem_lane *lane,
				      const struct poolmem_holder *client)
{
	const struct poolmem_seat *seat;

	poolmem_for_each_seat(lane, seat)
		if (seat->receiver.client == client)
			return true;
	return false;
}

#define poolmem_for_each_lane(channels, id, lane) xa_for_each(&(channels)->lanes, id, lane)

/* The id of the lane that now carries the channel's messages, or 0. It takes no lock. */
static inline u32 poolmem_lane_live_id(const struct poolmem_channel *channel)
{
	/* Pairs with the release in poolmem_lane_unlink(): the queue has the lane's messages. */
	return smp_load_acquire(&channel->live_lane);
}

/* The offsets of a lane's regions, and the length of all. */
#define POOLMEM_LANE_RECEIVER_LENGTH	PAGE_ALIGN(sizeof(struct poolmem_lane_receiver))

static inline size_t poolmem_lane_sender_offset(unsigned int seats)
{
	return PAGE_ALIGN(sizeof(struct poolmem_lane_control) +
			  seats * sizeof(struct poolmem_lane_seat));
}

static inline size_t poolmem_lane_receiver_offset(unsigned int seats, unsigned int seat)
{
	return poolmem_lane_sender_offset(seats) + PAGE_ALIGN(sizeof(struct poolmem_lane_sender)) +
	       seat * POOLMEM_LANE_RECEIVER_LENGTH;
}

static inline size_t poolmem_lane_length(unsigned int seats)
{
	return poolmem_lane_receiver_offset(seats, seats);
}

/* With a seat for each queue of @source, which @windows must have room for. NULL on failure. */
struct poolmem_lane *poolmem_lane_create(struct poolmem_channel *source,
					 struct poolmem_windows *windows);

/* Needs the channel's lock. */
void poolmem_lane_go_live(struct poolmem_lane *lane);

/* These three are for sealing. The last frees the lane, which must pin nothing. */
void poolmem_lane_set_flags(struct poolmem_lane *lane, u32 flags);
void poolmem_lane_unlink(struct poolmem_lane *lane);
void poolmem_lane_destroy(struct poolmem_channels *channels, struct poolmem_lane *lane);

/* Tells its seat, if it has one, how long the queue is. Needs its lock. */
void poolmem_lane_note_queue(const struct poolmem_channel *queue);

/* As poolmem_end_is_ready(), but counting a lane. It asks for a wake-up if anyone is waiting. */
bool poolmem_lane_poll(const struct poolmem_end *end);

/* Returns the microseconds that it has waited. */
int __must_check poolmem_lane_wait(struct poolmem_end *end, u32 id, s32 timeout_ms);
void poolmem_lane_wake(struct poolmem_end *end);

#endif
