/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CHANNEL_H
#define POOLMEM_CHANNEL_H

#include "platform.h"

struct poolmem_queued {
	struct poolmem_buffer *buffer;
	u64 length;
	u64 tag;
};

/* One direction of a channel. All of that direction's descriptors point to it. */
struct poolmem_end {
	struct poolmem_channel *channel;
	bool sends;
	bool was_opened;
	bool is_gone;			/* for the other side: end-of-file or EPIPE */
	unsigned int opens;		/* under both locks, as are the two above */
	wait_queue_head_t wait;
};

/* It is a user of its pool, and lives while an end is open. */
struct poolmem_channel {
	struct poolmem_pool *pool;
	u32 id;
	u32 flags;			/* POOLMEM_CHANNEL_* */
	unsigned int depth;
	struct poolmem_end receiver;
	struct poolmem_end sender;
	char name[POOLMEM_NAME_SIZE];

	struct mutex lock;		/* what follows */
	unsigned int head;
	unsigned int count;		/* also read with no lock, to poll */
	u64 queued_bytes;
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

static inline struct poolmem_end *poolmem_end_opposite(const struct poolmem_end *end)
{
	return end->sends ? &end->channel->receiver : &end->channel->sender;
}

/* Returns a descriptor. */
int __must_check poolmem_end_open(struct poolmem_pool *pool,
				  const struct poolmem_ioc_channel *request);
void poolmem_end_close(struct poolmem_end *end);

/* Gets the end behind @fd, which must belong to @pool. */
int __must_check poolmem_end_get_in(const struct poolmem_pool *pool, int fd,
				    struct poolmem_end_ref *ref);

/* What a call on this end would find, with no lock: it can move a message, or it is over. */
bool poolmem_end_is_ready(const struct poolmem_end *end);
bool poolmem_end_is_alone(const struct poolmem_end *end);

/* Drops the oldest message, and the channel's reference to its buffer. */
void poolmem_channel_pop(struct poolmem_pass *pass, struct poolmem_channel *channel);

#endif
