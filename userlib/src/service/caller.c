// SPDX-License-Identifier: MIT
/*
 * Making calls. A caller keeps its connection to one server while the answers come quickly,
 * so that the two get lanes. After a slow one it reconnects, to whichever server is free.
 */

#include <stdlib.h>

#include "../core/channel.h"

#define QUICK_MS	1

struct poolmem_caller {
	struct poolmem *pool;
	struct poolmem_ioc_connection connection;
	bool is_connected;
	bool is_waiting;
	bool was_slow;
};

struct poolmem_caller *poolmem_caller_open(struct poolmem *pool, const char *name, const char *type)
{
	struct poolmem_caller *caller = calloc(1, sizeof(*caller));

	if (!caller)
		return NULL;
	caller->pool = pool;
	caller->connection.service = pm_service_open(pool, name, type, true);
	if (caller->connection.service >= 0)
		return caller;
	free(caller);
	return NULL;
}

/* This frees the request if it has not been taken, and the reply whenever it comes. */
static void disconnect(struct poolmem_caller *caller)
{
	if (caller->is_connected) {
		pm_close_quietly(caller->connection.replies);
		pm_close_quietly(caller->connection.requests);
	}
	caller->is_connected = false;
	caller->is_waiting = false;
	caller->was_slow = false;
}

void poolmem_call_cancel(struct poolmem_caller *caller)
{
	if (caller->is_waiting)
		disconnect(caller);
}

void poolmem_caller_close(struct poolmem_caller *caller)
{
	if (!caller)
		return;
	disconnect(caller);
	pm_close_quietly(caller->connection.service);
	free(caller);
}

int poolmem_call_start(struct poolmem_caller *caller, const struct poolmem_message *request,
		       int flags)
{
	struct poolmem_ioc_connection *connection = &caller->connection;

	if (flags & ~POOLMEM_KEEP)
		return pm_fail(EINVAL);
	if (caller->is_waiting)
		return pm_fail(EBUSY);

	for (;;) {
		if (!caller->is_connected &&
		    pm_connection_open(caller->pool, POOLMEM_IOC_CONNECT, connection))
			return -1;
		caller->is_connected = true;
		if (poolmem_send(caller->pool, connection->requests, request, 1, flags) == 1)
			break;
		/* The server has left since the last call. */
		if (errno != EPIPE)
			return -1;
		disconnect(caller);
	}
	caller->is_waiting = true;
	return connection->replies;
}

int poolmem_call_finish(struct poolmem_caller *caller, struct poolmem_message *reply,
			int timeout_ms)
{
	const int end = caller->connection.replies;
	ssize_t received;

	if (!caller->is_waiting)
		return pm_fail(EINVAL);

	received = poolmem_recv_timed(caller->pool, end, reply, 1, timeout_ms ? QUICK_MS : 0);
	if (received < 0 && errno == ETIMEDOUT) {
		caller->was_slow = true;
		if (timeout_ms != QUICK_MS)
			received = poolmem_recv_timed(caller->pool, end, reply, 1,
						      timeout_ms < 0 ? -1 : timeout_ms - QUICK_MS);
	}
	if (received < 0)
		return -1;

	caller->is_waiting = false;
	if (!received || caller->was_slow)
		disconnect(caller);
	return received ? 0 : pm_fail(ECONNRESET);
}

int poolmem_call(struct poolmem_caller *caller, const struct poolmem_message *request,
		 struct poolmem_message *reply, int flags, int timeout_ms)
{
	if (!timeout_ms)
		return pm_fail(EINVAL);
	if (poolmem_call_start(caller, request, flags) < 0)
		return -1;
	if (!poolmem_call_finish(caller, reply, timeout_ms))
		return 0;
	poolmem_call_cancel(caller);
	return -1;
}
