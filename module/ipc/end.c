// SPDX-License-Identifier: GPL-2.0-only
/* The descriptors of a channel. */

#include "ipc/end.h"

bool poolmem_end_is_ready(const struct poolmem_end *end)
{
	const struct poolmem_channel *channel = end->channel;
	const unsigned int count = READ_ONCE(channel->count);

	if (!end->sends)
		return count;
	return count < channel->depth || (channel->flags & POOLMEM_CHANNEL_DROP_OLDEST);
}

bool poolmem_end_is_alone(const struct poolmem_end *end)
{
	/* Pairs with the release in count_end(): the last messages are visible before this. */
	return smp_load_acquire(&poolmem_end_other_side(end)->is_gone);
}

static __poll_t end_poll(struct poolmem_file *file)
{
	const struct poolmem_end *end = container_of(file, typeof(*end), file);
	__poll_t events = 0;

	if (poolmem_end_is_alone(end))
		events |= end->sends ? EPOLLERR : EPOLLHUP;
	if (poolmem_end_is_ready(end))
		events |= end->sends ? EPOLLOUT | EPOLLWRNORM : EPOLLIN | EPOLLRDNORM;
	return events;
}

static void count_end(const struct poolmem_end *end, int change)
{
	struct poolmem_side *side = poolmem_end_side(end);
	struct poolmem_channel *channel = end->channel;

	lockdep_assert_held(&channel->channels->lock);

	mutex_lock(&channel->holder.lock);
	side->ends += change;
	side->was_opened = true;
	/* Pairs with the acquire in poolmem_end_is_alone(). */
	smp_store_release(&side->is_gone,
			  !side->ends && !(channel->flags & POOLMEM_CHANNEL_PERSIST));
	mutex_unlock(&channel->holder.lock);
	if (side->is_gone)
		wake_up_interruptible_all(&poolmem_end_other_side(end)->wait);
}

static void end_release(struct poolmem_file *file)
{
	struct poolmem_end *end = container_of(file, typeof(*end), file);
	struct poolmem_channel *channel = end->channel;
	struct poolmem_channels *channels = channel->channels;
	bool is_unused;

	mutex_lock(&channels->lock);
	count_end(end, -1);
	is_unused = poolmem_channel_unlist_if_unused(channel);
	mutex_unlock(&channels->lock);
	if (is_unused)
		poolmem_channel_destroy(channel);
	kfree(end);
	channels->end_closed(channels);
}

static const struct poolmem_file_ops end_ops = {
	.name = "[poolmem-channel]",
	.poll = end_poll,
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

/* @channel is NULL unless the request names a peer. */
static int connect_end(struct poolmem_channels *channels, struct poolmem_end *end,
		       struct poolmem_channel *channel, const struct poolmem_ioc_channel *request)
{
	int err;

	mutex_lock(&channels->lock);
	end->channel = channel ?: poolmem_channel_find_or_create(channels, request);
	err = PTR_ERR_OR_ZERO(end->channel);
	if (channel && poolmem_end_side(end)->was_opened)
		err = -EISCONN;
	if (!err) {
		end->file.wait = &poolmem_end_side(end)->wait;
		count_end(end, 1);
	}
	mutex_unlock(&channels->lock);
	return err;
}

static int open_end(struct poolmem_channels *channels, struct poolmem_channel *channel,
		    const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *end = kzalloc(sizeof(*end), GFP_KERNEL_ACCOUNT);
	int err;

	if (!end)
		return -ENOMEM;

	end->sends = request->flags & POOLMEM_END_SEND;
	err = poolmem_file_prepare(&end->file, &end_ops, (end->sends ? O_WRONLY : O_RDONLY) |
				   (request->flags & POOLMEM_END_NONBLOCK ? O_NONBLOCK : 0));
	if (!err) {
		err = connect_end(channels, end, channel, request);
		if (!err)
			return poolmem_file_install(&end->file);
		poolmem_file_discard(&end->file);
	}
	kfree(end);
	return err;
}

int poolmem_end_open(struct poolmem_channels *channels, const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *peer;
	int ret;

	if (!(request->flags & POOLMEM_END_OF_PEER))
		return open_end(channels, NULL, request);

	peer = poolmem_end_get(channels, request->peer);
	if (IS_ERR(peer))
		return PTR_ERR(peer);
	ret = open_end(channels, peer->channel, request);
	poolmem_end_put(peer);
	return ret;
}
