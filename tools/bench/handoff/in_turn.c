// SPDX-License-Identifier: GPL-2.0-only
/*
 * Broadcast to more subscribers than there are CPUs. The publisher sends a burst. Then one party
 * on another CPU receives that burst through each subscriber's port. The two never overlap, so
 * each times only its own work, with no scheduler in it.
 */

#include "party.h"

/* Enough to make the two readings of the clock a small part. */
#define BURST		32
#define MAX_SAMPLES	(1 << 16)

enum turn { PUBLISHER, SUBSCRIBERS, OVER };

/* Returns the ns for one send. The subscribers' time is then on the board. */
static double play_burst(struct party *party)
{
	const uint64_t began = now_ns();
	uint64_t ended;
	int i;

	for (i = 0; i < BURST; i++)
		send_one(party, party->sent.count + 1);
	ended = now_ns();

	party->board->counter = SUBSCRIBERS;
	while (party->board->counter != PUBLISHER)
		;
	return (double)(ended - began) / BURST;
}

static uint64_t play_untimed_burst(struct party *party)
{
	play_burst(party);
	return BURST;
}

void play_publisher(struct party *party)
{
	static double send[MAX_SAMPLES], receive[MAX_SAMPLES], whole[MAX_SAMPLES];
	uint64_t began;
	size_t count = 0;

	warm_up(party, play_untimed_burst);
	began = now_ns();
	do {
		send[count] = play_burst(party);
		receive[count] = (double)party->board->lap / BURST / party->subscribers;
		whole[count] = send[count] + receive[count] * party->subscribers;
	} while (++count < MAX_SAMPLES && now_ns() - began < party->duration);
	party->board->counter = OVER;

	figure(percentile(send, count, 50), "send");
	figure(percentile(receive, count, 50), "receive");
	figure(percentile(whole, count, 50), "whole");
}

void play_subscribers(struct party *party)
{
	struct board *board = party->board;
	unsigned int subscriber, i;
	uint64_t began;

	for (;;) {
		while (board->counter == PUBLISHER)
			;
		if (board->counter == OVER)
			return;

		began = now_ns();
		for (subscriber = 0; subscriber < party->subscribers; subscriber++) {
			party->port = party->ports[subscriber];
			for (i = 0; i < BURST; i++)
				receive_one(party);
		}
		board->lap = now_ns() - began;
		board->counter = PUBLISHER;
	}
}
