/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_LANE_H
#define POOLMEM_IPC_LANE_H

/*
 * A lane carries a channel's messages from one thread to another through shared
 * memory; <linux/poolmem.h> has the protocol. While it is live the kernel's books
 * do not move: the sender keeps its hold on each buffer that it lends, and the lane
 * pins it with one more reference. Sealing brings the books up to date.
 *
 * Lanes are made and sealed under the holders' lock. Sealing also takes both
 * clients' locks, the channel's, and its lane_lock, so any one of those keeps a
 * lane from being sealed.
 */

#include "ipc/end.h"
#include "os/window.h"

struct poolmem_lane_party {
	struct poolmem_holder *client;	/* NULL until it has joined */
	struct poolmem_end *end;
	struct pid *process;
};

struct poolmem_lane {
	u32 id;
	struct poolmem_refs *refs;
	struct poolmem_channel *channel;	/* NULL once sealed */
	struct poolmem_lane_party sender;
	struct poolmem_lane_party receiver;

	struct poolmem_windows *windows;
	struct poolmem_lane_control *control;
	const struct poolmem_lane_sender *sent;		/* not to be trusted, */
	const struct poolmem_lane_receiver *received;	/* nor is this */

	/* Under the sender's lock. */
	unsigned int bound;			/* slots */
	u64 bound_bytes;
	u64 next_look_bytes;			/* when to look for orphans again */

	/* Under the holders' lock. */
	DECLARE_BITMAP(disputed, POOLMEM_LANE_SLOTS);	/* still pinned after the seal */
	u32 last_progress;			/* as the idle timer saw it */
	unsigned int surplus_ticks;
};

#define poolmem_for_each_lane(channels, id, lane) xa_for_each(&(channels)->lanes, id, lane)

/* The id of the lane that now carries the channel's messages, or 0. It takes no lock. */
static inline u32 poolmem_lane_live_id(const struct poolmem_channel *channel)
{
	/* Pairs with the release in poolmem_lane_unlink(): the queue has the lane's messages. */
	return smp_load_acquire(&channel->live_lane);
}

/*
 * Returns a descriptor for the lane's memory, and fills in the rest of @request. If it fails
 * with the lane's id set there, the caller must seal that lane.
 */
int __must_check poolmem_lane_join(struct poolmem_holder *client, struct poolmem_end *end,
				   struct poolmem_ioc_lane *request);

/* These three are for sealing. The last frees the lane, which must pin nothing. */
void poolmem_lane_set_flags(struct poolmem_lane *lane, u32 flags);
void poolmem_lane_unlink(struct poolmem_lane *lane);
void poolmem_lane_destroy(struct poolmem_channels *channels, struct poolmem_lane *lane);

/* The channel's own queue has shrunk. Needs the channel's lock. */
void poolmem_lane_note_queue(struct poolmem_channel *channel);

/* As poolmem_end_is_ready(), but counting a lane. It asks for a wake-up if anyone is waiting. */
bool poolmem_lane_poll(const struct poolmem_end *end);

/* Returns the microseconds that it has waited. */
int __must_check poolmem_lane_wait(struct poolmem_end *end, u32 id);
void poolmem_lane_wake(struct poolmem_end *end);

#endif
