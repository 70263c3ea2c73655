/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_END_H
#define POOLMEM_IPC_END_H

#include "ipc/channel.h"
#include "os/file.h"

/* One open file on one side of a channel. */
struct poolmem_end {
	struct poolmem_file file;
	struct poolmem_channel *channel;
	bool sends;
	u64 id;

	/* Under the channel's lock. */
	struct list_head node;
	u64 last_sent;			/* the channel's @sent after this end's latest message */
	u32 client;			/* who opened it, or used it last */
	struct poolmem_identity identity;
};

static inline struct poolmem_side *poolmem_end_side(const struct poolmem_end *end)
{
	return end->sends ? &end->channel->senders : &end->channel->receivers;
}

static inline struct poolmem_side *poolmem_end_other_side(const struct poolmem_end *end)
{
	return end->sends ? &end->channel->receivers : &end->channel->senders;
}

/* Returns a descriptor. Its release calls the end_closed() of @channels. */
int __must_check poolmem_end_open(struct poolmem_channels *channels, u32 client,
				  const struct poolmem_ioc_channel *request);

/* Returns the end behind @fd, which must be one of @channels, or an ERR_PTR(). */
struct poolmem_end *poolmem_end_get(const struct poolmem_channels *channels, int fd);

static inline void poolmem_end_put(struct poolmem_end *end)
{
	poolmem_file_put(&end->file);
}

/* For reports. Needs the channel's lock. */
static inline void poolmem_end_note_user(struct poolmem_end *end, u32 client)
{
	end->client = client;
	if (unlikely(end->identity.pid != task_tgid(current)))
		poolmem_identity_set_current(&end->identity);
}

/* With no lock: could a call on this end move a message through the channel's queue? */
static inline bool poolmem_end_is_ready(const struct poolmem_end *end)
{
	const struct poolmem_channel *channel = end->channel;
	const unsigned int count = READ_ONCE(channel->count);

	if (!end->sends)
		return count;
	return count < channel->depth || (channel->flags & POOLMEM_CHANNEL_DROP_OLDEST);
}

/* Has the other side gone? */
static inline bool poolmem_end_is_alone(const struct poolmem_end *end)
{
	/* Pairs with the release in end.c: the last messages are visible before this. */
	return smp_load_acquire(&poolmem_end_other_side(end)->is_gone);
}

#endif
