// SPDX-License-Identifier: GPL-2.0-only
/* Throughput. Only the transport's own full queue holds a sender back. */

#include "party.h"

#define BETWEEN_CLOCKS	256

static uint64_t send_some(struct party *party)
{
	struct parcel parcels[MAX_BATCH];
	const size_t batch = party->batch;
	size_t sent, i;

	for (sent = 0; sent < BETWEEN_CLOCKS; sent += batch) {
		for (i = 0; i < batch; i++)
			get_and_write(party, &parcels[i], party->sent.count + 1);
		transport_send(party->port, parcels, batch);
	}
	return sent;
}

/* Leaves on the board when the timing began, and how many were sent since. */
void play_source(struct party *party)
{
	struct board *board = party->board;
	uint64_t began, untimed;
	unsigned long long unset = 0;
	unsigned int i;

	warm_up(party, send_some);
	untimed = party->sent.count;

	pthread_barrier_wait(&board->senders);
	atomic_compare_exchange_strong(&board->began, &unset, now_ns());
	began = board->began;
	while (now_ns() - began < party->duration)
		send_some(party);

	for (i = 0; i < party->receivers; i++)
		send_one(party, LAST);
	board->timed += party->sent.count - untimed;
}

void play_forwarder(struct party *party)
{
	struct parcel parcel;
	uint64_t stamp;

	do {
		transport_receive(party->port, &parcel, 1);
		stamp = read_stamp(&parcel);
		transport_send(party->port, &parcel, 1);
	} while (stamp != LAST);
}

void play_sink(struct party *party)
{
	struct parcel parcels[MAX_BATCH];
	unsigned int senders = party->senders;
	size_t count, i;

	while (senders) {
		count = transport_receive(party->port, parcels, party->batch);
		for (i = 0; i < count; i++)
			senders -= read_and_release(party, &parcels[i]) == LAST;
	}
}
