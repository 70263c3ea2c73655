/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_CHANNEL_H
#define POOLMEM_IPC_CHANNEL_H

#include "ref/batch.h"

struct poolmem_queued {
	struct poolmem_buffer *buffer;
	u64 length;
	u64 tag;
};

/* A pool's channels. */
struct poolmem_channels {
	struct poolmem_refs *refs;
	void (*end_closed)(struct poolmem_channels *channels);	/* it may free the pool */
	struct mutex lock;		/* what follows, and opening and closing ends */
	struct xarray all;
	u32 next_id;
	unsigned int count;
	struct poolmem_work lossy_work;	/* see lossy.c */

	/* Under the holders' lock. */
	struct xarray lanes;
	u32 next_lane;
	u64 lane_messages;		/* of those that are sealed */
};

/* The latest messages that one thread has moved in a row; see offer.c. */
struct poolmem_run {
	u32 client;			/* its holder's key */
	u32 thread;
	u64 messages;
	bool is_offered;
};

/* The sending or the receiving side of a channel. */
struct poolmem_side {
	bool was_opened;
	bool is_gone;			/* for the other side: end-of-file or EPIPE */
	unsigned int ends;		/* under both locks, as are the two above */
	struct poolmem_run run;		/* under the channel's lock */
	wait_queue_head_t wait;
};

/* It lives while an end is open, or while it keeps messages for a receiver to come. */
struct poolmem_channel {
	struct poolmem_channels *channels;
	u32 flags;			/* POOLMEM_CHANNEL_* */
	unsigned int depth;
	struct poolmem_side receivers;
	struct poolmem_side senders;
	char name[POOLMEM_NAME_SIZE];

	/* See lane.h. */
	spinlock_t lane_lock;		/* @live_lane, and the flags of the lane */
	struct poolmem_lane *lane;	/* from when its receiver joins until it is sealed */
	u32 live_lane;			/* its id, once its sender has joined too */

	struct poolmem_holder holder;	/* its lock guards what follows */
	struct list_head ends;		/* under the lock of @channels too */
	u64 ends_opened;
	unsigned int examined;		/* by lossy.c, from the oldest message on */
	unsigned int lane_doublings;	/* see offer.c */
	unsigned int head;
	unsigned int count;		/* also read with no lock, to poll */
	u64 sent;
	u64 received;
	u64 dropped;
	struct poolmem_queued queue[];
};

static inline struct poolmem_queued *poolmem_channel_at(struct poolmem_channel *channel,
							unsigned int position)
{
	const unsigned int index = channel->head + position;

	return &channel->queue[index < channel->depth ? index : index - channel->depth];
}

static inline void poolmem_side_wake(struct poolmem_side *side)
{
	if (wq_has_sleeper(&side->wait))
		wake_up_interruptible_all(&side->wait);
}

void poolmem_channels_init(struct poolmem_channels *channels, struct poolmem_refs *refs,
			   void (*end_closed)(struct poolmem_channels *channels));
void poolmem_channels_destroy(struct poolmem_channels *channels);

/* These need the lock of @channels. */
struct poolmem_channel *poolmem_channel_find(struct poolmem_channels *channels, const char *name);
struct poolmem_channel *poolmem_channel_create(struct poolmem_channels *channels,
					       const struct poolmem_ioc_channel *request);
void poolmem_channel_unlist(struct poolmem_channel *channel);

/* After unlisting. It frees what is queued. */
void poolmem_channel_destroy(struct poolmem_channel *channel);

/* Takes over one reference to @message's buffer. The queue must have room. */
void poolmem_channel_push(struct poolmem_channel *channel, struct poolmem_queued message);

/* Both remove the oldest message, and its reference. The second counts it as dropped. */
void poolmem_channel_pop(struct poolmem_batch *batch, struct poolmem_channel *channel);
void poolmem_channel_drop(struct poolmem_batch *batch, struct poolmem_channel *channel);

#endif
