// SPDX-License-Identifier: GPL-2.0-only
/* Opening channels, sending and receiving. */

#include "ioctl/call.h"
#include "ipc/drain.h"
#include "ipc/open.h"
#include "ipc/service.h"
#include "ipc/transfer.h"
#include "pool/registry.h"
#include "report/channel.h"

static bool are_valid_options(const struct poolmem_ioc_channel *request)
{
	const u32 known = POOLMEM_CHANNEL_DROP_OLDEST | POOLMEM_CHANNEL_PERSIST |
			  POOLMEM_CHANNEL_BROADCAST;
	const u32 most_history = request->channel_flags & POOLMEM_CHANNEL_BROADCAST ?
				 POOLMEM_MAX_DEPTH : 0;

	if (request->channel_flags == POOLMEM_CHANNEL_SERVICE)
		return !request->depth && !request->history && !request->max_bytes;
	return !(request->channel_flags & ~known) && request->depth <= POOLMEM_MAX_DEPTH &&
	       request->history <= most_history;
}

int poolmem_ioctl_channel(struct poolmem_call *call)
{
	const struct poolmem_ioc_channel *request = &call->arg.channel;
	struct poolmem_pool *pool = call->client->pool;
	int fd;

	if (request->reserved || request->spare || !are_valid_options(request) ||
	    ((request->flags & POOLMEM_END_OF_PEER) && request->name[0]) ||
	    ((request->flags & POOLMEM_END_NEEDS_RECEIVER) && !(request->flags & POOLMEM_END_SEND)))
		return -EINVAL;
	if (!poolmem_is_terminated(request->name, sizeof(request->name)) ||
	    !poolmem_is_terminated(request->type, sizeof(request->type)))
		return -ENAMETOOLONG;

	poolmem_registry_join(pool);
	fd = poolmem_open_end(&pool->channels, call->client->holder.id, request);
	if (fd < 0)
		pool->channels.end_closed(&pool->channels);
	return fd;
}

static struct poolmem_end *get_end(const struct poolmem_call *call, int fd, bool sends,
				   bool of_service)
{
	struct poolmem_end *end = poolmem_end_get(&call->client->pool->channels, fd);

	if (IS_ERR(end) ||
	    (end->sends == sends &&
	     !!(end->channel->flags & POOLMEM_CHANNEL_SERVICE) == of_service))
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

	if (request->reserved || request->timeout_ms < 0 || (sends && request->lane) ||
	    !request->count ||
	    request->count > POOLMEM_MAX_BATCH)
		return -EINVAL;
	end = get_end(call, request->channel, sends, false);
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

static int send_messages(struct poolmem_call *call)
{
	return transfer(call, true);
}

int poolmem_ioctl_send(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, send_messages, &call->arg.transfer.timeout_ms);
}

static int receive_messages(struct poolmem_call *call)
{
	return transfer(call, false);
}

int poolmem_ioctl_recv(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, receive_messages, &call->arg.transfer.timeout_ms);
}

static int drain(struct poolmem_call *call)
{
	struct poolmem_end *end = get_end(call, call->arg.drain.channel, true, false);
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

int poolmem_ioctl_status(struct poolmem_call *call)
{
	struct poolmem_end *end = poolmem_end_get(&call->client->pool->channels,
						  call->arg.status.channel);

	if (IS_ERR(end))
		return PTR_ERR(end);
	poolmem_report_status(end->channel, &call->arg.status);
	poolmem_end_put(end);
	return poolmem_call_reply(call);
}

static int await(struct poolmem_call *call)
{
	const struct poolmem_ioc_await *request = &call->arg.await;
	struct poolmem_end *end;
	int err;

	if (request->reserved)
		return -EINVAL;
	end = poolmem_end_get(&call->client->pool->channels, request->channel);
	if (IS_ERR(end))
		return PTR_ERR(end);
	err = end->sends ? poolmem_end_await(end, request->receivers, request->timeout_ms) : -EBADF;
	poolmem_end_put(end);
	return err;
}

int poolmem_ioctl_await(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, await, &call->arg.await.timeout_ms);
}

/* An installed descriptor cannot be taken back, so the reply comes first. */
static int open_connection(struct poolmem_call *call, const struct poolmem_end *service)
{
	struct poolmem_connection connection;
	int err = poolmem_connection_prepare(&connection, service, call->client->holder.id);

	if (err)
		return err;
	call->arg.connection.requests = connection.requests->file.fd;
	call->arg.connection.replies = connection.replies->file.fd;
	err = poolmem_call_reply(call);
	if (err)
		poolmem_connection_discard(&connection);
	return err ?: poolmem_connection_open(&connection, service);
}

static int connect_or_answer(struct poolmem_call *call, bool is_caller)
{
	struct poolmem_pool *pool = call->client->pool;
	struct poolmem_end *service;
	int err;

	if (call->arg.connection.reserved)
		return -EINVAL;
	service = get_end(call, call->arg.connection.service, is_caller, true);
	if (IS_ERR(service))
		return PTR_ERR(service);

	/* One for each end. */
	poolmem_registry_join(pool);
	poolmem_registry_join(pool);
	err = open_connection(call, service);
	if (err) {
		pool->channels.end_closed(&pool->channels);
		pool->channels.end_closed(&pool->channels);
	}
	poolmem_end_put(service);
	return err;
}

int poolmem_ioctl_connect(struct poolmem_call *call)
{
	return connect_or_answer(call, true);
}

int poolmem_ioctl_answer(struct poolmem_call *call)
{
	return connect_or_answer(call, false);
}
