// SPDX-License-Identifier: GPL-2.0-only
/* The descriptors of a channel. */

#include "ipc/end.h"

#include "ipc/seal.h"

static __poll_t end_poll(struct poolmem_file *file)
{
	const struct poolmem_end *end = container_of(file, typeof(*end), file);
	__poll_t events = 0;

	if (poolmem_end_is_alone(end))
		events |= end->sends ? EPOLLERR : EPOLLHUP;
	if (poolmem_lane_poll(end))
		events |= end->sends ? EPOLLOUT | EPOLLWRNORM : EPOLLIN | EPOLLRDNORM;
	return events;
}

static void end_describe(struct poolmem_file *file, char *text, size_t size)
{
	const struct poolmem_end *end = container_of(file, typeof(*end), file);

	snprintf(text, size, "poolmem-pool:\t%u\npoolmem-channel:\t%u\npoolmem-end:\t%llu\n",
		 end->channel->channels->refs->pool_id, end->channel->holder.id, end->id);
}

static void count_end(struct poolmem_end *end, int change)
{
	struct poolmem_side *side = poolmem_end_side(end);
	struct poolmem_channel *channel = end->channel;

	lockdep_assert_held(&channel->channels->lock);

	mutex_lock(&channel->holder.lock);
	if (change > 0) {
		end->id = ++channel->ends_opened;
		list_add_tail(&end->node, &channel->ends);
	} else {
		list_del(&end->node);
	}
	side->ends += change;
	side->was_opened = true;
	/* Pairs with the acquire in poolmem_end_is_alone(). */
	smp_store_release(&side->is_gone,
			  !side->ends && !(channel->flags & POOLMEM_CHANNEL_PERSIST));
	mutex_unlock(&channel->holder.lock);
	if (side->is_gone)
		wake_up_interruptible_all(&poolmem_end_other_side(end)->wait);
}

/*
 * A named channel keeps what a sender leaves in it, unless its receivers have come
 * and gone, which sending and draining report as EPIPE.
 */
static bool is_unused_after(const struct poolmem_end *closed)
{
	const struct poolmem_channel *channel = closed->channel;

	if (!list_empty(&channel->ends))
		return false;
	return !closed->sends || !channel->name[0] || !READ_ONCE(channel->count) ||
	       channel->receivers.is_gone;
}

static void free_end(struct poolmem_end *end)
{
	put_pid(end->identity.pid);
	kfree(end);
}

/* The library knows an end only by its number, which this close has freed for reuse. */
static void end_flush(struct poolmem_file *file)
{
	poolmem_seal_end(container_of(file, struct poolmem_end, file), task_tgid(current));
}

static void end_release(struct poolmem_file *file)
{
	struct poolmem_end *end = container_of(file, typeof(*end), file);
	struct poolmem_channel *channel = end->channel;
	struct poolmem_channels *channels = channel->channels;
	bool is_unused;

	poolmem_seal_end(end, NULL);
	mutex_lock(&channels->lock);
	count_end(end, -1);
	is_unused = is_unused_after(end);
	if (is_unused)
		poolmem_channel_unlist(channel);
	mutex_unlock(&channels->lock);
	if (is_unused)
		poolmem_channel_destroy(channel);
	free_end(end);
	channels->end_closed(channels);
}

static const struct poolmem_file_ops end_ops = {
	.name = "[poolmem-channel]",
	.poll = end_poll,
	.describe = end_describe,
	.flush = end_flush,
	.release = end_release,
};

struct poolmem_end *poolmem_end_get(const struct poolmem_channels *channels, int fd)
{
	struct poolmem_file *file = poolmem_file_get(fd, &end_ops);
	struct poolmem_end *end;

	if (!file)
		return ERR_PTR(-EBADF);
	end = container_of(file, typeof(*end), file);
	if (end->channel->channels == channels)
		return end;
	poolmem_end_put(end);
	return ERR_PTR(-EXDEV);
}

/* @channel is NULL if it does not exist yet. */
static int check_request(const struct poolmem_channel *channel,
			 const struct poolmem_ioc_channel *request)
{
	if (!channel && (request->flags & POOLMEM_END_EXISTING))
		return -ENOENT;
	if (channel && ((request->depth && request->depth != channel->depth) ||
			(request->channel_flags & ~channel->flags)))
		return -EEXIST;
	if ((request->flags & POOLMEM_END_NEEDS_RECEIVER) && !(channel && channel->receivers.ends))
		return -ENXIO;
	return 0;
}

/* @peer is NULL unless the request names one. */
static int connect_end(struct poolmem_channels *channels, struct poolmem_end *end,
		       struct poolmem_channel *peer, const struct poolmem_ioc_channel *request)
{
	int err;

	mutex_lock(&channels->lock);
	end->channel = peer ?: poolmem_channel_find(channels, request->name);
	err = peer && poolmem_end_side(end)->was_opened ? -EISCONN :
							  check_request(end->channel, request);
	if (!err && !end->channel) {
		end->channel = poolmem_channel_create(channels, request);
		err = PTR_ERR_OR_ZERO(end->channel);
	}
	if (!err) {
		end->file.wait = &poolmem_end_side(end)->wait;
		count_end(end, 1);
	}
	mutex_unlock(&channels->lock);
	return err;
}

static int open_end(struct poolmem_channels *channels, u32 client, struct poolmem_channel *channel,
		    const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *end = kzalloc(sizeof(*end), GFP_KERNEL_ACCOUNT);
	int err;

	if (!end)
		return -ENOMEM;

	end->sends = request->flags & POOLMEM_END_SEND;
	poolmem_end_note_user(end, client);
	err = poolmem_file_prepare(&end->file, &end_ops, (end->sends ? O_WRONLY : O_RDONLY) |
				   (request->flags & POOLMEM_END_NONBLOCK ? O_NONBLOCK : 0));
	if (!err) {
		err = connect_end(channels, end, channel, request);
		if (!err)
			return poolmem_file_install(&end->file);
		poolmem_file_discard(&end->file);
	}
	free_end(end);
	return err;
}

int poolmem_end_open(struct poolmem_channels *channels, u32 client,
		     const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *peer;
	int ret;

	if (!(request->flags & POOLMEM_END_OF_PEER))
		return open_end(channels, client, NULL, request);

	peer = poolmem_end_get(channels, request->peer);
	if (IS_ERR(peer))
		return PTR_ERR(peer);
	ret = open_end(channels, client, peer->channel, request);
	poolmem_end_put(peer);
	return ret;
}
