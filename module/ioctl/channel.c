// SPDX-License-Identifier: GPL-2.0-only
/* Opening channels, sending and receiving. */

#include "ioctl/call.h"
#include "ipc/drain.h"
#include "ipc/transfer.h"
#include "pool/registry.h"

int poolmem_ioctl_channel(struct poolmem_call *call)
{
	const u32 known = POOLMEM_CHANNEL_DROP_OLDEST | POOLMEM_CHANNEL_PERSIST;
	const struct poolmem_ioc_channel *request = &call->arg.channel;
	struct poolmem_pool *pool = call->client->pool;
	int fd;

	if (request->reserved || (request->channel_flags & ~known) ||
	    request->depth > POOLMEM_MAX_DEPTH ||
	    ((request->flags & POOLMEM_END_OF_PEER) && request->name[0]) ||
	    ((request->flags & POOLMEM_END_NEEDS_RECEIVER) && !(request->flags & POOLMEM_END_SEND)))
		return -EINVAL;
	if (!poolmem_is_terminated(request->name, sizeof(request->name)))
		return -ENAMETOOLONG;

	poolmem_registry_join(pool);
	fd = poolmem_end_open(&pool->channels, call->client->holder.id, request);
	if (fd < 0)
		pool->channels.end_closed(&pool->channels);
	return fd;
}

static struct poolmem_end *get_end(const struct poolmem_call *call, int fd, bool sends)
{
	struct poolmem_end *end = poolmem_end_get(&call->client->pool->channels, fd);

	if (IS_ERR(end) || end->sends == sends)
		return end;
	poolmem_end_put(end);
	return ERR_PTR(-EBADF);
}

static int transfer(struct poolmem_call *call, bool sends)
{
	struct poolmem_ioc_transfer *request = &call->arg.transfer;
	struct poolmem_client *client = call->client;
	struct poolmem_end *end;
	int ret;

	if (request->reserved || request->spare || (sends && request->lane) || !request->count ||
	    request->count > POOLMEM_MAX_BATCH)
		return -EINVAL;
	end = get_end(call, request->channel, sends);
	if (IS_ERR(end))
		return PTR_ERR(end);

	request->offer = 0;
	ret = poolmem_tcache_sync(&client->tcaches, request->cache) ?:
	      poolmem_transfer(&client->holder, end, request);
	poolmem_end_put(end);
	/* The messages have moved, so a bad address can only lose the offer. */
	if (request->offer && poolmem_call_reply(call))
		request->offer = 0;
	return ret;
}

int poolmem_ioctl_send(struct poolmem_call *call)
{
	return transfer(call, true);
}

int poolmem_ioctl_recv(struct poolmem_call *call)
{
	return transfer(call, false);
}

static int drain(struct poolmem_call *call)
{
	struct poolmem_end *end = get_end(call, call->arg.drain.channel, true);
	int err;

	if (IS_ERR(end))
		return PTR_ERR(end);
	err = poolmem_end_drain(end, call->arg.drain.timeout_ms);
	poolmem_end_put(end);
	return err;
}

int poolmem_ioctl_drain(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, drain, &call->arg.drain.timeout_ms);
}
