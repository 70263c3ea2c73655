// SPDX-License-Identifier: GPL-2.0-only
/* Latency, as half of a round trip: through the transport, or through one bare cache line. */

#include <string.h>

#include "party.h"

#define MAX_SAMPLES	(1 << 16)

/*
 * The clock is read once a trip, just after sending, where this party would only be waiting.
 * So it adds nothing to the time from one reading to the next, which is a whole trip.
 */
static __always_inline void time_trips(struct party *party,
				       void (*send)(struct party *party, uint64_t stamp),
				       void (*await)(struct party *party, uint64_t stamp))
{
	static double one_way[MAX_SAMPLES];
	uint64_t began, before, now, stamp = 1;
	size_t count = 0;

	/* Its page faults would be in the tail. */
	memset(one_way, 1, sizeof(one_way));
	send(party, stamp);
	began = now_ns();
	await(party, stamp);
	for (before = began; before - began < party->duration; before = now) {
		send(party, ++stamp);
		now = now_ns();
		one_way[count++ % MAX_SAMPLES] = (now - before) / 2.0;
		await(party, stamp);
	}
	send(party, LAST);

	figure(count, "samples");
	count = count < MAX_SAMPLES ? count : MAX_SAMPLES;
	figure(percentile(one_way, count, 50), "p50");
	figure(percentile(one_way, count, 99), "p99");
	figure(percentile(one_way, count, 99.9), "p99.9");
}

static inline void await_echo(struct party *party, uint64_t stamp)
{
	if (receive_one(party) != stamp)
		errx(1, "the echo is of another message");
}

static uint64_t make_trip(struct party *party)
{
	send_one(party, 1);
	await_echo(party, 1);
	return 1;
}

void play_pinger(struct party *party)
{
	warm_up(party, make_trip);
	time_trips(party, send_one, await_echo);
}

void play_echo(struct party *party)
{
	uint64_t stamp;

	while ((stamp = receive_one(party)) != LAST)
		send_one(party, stamp);
}

/* Both write the one line: twice the stamp plus one on the way out, and twice it back. */
static inline void send_line(struct party *party, uint64_t stamp)
{
	atomic_store_explicit(&party->board->counter, 2 * stamp + 1, memory_order_release);
}

static inline void await_line(struct party *party, uint64_t stamp)
{
	while (party->board->counter != 2 * stamp)
		;
}

void play_line_pinger(struct party *party)
{
	time_trips(party, send_line, await_line);
}

void play_line_echo(struct party *party)
{
	struct board *board = party->board;
	uint64_t seen;

	do {
		do {
			seen = board->counter;
		} while (seen % 2 == 0);
		atomic_store_explicit(&board->counter, seen - 1, memory_order_release);
	} while (seen / 2 != LAST);
}
