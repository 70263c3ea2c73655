// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connecting callers to servers.
 *
 * A connection is two plain channels, so it has lanes, and either side learns of the other's
 * death as end-of-file. Until a server takes it, its channel of requests is on the service's
 * list, with the channel of replies as its partner. The server gets both ends in one step.
 */

#include "ipc/service.h"

int poolmem_connection_prepare(struct poolmem_connection *connection,
			       const struct poolmem_end *service, u32 client)
{
	connection->requests = poolmem_end_create(client, service->sends ? POOLMEM_END_SEND : 0);
	if (IS_ERR(connection->requests))
		return PTR_ERR(connection->requests);
	connection->replies = poolmem_end_create(client, service->sends ? 0 : POOLMEM_END_SEND);
	if (IS_ERR(connection->replies))
		poolmem_end_discard(connection->requests);
	return PTR_ERR_OR_ZERO(connection->replies);
}

void poolmem_connection_discard(struct poolmem_connection *connection)
{
	poolmem_end_discard(connection->requests);
	poolmem_end_discard(connection->replies);
}

static struct poolmem_channel *add_waiting(struct poolmem_channel *service)
{
	const struct poolmem_channel_settings settings = { "", .depth = POOLMEM_CONNECTION_DEPTH };
	struct poolmem_channel *requests, *replies;

	requests = poolmem_channel_create(service->channels, &settings);
	if (IS_ERR(requests))
		return requests;
	replies = poolmem_channel_create(service->channels, &settings);
	if (IS_ERR(replies)) {
		poolmem_channel_discard(requests);
		return replies;
	}

	requests->partner = replies;
	replies->partner = requests;
	list_add_tail(&requests->waiting_node, &service->waiting);
	poolmem_side_wake(&service->receivers);
	return requests;
}

static struct poolmem_channel *take_waiting(struct poolmem_channel *service)
{
	struct poolmem_channel *requests;

	if (list_empty(&service->waiting))
		return ERR_PTR(-EAGAIN);
	requests = list_first_entry(&service->waiting, typeof(*requests), waiting_node);
	list_del_init(&requests->waiting_node);
	return requests;
}

int poolmem_connection_open(struct poolmem_connection *connection,
			    const struct poolmem_end *service)
{
	struct poolmem_channels *channels = service->channel->channels;
	struct poolmem_channel *requests;

	mutex_lock(&channels->lock);
	requests = (service->sends ? add_waiting : take_waiting)(service->channel);
	if (!IS_ERR(requests)) {
		poolmem_end_attach(connection->requests, requests);
		poolmem_end_attach(connection->replies, requests->partner);
	}
	mutex_unlock(&channels->lock);

	if (IS_ERR(requests)) {
		poolmem_connection_discard(connection);
		return PTR_ERR(requests);
	}
	poolmem_file_install(&connection->requests->file);
	poolmem_file_install(&connection->replies->file);
	return 0;
}
