// SPDX-License-Identifier: GPL-2.0-only
/* Each party is a client of its own. The pool and its channels have their default settings. */

#include <errno.h>
#include <stdlib.h>

#include <poolmem.h>

#include "transport.h"

struct port {
	_Alignas(APART) struct poolmem *pool;
	int in, out;
	int receive_flags;
	bool reports;
};

const size_t transport_batch = MAX_BATCH;

static int invitations[MAX_PARTIES], channels[QUEUES][2];

void transport_prepare(void)
{
	struct poolmem *host = poolmem_open(NULL, O_RDWR, NULL);
	int i;

	must(host);
	for (i = 0; i < MAX_PARTIES; i++)
		invitations[i] = poolmem_invite(host, O_RDWR, NULL);
	for (i = 0; i < QUEUES; i++)
		must(!poolmem_channel_pair(host, channels[i], 0, NULL));
	poolmem_close(host);
}

struct port *transport_join(const struct wiring *wiring)
{
	static struct port ports[MAX_PARTIES];
	struct port *port = &ports[wiring->party];

	*port = (struct port){
		.pool = poolmem_accept(invitations[wiring->party], NULL),
		.in = wiring->in == NO_QUEUE ? -1 : channels[wiring->in][0],
		.out = wiring->out == NO_QUEUE ? -1 : channels[wiring->out][1],
		.receive_flags = wiring->blocking ? 0 : POOLMEM_DONTWAIT,
		.reports = !wiring->party,
	};
	must(port->pool);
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
	must(count && poolmem_send(port->pool, port->out, messages, count, 0) == (ssize_t)count);
}

size_t transport_receive(struct port *port, struct parcel *parcels, size_t count)
{
	struct poolmem_message messages[MAX_BATCH];
	ssize_t received, i;

	do {
		received = poolmem_recv(port->pool, port->in, messages, count, port->receive_flags);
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
