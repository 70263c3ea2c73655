// SPDX-License-Identifier: GPL-2.0-only
/* Opening channels, sending and receiving. */

#include "ioctl/call.h"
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
	    ((request->flags & POOLMEM_END_OF_PEER) && request->name[0]))
		return -EINVAL;
	if (!poolmem_is_terminated(request->name, sizeof(request->name)))
		return -ENAMETOOLONG;

	poolmem_registry_join(pool);
	fd = poolmem_end_open(&pool->channels, request);
	if (fd < 0)
		pool->channels.end_closed(&pool->channels);
	return fd;
}

static int transfer(struct poolmem_call *call, bool sends)
{
	const struct poolmem_ioc_transfer *request = &call->arg.transfer;
	struct poolmem_client *client = call->client;
	struct poolmem_end *end;
	int ret;

	if (request->reserved || !request->count || request->count > POOLMEM_MAX_BATCH)
		return -EINVAL;
	end = poolmem_end_get(&client->pool->channels, request->channel);
	if (IS_ERR(end))
		return PTR_ERR(end);

	ret = end->sends == sends ? poolmem_tcache_sync(&client->tcaches, request->cache) : -EBADF;
	ret = ret ?: poolmem_transfer(&client->holder, end, request);
	poolmem_end_put(end);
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
