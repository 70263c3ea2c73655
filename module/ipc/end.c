// SPDX-License-Identifier: GPL-2.0-only
/* The descriptors of a channel. */

#include "ipc/end.h"

#include "ipc/seal.h"
#include "ipc/topic.h"

static __poll_t end_poll(struct poolmem_file *file)
{
	const struct poolmem_end *end = container_of(file, typeof(*end), file);
	const unsigned int awaited = READ_ONCE(end->awaited);
	__poll_t events = 0;

	if (awaited && poolmem_end_has_receivers(end, awaited))
		events |= EPOLLPRI;
	if (end->channel->flags & POOLMEM_CHANNEL_SERVICE)
		return end->sends || list_empty(&end->channel->waiting) ? events :
									  EPOLLIN | EPOLLRDNORM;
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

static void count_meter(struct poolmem_end *end, int change)
{
	struct poolmem_channel *queue = end->channel, *source = queue->source;
	struct poolmem_meter *meter = end->meter;

	spin_lock(&source->poll_lock);
	if (change > 0)
		list_add(&meter->node, &queue->meters);
	else
		list_del(&meter->node);
	spin_unlock(&source->poll_lock);

	if (change > 0) {
		meter->is_urgent = queue->max_bytes;
		poolmem_meter_set_waits(meter, &source->senders.wait, &queue->receivers.wait);
	} else {
		poolmem_meter_set_waits(meter, NULL, NULL);
	}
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
	if (!end->sends && poolmem_end_meter(end))
		count_meter(end, change);
	WRITE_ONCE(side->ends, side->ends + change);
	side->was_opened = true;
	/* Pairs with the acquire in poolmem_end_is_alone(). */
	smp_store_release(&side->is_gone,
			  !side->ends && !(channel->flags & POOLMEM_CHANNEL_PERSIST));
	mutex_unlock(&channel->holder.lock);
	if (side->is_gone || !end->sends)
		poolmem_end_wake_others(end);
}

/*
 * A named channel keeps what a sender leaves in it, unless its receivers have come
 * and gone, which sending and draining report as EPIPE.
 */
static bool is_unused_after(const struct poolmem_end *closed)
{
	const struct poolmem_channel *channel = closed->channel->source;

	if (!list_empty(&channel->ends))
		return false;
	if (poolmem_channel_is_topic(channel))
		return !channel->queue_count;
	return !closed->sends || !channel->name[0] || !READ_ONCE(channel->count) ||
	       channel->receivers.is_gone;
}

static void free_end(struct poolmem_end *end)
{
	if (end->meter)
		poolmem_meter_put(end->meter);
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
	struct poolmem_channel *channel = end->channel, *source = channel->source;
	struct poolmem_channels *channels = channel->channels;
	bool is_unused;

	poolmem_seal_end(end, NULL);
	mutex_lock(&channels->lock);
	if (channel != source) {
		poolmem_topic_unsubscribe(channel);
		poolmem_channel_unlist(channel);
	}
	count_end(end, -1);
	is_unused = is_unused_after(end);
	if (is_unused)
		poolmem_channel_unlist(source);
	mutex_unlock(&channels->lock);

	if (channel != source)
		poolmem_channel_destroy(channel);
	if (is_unused)
		poolmem_channel_destroy(source);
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

struct poolmem_end *poolmem_end_create(u32 client, u32 flags)
{
	struct poolmem_end *end = kzalloc(sizeof(*end), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!end)
		return ERR_PTR(err);

	end->sends = flags & POOLMEM_END_SEND;
	end->meter = end->sends ? NULL : poolmem_meter_create();
	poolmem_end_note_user(end, client);
	if (end->sends || end->meter)
		err = poolmem_file_prepare(&end->file, &end_ops,
					   (end->sends ? O_WRONLY : O_RDONLY) |
					   (flags & POOLMEM_END_NONBLOCK ? O_NONBLOCK : 0));
	if (!err)
		return end;
	free_end(end);
	return ERR_PTR(err);
}

void poolmem_end_discard(struct poolmem_end *end)
{
	poolmem_file_discard(&end->file);
	free_end(end);
}

void poolmem_end_attach(struct poolmem_end *end, struct poolmem_channel *channel)
{
	end->channel = channel;
	end->file.wait = &poolmem_end_side(end)->wait;
	count_end(end, 1);
	if (channel != channel->source)
		poolmem_topic_subscribe(channel);
}
