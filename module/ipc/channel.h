/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CHANNEL_H
#define POOLMEM_CHANNEL_H

#include "ref/batch.h"

struct poolmem_queued {
	struct poolmem_buffer *buffer;	/* or NULL */
	u64 length;
	u64 tag;
	u64 bytes;			/* with what it links, if the queue is metered */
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


/*
 * Senders open a source, and receivers a queue. A plain channel is both. A broadcast
 * channel is a topic: a source with a queue for each subscriber. Its own is the history.
 *
 * It lives while an end is open on it or its queues, or while it keeps messages for a
 * receiver to come.
 */
struct poolmem_channel {
	struct poolmem_channels *channels;
	struct poolmem_channel *source;	/* itself, unless it is a subscriber's queue */
	u32 flags;			/* POOLMEM_CHANNEL_* */
	unsigned int depth;
	u64 max_bytes;
	struct poolmem_side receivers;
	struct poolmem_side senders;
	char name[POOLMEM_NAME_SIZE];

	/* Under the lock of @channels. */
	char type[POOLMEM_NAME_SIZE];
	struct list_head waiting;	/* see service.c */
	struct list_head waiting_node;
	struct poolmem_channel *partner;

	/*
	 * For a source. Whoever must not sleep reads these, and its queues' @meters, under
	 * @poll_lock. The list of queues changes under that, the holders' lock and its own.
	 */
	spinlock_t poll_lock;
	struct list_head queues;
	unsigned int queue_count;
	struct poolmem_lane *lane;	/* from when a receiver joins until it is sealed */
	u32 live_lane;			/* its id, once its sender has joined too */
	bool lane_is_full;		/* each of its seats has a receiver */
	bool has_steady_sender;
	unsigned int lane_doublings;	/* see offer.c */

	struct list_head queue_node;
	struct list_head meters;	/* of its receiving ends, if it is metered */

	struct poolmem_holder holder;	/* its lock guards what follows */
	struct list_head ends;		/* under the lock of @channels too */
	u64 ends_opened;
	struct poolmem_seat *seat;	/* in its source's lane, once a receiver has taken that */
	unsigned int examined;		/* by lossy.c, from the oldest message on */
	unsigned int head;
	unsigned int count;		/* also read with no lock, as are the next two */
	atomic64_t queued_bytes;	/* as the messages count them */
	u64 next_bytes;			/* those of the oldest */
	u64 skipped;			/* messages that its source had sent before its first */
	u64 sent;
	u64 received;
	u64 dropped;			/* for a topic: by subscribers that have left */
	struct poolmem_queued *queue;
};

#define poolmem_for_each_queue(source, queue) \
	list_for_each_entry(queue, &(source)->queues, queue_node)

static inline bool poolmem_channel_is_topic(const struct poolmem_channel *channel)
{
	return channel->flags & POOLMEM_CHANNEL_BROADCAST;
}

static inline bool poolmem_channel_is_lossy(const struct poolmem_channel *channel)
{
	return channel->flags & POOLMEM_CHANNEL_DROP_OLDEST;
}

/* Does it count what its receivers still hold? */
static inline bool poolmem_channel_is_metered(const struct poolmem_channel *channel)
{
	return channel->max_bytes || poolmem_channel_is_topic(channel->source);
}

static inline void poolmem_side_wake(struct poolmem_side *side)
{
	if (wq_has_sleeper(&side->wait))
		wake_up_interruptible_all(&side->wait);
}

void poolmem_channels_init(struct poolmem_channels *channels, struct poolmem_refs *refs,
			   void (*end_closed)(struct poolmem_channels *channels));
void poolmem_channels_destroy(struct poolmem_channels *channels);

struct poolmem_channel_settings {
	const char *name;
	u32 flags;
	unsigned int depth;
	u64 max_bytes;
	struct poolmem_channel *topic;	/* for a subscriber's queue */
};

/* These need the lock of @channels. */
struct poolmem_channel *poolmem_channel_find(struct poolmem_channels *channels, const char *name);
struct poolmem_channel *poolmem_channel_create(struct poolmem_channels *channels,
					       const struct poolmem_channel_settings *settings);
void poolmem_channel_unlist(struct poolmem_channel *channel);

/* After unlisting. It frees what is queued. */
void poolmem_channel_destroy(struct poolmem_channel *channel);

/* For one that has never had an end. */
static inline void poolmem_channel_discard(struct poolmem_channel *channel)
{
	poolmem_channel_unlist(channel);
	poolmem_channel_destroy(channel);
}

/* Wakes the receivers of all of its queues. */
void poolmem_channel_wake_receivers(struct poolmem_channel *source);

#endif
