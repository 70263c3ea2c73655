/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

/*
 * A way to hand buffers from one party to another. Each program links one, as a unit of its own,
 * so that every transport costs the harness the same calls. iceoryx2/transport.rs repeats the
 * types.
 */

#include <stdbool.h>

#include "../measure.h"

#define MAX_BATCH	64
#define MAX_PARTIES	3
#define MAX_SUBSCRIBERS	256
#define MAX_PORTS	(MAX_PARTIES + MAX_SUBSCRIBERS)
#define QUEUES		2
#define NO_QUEUE	(-1)

struct parcel {
	void *data;
	size_t size;
	int handle;
};

enum pattern {
	PATTERN_QUEUE,		/* one receiver gets each parcel */
	PATTERN_BROADCAST,	/* every receiver does */
	PATTERN_CALL,		/* port 0 sends requests, and port 1 replies to each */
};

struct wiring {
	size_t least, most;	/* bytes in a parcel */
	size_t depth;		/* parcels that a queue must be able to hold */
	int run;		/* unique on the machine, for transports that meet by name */
	int port;		/* its number */
	int in, out;		/* queues, or NO_QUEUE */
	enum pattern pattern;
	unsigned int subscribers;	/* of each broadcast; otherwise 1 */
	bool blocking;		/* receivers sleep, and do not poll */
};

/* One party's view of the transport. */
struct port;

/* How many parcels a party can have at once, and so move in one call. */
extern const size_t transport_batch;

/* Once, before the parties start. */
void transport_prepare(unsigned int ports);

/* Nothing is sent until all have joined, and nobody leaves until all have finished. */
struct port *transport_join(const struct wiring *wiring);
void transport_leave(struct port *port);

void transport_get(struct port *port, struct parcel *parcel, size_t size);

/* Waits while the queue is full. */
void transport_send(struct port *port, const struct parcel *parcels, size_t count);

/* Waits for one, and returns how many there were, up to @count. */
size_t transport_receive(struct port *port, struct parcel *parcels, size_t count);
void transport_release(struct port *port, const struct parcel *parcel);

#endif
