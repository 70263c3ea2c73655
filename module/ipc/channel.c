// SPDX-License-Identifier: GPL-2.0-only
/* Channels and their queues. */

#include "ipc/channel.h"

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

void poolmem_channel_push(struct poolmem_channel *channel, struct poolmem_queued message)
{
	lockdep_assert_held(&channel->holder.lock);

	*poolmem_channel_at(channel, channel->count) = message;
	WRITE_ONCE(channel->count, channel->count + 1);
	channel->holder.bytes += poolmem_buffer_size(message.buffer);
	channel->sent++;
}

void poolmem_channel_pop(struct poolmem_batch *batch, struct poolmem_channel *channel)
{
	struct poolmem_buffer *buffer = poolmem_channel_at(channel, 0)->buffer;

	lockdep_assert_held(&channel->holder.lock);

	channel->head = poolmem_channel_at(channel, 1) - channel->queue;
	WRITE_ONCE(channel->count, channel->count - 1);
	channel->holder.bytes -= poolmem_buffer_size(buffer);
	poolmem_buffer_put(batch, buffer);
}

void poolmem_channel_drop(struct poolmem_batch *batch, struct poolmem_channel *channel)
{
	poolmem_channel_pop(batch, channel);
	WRITE_ONCE(channel->dropped, channel->dropped + 1);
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
		visit(poolmem_channel_at(channel, i)->buffer, context);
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

struct poolmem_channel *poolmem_channel_create(struct poolmem_channels *channels,
					       const struct poolmem_ioc_channel *request)
{
	const unsigned int depth = request->depth ?: POOLMEM_DEFAULT_DEPTH;
	struct poolmem_meta *meta = channels->refs->heap->meta;
	struct poolmem_channel *channel;
	int err;

	if (channels->count >= poolmem_setting(max_channels))
		return ERR_PTR(-ENOSPC);
	channel = poolmem_meta_alloc(meta, struct_size(channel, queue, depth));
	if (!channel)
		return ERR_PTR(-ENOMEM);

	channel->channels = channels;
	channel->flags = request->channel_flags;
	channel->depth = depth;
	strscpy(channel->name, request->name, sizeof(channel->name));
	spin_lock_init(&channel->lane_lock);
	INIT_LIST_HEAD(&channel->ends);
	init_waitqueue_head(&channel->receivers.wait);
	init_waitqueue_head(&channel->senders.wait);
	poolmem_holder_init(&channel->holder, &holder_ops);

	err = add(channels, channel);
	if (!err && (channel->flags & POOLMEM_CHANNEL_DROP_OLDEST))
		WRITE_ONCE(channels->refs->unshare_work, &channels->lossy_work);
	if (!err)
		return channel;
	poolmem_meta_free(meta, channel, struct_size(channel, queue, depth));
	return ERR_PTR(err);
}

struct poolmem_channel *poolmem_channel_find(struct poolmem_channels *channels, const char *name)
{
	struct poolmem_channel *channel;
	unsigned long id;

	lockdep_assert_held(&channels->lock);

	if (name[0])
		xa_for_each(&channels->all, id, channel)
			if (!strcmp(channel->name, name))
				return channel;
	return NULL;
}

void poolmem_channel_unlist(struct poolmem_channel *channel)
{
	struct poolmem_channels *channels = channel->channels;

	lockdep_assert_held(&channels->lock);

	xa_erase(&channels->all, channel->holder.id);
	channels->count--;
}

void poolmem_channel_destroy(struct poolmem_channel *channel)
{
	struct poolmem_refs *refs = channel->channels->refs;
	struct poolmem_batch batch = { .refs = refs };

	mutex_lock(&channel->holder.lock);
	while (channel->count) {
		poolmem_channel_pop(&batch, channel);
		poolmem_batch_step(&batch);
	}
	poolmem_batch_end(&batch);
	mutex_unlock(&channel->holder.lock);

	mutex_lock(&refs->holders.lock);
	poolmem_holder_remove(&refs->holders, &channel->holder);
	mutex_unlock(&refs->holders.lock);
	poolmem_meta_free(refs->heap->meta, channel, struct_size(channel, queue, channel->depth));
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
