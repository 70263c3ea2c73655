/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_END_H
#define POOLMEM_IPC_END_H

#include "ipc/queue.h"
#include "os/file.h"

/* One open file on one side of a channel. */
struct poolmem_end {
	struct poolmem_file file;
	struct poolmem_channel *channel;	/* a source if it sends, else a queue */
	struct poolmem_meter *meter;	/* if it receives */
	unsigned int awaited;		/* receivers, for POLLPRI */
	u64 refused_bytes;		/* of the message that last found no room, for POLLOUT */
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
	return end->sends ? &end->channel->receivers : &end->channel->source->senders;
}

/* Does all that can fail; @flags are POOLMEM_END_*. Returns the end, or an ERR_PTR(). */
struct poolmem_end *poolmem_end_create(u32 client, u32 flags);
void poolmem_end_discard(struct poolmem_end *end);

/* Needs the channels' lock. Then install its file, whose release calls their end_closed(). */
void poolmem_end_attach(struct poolmem_end *end, struct poolmem_channel *channel);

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

/* What counts the messages that it takes, or NULL. */
static inline struct poolmem_meter *poolmem_end_meter(const struct poolmem_end *end)
{
	return poolmem_channel_is_metered(end->channel) ? end->meter : NULL;
}

static inline bool poolmem_end_may_take(const struct poolmem_end *end, u64 bytes)
{
	const u64 most = end->channel->max_bytes;

	return !most || atomic64_read(&end->meter->bytes) + bytes <= most;
}

/* With no lock: could a call on this end move a message through the channel's queue? */
static inline bool poolmem_end_is_ready(const struct poolmem_end *end)
{
	struct poolmem_channel *channel = end->channel;

	if (end->sends)
		return poolmem_queue_find_room(channel, READ_ONCE(end->refused_bytes)) != -EAGAIN;
	return READ_ONCE(channel->count) &&
	       poolmem_end_may_take(end, READ_ONCE(channel->next_bytes));
}

static inline bool poolmem_end_has_receivers(const struct poolmem_end *end, unsigned int count)
{
	return READ_ONCE(end->channel->receivers.ends) >= count;
}

static inline void poolmem_end_wake_others(const struct poolmem_end *end)
{
	if (end->sends)
		poolmem_channel_wake_receivers(end->channel);
	else
		poolmem_side_wake(poolmem_end_other_side(end));
}

/* Has the other side gone? A topic's receivers never have. */
static inline bool poolmem_end_is_alone(const struct poolmem_end *end)
{
	/* Pairs with the release in end.c: the last messages are visible before this. */
	return smp_load_acquire(&poolmem_end_other_side(end)->is_gone);
}

#endif
