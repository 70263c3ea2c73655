/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_PARTY_H
#define BENCH_PARTY_H

/* A thread or process in a scenario, the roles that it can play, and what they do to a message. */

#include <pthread.h>
#include <stdatomic.h>

#include "transport.h"

#define SIZES		4096
#define LINE_WORDS	8
#define LINE_BYTES	(LINE_WORDS * sizeof(uint64_t))

/* Messages are stamped from 1 up. This stamp ends the run. */
#define LAST		0

/* All that the parties share besides the transport. The roles give the counter its meaning. */
struct board {
	_Alignas(APART) atomic_ullong counter;
	atomic_ullong began, timed, lap;
	pthread_barrier_t senders;
};

/* What a party has sent or received. The sums show a message that is lost or doubled. */
struct tally {
	uint64_t count, stamps;
};

struct party {
	struct port *port;		/* the one in use */
	struct port **ports;		/* one, or one for each subscriber that it plays */
	struct board *board;
	const uint32_t *sizes;		/* SIZES of them, used in turn */
	uint64_t duration;		/* ns to measure for */
	size_t batch;
	unsigned int senders, receivers, subscribers;
	struct tally sent, received;
};

void play_pinger(struct party *party);
void play_echo(struct party *party);
void play_line_pinger(struct party *party);
void play_line_echo(struct party *party);

void play_source(struct party *party);
void play_forwarder(struct party *party);
void play_sink(struct party *party);

void play_paced_source(struct party *party);
void play_paced_sink(struct party *party);

void play_publisher(struct party *party);
void play_subscribers(struct party *party);

void play_page_writer(struct party *party);
void play_page_reader(struct party *party);

/* @run moves a few messages, and returns how many. */
void warm_up(struct party *party, uint64_t (*run)(struct party *party));

static inline void get_and_write(struct party *party, struct parcel *parcel, uint64_t stamp)
{
	uint64_t *line;
	int i;

	transport_get(party->port, parcel, party->sizes[party->sent.count++ % SIZES]);
	line = parcel->data;
	for (i = 0; i < LINE_WORDS; i++)
		line[i] = stamp;
	party->sent.stamps += stamp;
}

static inline uint64_t read_stamp(const struct parcel *parcel)
{
	const uint64_t *line = parcel->data;
	uint64_t sum = 0;
	int i;

#pragma GCC unroll 8
	for (i = 0; i < LINE_WORDS; i++)
		sum += line[i];
	return sum / LINE_WORDS;
}

static inline uint64_t read_and_release(struct party *party, const struct parcel *parcel)
{
	const uint64_t stamp = read_stamp(parcel);

	transport_release(party->port, parcel);
	party->received.count++;
	party->received.stamps += stamp;
	return stamp;
}

static inline void send_one(struct party *party, uint64_t stamp)
{
	struct parcel parcel;

	get_and_write(party, &parcel, stamp);
	transport_send(party->port, &parcel, 1);
}

static inline uint64_t receive_one(struct party *party)
{
	struct parcel parcel;

	transport_receive(party->port, &parcel, 1);
	return read_and_release(party, &parcel);
}

#endif
