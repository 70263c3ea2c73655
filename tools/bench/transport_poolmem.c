// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include <poolmem.h>

#include "transport.h"

const size_t transport_batch = MAX_BATCH;

static int invitations[2], channels[2][2];
static __thread struct poolmem *pool;
static __thread int in, out;

void transport_prepare(void)
{
	struct poolmem *host = poolmem_open(NULL, O_RDWR, NULL);
	int side;

	must(host);
	for (side = 0; side < 2; side++) {
		invitations[side] = poolmem_invite(host, O_RDWR, NULL);
		must(!poolmem_channel_pair(host, channels[side], 0, NULL));
	}
	poolmem_close(host);
}

void transport_join(int side)
{
	pool = poolmem_accept(invitations[side], NULL);
	must(pool);
	in = channels[side][0];
	out = channels[!side][1];
}

void transport_get(struct parcel *parcel, size_t size)
{
	parcel->data = poolmem_alloc(pool, size);
	parcel->size = size;
	must(parcel->data);
}

void transport_send(const struct parcel *parcels, size_t count)
{
	struct poolmem_message messages[MAX_BATCH];
	size_t i;

	for (i = 0; i < count; i++)
		messages[i] = (struct poolmem_message){ parcels[i].data, parcels[i].size, 0 };
	must(count && poolmem_send(pool, out, messages, count, 0) == (ssize_t)count);
}

size_t transport_receive(struct parcel *parcels, size_t count, bool block)
{
	struct poolmem_message messages[MAX_BATCH];
	const ssize_t received = poolmem_recv(pool, in, messages, count,
					      block ? 0 : POOLMEM_DONTWAIT);
	ssize_t i;

	must(received > 0 || errno == EAGAIN);
	for (i = 0; i < received; i++)
		parcels[i] = (struct parcel){ messages[i].buffer, messages[i].length, 0 };
	return i;
}

void transport_release(const struct parcel *parcel)
{
	must(!poolmem_free(pool, parcel->data));
}
