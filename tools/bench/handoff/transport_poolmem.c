// SPDX-License-Identifier: GPL-2.0-only
/* Each port is a client of its own. The pool and its channels have their default settings. */

#include <errno.h>
#include <stdlib.h>

#include <poolmem.h>

#include "transport.h"

struct port {
	_Alignas(APART) struct poolmem *pool;
	int in, out;
	int receive_flags;
	bool reports, is_in_call;
	struct poolmem_caller *caller;
	struct poolmem_service *service;
	uint64_t owed;		/* the caller that the service has yet to reply to */
};

const size_t transport_batch = MAX_BATCH;

static int invitations[MAX_PORTS], channels[QUEUES][2];

#ifdef POOLMEM_BROADCAST
static int open_broadcast(struct port *port, int queue, int flags)
{
	const struct poolmem_channel_options options = { .flags = POOLMEM_BROADCAST };
	const char name[] = { '0' + queue, '\0' };
	int end;

	if (queue == NO_QUEUE)
		return -1;
	end = poolmem_channel_open(port->pool, name, flags, &options);
	must(end >= 0);
	return end;
}

static void join_by_name(struct port *port, const struct wiring *wiring)
{
	if (wiring->pattern == PATTERN_BROADCAST) {
		port->in = open_broadcast(port, wiring->in, O_RDONLY);
		port->out = open_broadcast(port, wiring->out, O_WRONLY);
	} else if (wiring->port) {
		port->service = poolmem_service_open(port->pool, "echo", NULL);
		must(port->service);
	} else {
		port->caller = poolmem_caller_open(port->pool, "echo", NULL);
		must(port->caller);
	}
}

static void send_in_call(struct port *port, const struct poolmem_message *message)
{
	if (port->caller)
		must(poolmem_call_start(port->caller, message, 0) >= 0);
	else
		must(!poolmem_service_reply(port->service, port->owed, message, 0));
}

/* The server waits, which spins first: with a timeout of 0, each look would be a poll(). */
static ssize_t receive_in_call(struct port *port, struct poolmem_message *message)
{
	struct poolmem_service_request request;

	if (port->caller)
		return poolmem_call_finish(port->caller, message, 0) ?: 1;
	must(!poolmem_service_next(port->service, &request, -1));
	port->owed = request.caller;
	*message = request.message;
	return 1;
}
#else
/* Release 0.1.0 has only queues. */
#define join_by_name(...)	errx(2, "no such pattern")
#define send_in_call(...)	abort()
#define receive_in_call(...)	(abort(), 0)
#endif

void transport_prepare(unsigned int ports)
{
	struct poolmem *host = poolmem_open(NULL, O_RDWR, NULL);
	unsigned int i;

	must(host);
	for (i = 0; i < ports; i++)
		invitations[i] = poolmem_invite(host, O_RDWR, NULL);
	for (i = 0; i < QUEUES; i++)
		must(!poolmem_channel_pair(host, channels[i], 0, NULL));
	poolmem_close(host);
}

struct port *transport_join(const struct wiring *wiring)
{
	static struct port ports[MAX_PORTS];
	struct port *port = &ports[wiring->port];

	*port = (struct port){
		.pool = poolmem_accept(invitations[wiring->port], NULL),
		.in = wiring->in == NO_QUEUE ? -1 : channels[wiring->in][0],
		.out = wiring->out == NO_QUEUE ? -1 : channels[wiring->out][1],
		.receive_flags = wiring->blocking ? 0 : POOLMEM_DONTWAIT,
		.reports = !wiring->port,
		.is_in_call = wiring->pattern == PATTERN_CALL,
	};
	must(port->pool);
	if (wiring->pattern != PATTERN_QUEUE)
		join_by_name(port, wiring);
	return port;
}

/* The count shows whether the messages went through the kernel. */
void transport_leave(struct port *port)
{
	struct poolmem_stats stats;

	if (!port->reports)
		return;
	must(!poolmem_get_stats(port->pool, &stats));
	figure(stats.ioctls, "ioctls");
}

void transport_get(struct port *port, struct parcel *parcel, size_t size)
{
	parcel->data = poolmem_alloc(port->pool, size);
	parcel->size = size;
	must(parcel->data);
}

void transport_send(struct port *port, const struct parcel *parcels, size_t count)
{
	struct poolmem_message messages[MAX_BATCH];
	size_t i;

	for (i = 0; i < count; i++)
		messages[i] = (struct poolmem_message){ parcels[i].data, parcels[i].size, 0 };
	must(count);
	if (port->is_in_call)
		send_in_call(port, messages);
	else
		must(poolmem_send(port->pool, port->out, messages, count, 0) == (ssize_t)count);
}

size_t transport_receive(struct port *port, struct parcel *parcels, size_t count)
{
	struct poolmem_message messages[MAX_BATCH];
	ssize_t received, i;

	do {
		if (port->is_in_call)
			received = receive_in_call(port, messages);
		else
			received = poolmem_recv(port->pool, port->in, messages, count,
						port->receive_flags);
	} while (received < 0 && errno == EAGAIN);
	must(received > 0);
	for (i = 0; i < received; i++)
		parcels[i] = (struct parcel){ messages[i].buffer, messages[i].length, 0 };
	return i;
}

void transport_release(struct port *port, const struct parcel *parcel)
{
	must(!poolmem_free(port->pool, parcel->data));
}
