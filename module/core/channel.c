// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing channels. */

#include "channel.h"

#include "pool.h"
#include "registry.h"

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
	/* Pairs with the release in set_opens(): the last messages are in sight before the end. */
	return smp_load_acquire(&poolmem_end_opposite(end)->is_gone);
}

void poolmem_channel_pop(struct poolmem_pass *pass, struct poolmem_channel *channel)
{
	struct poolmem_buffer *buffer = poolmem_channel_at(channel, 0)->buffer;

	lockdep_assert_held(&channel->lock);

	channel->head = poolmem_channel_at(channel, 1) - channel->queue;
	WRITE_ONCE(channel->count, channel->count - 1);
	channel->queued_bytes -= poolmem_buffer_size(buffer);
	poolmem_buffer_put(pass, buffer);
}

static void init_end(struct poolmem_end *end, struct poolmem_channel *channel, bool sends)
{
	end->channel = channel;
	end->sends = sends;
	init_waitqueue_head(&end->wait);
}

static struct poolmem_channel *create(struct poolmem_pool *pool,
				      const struct poolmem_ioc_channel *request)
{
	const unsigned int depth = request->depth ?: POOLMEM_DEFAULT_DEPTH;
	struct poolmem_channel *channel;
	int err;

	if (pool->channel_count >= poolmem_setting(max_channels))
		return ERR_PTR(-ENOSPC);
	channel = poolmem_meta_alloc(pool, struct_size(channel, queue, depth));
	if (!channel)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc_cyclic(&pool->channels, &channel->id, channel, xa_limit_31b,
			      &pool->next_channel, GFP_KERNEL_ACCOUNT);
	if (err < 0) {
		poolmem_meta_free(pool, channel, struct_size(channel, queue, depth));
		return ERR_PTR(err);
	}

	channel->pool = pool;
	channel->flags = request->channel_flags;
	channel->depth = depth;
	strscpy(channel->name, request->name, sizeof(channel->name));
	init_end(&channel->receiver, channel, false);
	init_end(&channel->sender, channel, true);
	mutex_init(&channel->lock);
	pool->channel_count++;
	poolmem_registry_join(pool);
	return channel;
}

static void destroy(struct poolmem_channel *channel)
{
	struct poolmem_pool *pool = channel->pool;
	struct poolmem_pass pass = { .pool = pool };

	mutex_lock(&channel->lock);
	while (channel->count) {
		poolmem_channel_pop(&pass, channel);
		poolmem_pass_step(&pass);
	}
	poolmem_pass_end(&pass);
	mutex_unlock(&channel->lock);

	mutex_destroy(&channel->lock);
	poolmem_meta_free(pool, channel, struct_size(channel, queue, channel->depth));
	poolmem_registry_leave(pool);
	poolmem_pool_put(pool);
}

static void set_opens(struct poolmem_end *end, unsigned int opens)
{
	struct poolmem_channel *channel = end->channel;
	const bool is_gone = !opens && !(channel->flags & POOLMEM_CHANNEL_PERSIST);

	lockdep_assert_held(&channel->pool->channels_lock);

	mutex_lock(&channel->lock);
	end->opens = opens;
	end->was_opened = true;
	/* Pairs with the acquire in poolmem_end_is_alone(). */
	smp_store_release(&end->is_gone, is_gone);
	mutex_unlock(&channel->lock);
	if (is_gone)
		wake_up_interruptible_all(&poolmem_end_opposite(end)->wait);
}

/* Returns true if the channel has no open end, and the caller must destroy it. */
static bool unlist_if_unused(struct poolmem_channel *channel)
{
	if (channel->sender.opens || channel->receiver.opens)
		return false;

	xa_erase(&channel->pool->channels, channel->id);
	channel->pool->channel_count--;
	return true;
}

void poolmem_end_close(struct poolmem_end *end)
{
	struct poolmem_channel *channel = end->channel;
	struct poolmem_pool *pool = channel->pool;
	bool unused;

	/* Another closer may destroy the channel and the pool as soon as we unlock. */
	kref_get(&pool->kref);
	mutex_lock(&pool->channels_lock);
	set_opens(end, end->opens - 1);
	unused = unlist_if_unused(channel);
	mutex_unlock(&pool->channels_lock);
	if (unused)
		destroy(channel);
	poolmem_pool_put(pool);
}

static struct poolmem_channel *find_or_create(struct poolmem_pool *pool,
					      const struct poolmem_ioc_channel *request)
{
	struct poolmem_channel *channel;
	unsigned long id;

	if (request->name[0])
		xa_for_each(&pool->channels, id, channel)
			if (!strcmp(channel->name, request->name))
				return channel;
	return create(pool, request);
}

/*
 * The descriptor is installed before the end counts as open, so that a failure
 * leaves no trace on the other side. Its close waits for channels_lock.
 */
static int open_end(struct poolmem_pool *pool, struct poolmem_channel *channel,
		    const struct poolmem_ioc_channel *request)
{
	const bool by_peer = channel;
	struct poolmem_end *end;
	bool unused;
	int fd;

	mutex_lock(&pool->channels_lock);
	channel = channel ?: find_or_create(pool, request);
	if (IS_ERR(channel)) {
		mutex_unlock(&pool->channels_lock);
		return PTR_ERR(channel);
	}

	end = request->flags & POOLMEM_END_SEND ? &channel->sender : &channel->receiver;
	fd = by_peer && end->was_opened ? -EISCONN :
	     poolmem_end_install(end, request->flags & POOLMEM_END_NONBLOCK);
	if (fd >= 0)
		set_opens(end, end->opens + 1);
	unused = unlist_if_unused(channel);
	mutex_unlock(&pool->channels_lock);
	if (unused)
		destroy(channel);
	return fd;
}

int poolmem_end_get_in(const struct poolmem_pool *pool, int fd, struct poolmem_end_ref *ref)
{
	int err = poolmem_end_get(fd, ref);

	if (err || ref->end->channel->pool == pool)
		return err;
	poolmem_end_put(ref);
	return -EXDEV;
}

int poolmem_end_open(struct poolmem_pool *pool, const struct poolmem_ioc_channel *request)
{
	struct poolmem_end_ref peer;
	int ret;

	if (!(request->flags & POOLMEM_END_OF_PEER))
		return open_end(pool, NULL, request);

	ret = poolmem_end_get_in(pool, request->peer, &peer);
	if (ret)
		return ret;
	ret = open_end(pool, peer.end->channel, request);
	poolmem_end_put(&peer);
	return ret;
}
