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
};

/* The sending or the receiving side of a channel. */
struct poolmem_side {
	bool was_opened;
	bool is_gone;			/* for the other side: end-of-file or EPIPE */
	unsigned int ends;		/* under both locks, as are the two above */
	wait_queue_head_t wait;
};

/* It lives while an end is open. */
struct poolmem_channel {
	struct poolmem_channels *channels;
	u32 flags;			/* POOLMEM_CHANNEL_* */
	unsigned int depth;
	struct poolmem_side receivers;
	struct poolmem_side senders;
	char name[POOLMEM_NAME_SIZE];

	struct poolmem_holder holder;	/* its lock guards what follows */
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

void poolmem_channels_init(struct poolmem_channels *channels, struct poolmem_refs *refs,
			   void (*end_closed)(struct poolmem_channels *channels));
void poolmem_channels_destroy(struct poolmem_channels *channels);

/* Both need the lock of @channels. If the second returns true, unlock and destroy the channel. */
struct poolmem_channel *poolmem_channel_find_or_create(struct poolmem_channels *channels,
						       const struct poolmem_ioc_channel *request);
bool __must_check poolmem_channel_unlist_if_unused(struct poolmem_channel *channel);
void poolmem_channel_destroy(struct poolmem_channel *channel);

/* Drops the oldest message, and the channel's reference to its buffer. */
void poolmem_channel_pop(struct poolmem_batch *batch, struct poolmem_channel *channel);

#endif
