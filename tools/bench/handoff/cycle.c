// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stream in which each page is written and read. A count of released parcels bounds the bytes
 * in flight, in the same way for every transport.
 */

#include <sys/param.h>

#include "party.h"

#define WINDOW		32
#define WINDOW_BYTES	(160 * MIB)

static size_t window_for(size_t size)
{
	return MAX(1, MIN(WINDOW, WINDOW_BYTES / size));
}

static void write_parcels(void *context, size_t count)
{
	struct party *party = context;
	const size_t size = party->sizes[0], window = window_for(size);
	uint64_t sent = party->board->counter, released = sent;
	struct parcel parcel;

	for (; count--; sent++) {
		while (sent - released >= window)
			released = party->board->counter;
		transport_get(party->port, &parcel, size);
		touch_pages(parcel.data, size);
		transport_send(party->port, &parcel, 1);
	}
	while (party->board->counter != sent)
		;
}

void play_page_writer(struct party *party)
{
	struct parcel last;

	/* Enough to have used every buffer that the stream will keep using. */
	write_parcels(party, 4 * window_for(party->sizes[0]));
	figure(time_each(write_parcels, party), "each");

	/* Any other parcel starts with a touched byte. */
	transport_get(party->port, &last, party->sizes[0]);
	*(char *)last.data = LAST;
	transport_send(party->port, &last, 1);
}

void play_page_reader(struct party *party)
{
	struct parcel parcels[MAX_BATCH];
	uint64_t released = 0;
	size_t count, i;

	for (;;) {
		count = transport_receive(party->port, parcels, transport_batch);
		for (i = 0; i < count; i++) {
			if (*(char *)parcels[i].data == LAST)
				return;
			read_pages(parcels[i].data, parcels[i].size);
			transport_release(party->port, &parcels[i]);
		}
		released += count;
		atomic_store_explicit(&party->board->counter, released, memory_order_release);
	}
}
