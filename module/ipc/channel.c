// SPDX-License-Identifier: GPL-2.0-only
/* A pool's channels. */

#include "ipc/channel.h"

#include "ipc/queue.h"
#include "os/room.h"

void poolmem_channels_init(struct poolmem_channels *channels, struct poolmem_refs *refs,
			   void (*end_closed)(struct poolmem_channels *channels))
{
	channels->refs = refs;
	channels->end_closed = end_closed;
	mutex_init(&channels->lock);
	xa_init_flags(&channels->lanes, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&channels->all, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

static void describe(const struct poolmem_holder *holder, struct poolmem_owner *owner)
{
	const struct poolmem_channel *channel = container_of(holder, typeof(*channel), holder);

	strscpy(owner->label, channel->name, sizeof(owner->label));
}

static void visit_queued(struct poolmem_holder *holder, poolmem_queued_fn *visit, void *context)
{
	struct poolmem_channel *channel = container_of(holder, typeof(*channel), holder);
	unsigned int i;

	for (i = 0; i < channel->count; i++) {
		if (poolmem_queue_at(channel, i)->buffer)
			visit(poolmem_queue_at(channel, i)->buffer, context);
		cond_resched();
	}
}

static const struct poolmem_holder_ops holder_ops = {
	.kind = POOLMEM_NODE_CHANNEL,
	.describe = describe,
	.visit_queued = visit_queued,
};

static int add(struct poolmem_channels *channels, struct poolmem_channel *channel)
{
	struct poolmem_holders *holders = &channels->refs->holders;
	int err = xa_alloc_cyclic(&channels->all, &channel->holder.id, channel, xa_limit_31b,
				  &channels->next_id, poolmem_room_gfp());

	if (err < 0)
		return err;

	mutex_lock(&holders->lock);
	err = poolmem_holder_add(holders, &channel->holder);
	mutex_unlock(&holders->lock);
	if (err)
		xa_erase(&channels->all, channel->holder.id);
	else
		channels->count++;
	return err;
}

static void free_channel(struct poolmem_channel *channel)
{
	struct poolmem_meta *meta = channel->channels->refs->heap->meta;

	poolmem_queue_free(meta, channel->queue, channel->depth);
	poolmem_meta_free(meta, channel, sizeof(*channel));
}

static void init_channel(struct poolmem_channel *channel,
			 const struct poolmem_channel_settings *settings)
{
	channel->source = settings->topic ?: channel;
	channel->flags = settings->flags;
	channel->depth = settings->depth;
	channel->max_bytes = settings->max_bytes;
	strscpy(channel->name, settings->name, sizeof(channel->name));
	spin_lock_init(&channel->poll_lock);
	INIT_LIST_HEAD(&channel->waiting);
	INIT_LIST_HEAD(&channel->waiting_node);
	INIT_LIST_HEAD(&channel->queues);
	INIT_LIST_HEAD(&channel->meters);
	INIT_LIST_HEAD(&channel->ends);
	init_waitqueue_head(&channel->receivers.wait);
	init_waitqueue_head(&channel->senders.wait);

	/* A topic's lock is taken before its queues', so it has a class of its own. */
	if (poolmem_channel_is_topic(channel)) {
		poolmem_holder_init(&channel->holder, &holder_ops);
		return;
	}
	poolmem_holder_init(&channel->holder, &holder_ops);
	if (!settings->topic) {
		list_add(&channel->queue_node, &channel->queues);
		channel->queue_count = 1;
	}
}

struct poolmem_channel *poolmem_channel_create(struct poolmem_channels *channels,
					       const struct poolmem_channel_settings *settings)
{
	struct poolmem_meta *meta = channels->refs->heap->meta;
	struct poolmem_channel *channel;
	int err;

	if (channels->count >= poolmem_setting(max_channels))
		return ERR_PTR(-ENOSPC);
	channel = poolmem_meta_alloc(meta, sizeof(*channel));
	if (!channel)
		return ERR_PTR(-ENOMEM);

	channel->channels = channels;
	init_channel(channel, settings);
	err = poolmem_queue_alloc(meta, &channel->queue, channel->depth) ?: add(channels, channel);
	if (err) {
		free_channel(channel);
		return ERR_PTR(err);
	}
	if (poolmem_channel_is_lossy(channel))
		WRITE_ONCE(channels->refs->unshare_work, &channels->lossy_work);
	return channel;
}

struct poolmem_channel *poolmem_channel_find(struct poolmem_channels *channels, const char *name)
{
	struct poolmem_channel *channel;
	unsigned long id;

	lockdep_assert_held(&channels->lock);

	if (name[0])
		xa_for_each(&channels->all, id, channel)
			if (channel->source == channel && !strcmp(channel->name, name))
				return channel;
	return NULL;
}

void poolmem_channel_unlist(struct poolmem_channel *channel)
{
	struct poolmem_channels *channels = channel->channels;

	lockdep_assert_held(&channels->lock);

	xa_erase(&channels->all, channel->holder.id);
	channels->count--;

	/* A connection that has lost either half waits for no server, nor does any for this one. */
	list_del_init(&channel->waiting);
	list_del_init(&channel->waiting_node);
	if (channel->partner) {
		list_del_init(&channel->partner->waiting_node);
		channel->partner->partner = NULL;
	}
}

void poolmem_channel_destroy(struct poolmem_channel *channel)
{
	struct poolmem_refs *refs = channel->channels->refs;
	struct poolmem_batch batch = { .refs = refs };

	mutex_lock(&channel->holder.lock);
	while (channel->count) {
		poolmem_queue_pop(&batch, channel);
		poolmem_batch_step(&batch);
	}
	poolmem_batch_end(&batch);
	mutex_unlock(&channel->holder.lock);

	mutex_lock(&refs->holders.lock);
	poolmem_holder_remove(&refs->holders, &channel->holder);
	mutex_unlock(&refs->holders.lock);
	free_channel(channel);
}

void poolmem_channels_destroy(struct poolmem_channels *channels)
{
	struct poolmem_channel *channel;
	unsigned long id;

	/* No end is open: these have been keeping messages for a receiver. */
	xa_for_each(&channels->all, id, channel) {
		poolmem_channel_destroy(channel);
		cond_resched();
	}
	xa_destroy(&channels->all);
	xa_destroy(&channels->lanes);
	mutex_destroy(&channels->lock);
}

void poolmem_channel_wake_receivers(struct poolmem_channel *source)
{
	struct poolmem_channel *queue;

	if (!poolmem_channel_is_topic(source)) {
		poolmem_side_wake(&source->receivers);
		return;
	}
	spin_lock(&source->poll_lock);
	poolmem_for_each_queue(source, queue)
		poolmem_side_wake(&queue->receivers);
	spin_unlock(&source->poll_lock);
}
