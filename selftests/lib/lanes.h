/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of lanes. Their pools have POOLMEM_NO_TRIM, so that no idle timer seals one. */
#ifndef SELFTESTS_LANES_H
#define SELFTESTS_LANES_H

#include "knobs.h"
#include "sharing.h"

#define LANE_AFTER	MODULE_KNOB("lane_after")

/* A channel between two clients. Its messages have their numbers as tags, from 0. */
struct route {
	struct poolmem *from, *to;
	int sender, receiver;
	uint64_t sent, received;
};

/* open_route(from, to, .depth = 4) */
#define open_route(from, to, ...) \
	open_route_with(from, to, &(struct poolmem_channel_options){ __VA_ARGS__ })

static inline struct route open_route_with(struct poolmem *from, struct poolmem *to,
					   const struct poolmem_channel_options *options)
{
	int ends[2];

	require(!poolmem_channel_pair(from, ends, 0, options));
	return (struct route){ .from = from, .to = to, .sender = ends[1], .receiver = ends[0] };
}

static inline void close_route(const struct route *route)
{
	close(route->sender);
	close(route->receiver);
}

static inline void send_next(struct route *route, size_t size, unsigned int count)
{
	while (count--)
		send_new(route->from, route->sender, size, route->sent++);
}

static inline struct poolmem_message receive_next(struct route *route)
{
	const struct poolmem_message message = receive(route->to, route->receiver);

	require(message.tag == route->received++ && is_intact(message));
	return message;
}

static inline void consume_next(struct route *route, unsigned int count)
{
	while (count--)
		check_and_free(route->to, receive_next(route));
}

static inline void pass_messages(struct route *route, size_t size, unsigned int count)
{
	while (count--) {
		send_next(route, size, 1);
		consume_next(route, 1);
	}
}

/* Passes one message through the empty channel, and says whether a lane carried it. */
static inline bool uses_lane(struct route *route)
{
	const uint64_t before = stats_of(route->from).lane_messages;

	pass_messages(route, 16, 1);
	return stats_of(route->from).lane_messages > before;
}

/* Gives the empty channel a lane, with the calling thread on both sides. */
static inline void start_lane(struct route *route)
{
	for (unsigned int tries = 0; !uses_lane(route); tries++) {
		require(tries < 500);
		pass_messages(route, 16, 8);
	}
}

static inline void start_lane_between(struct poolmem *from, int sender, struct poolmem *to,
				      int receiver)
{
	start_lane(&(struct route){ .from = from, .to = to, .sender = sender, .receiver = receiver });
}

/* Sends @count messages, which must all go through the lane. */
static inline void lend_next(struct route *route, size_t size, unsigned int count)
{
	const uint64_t before = stats_of(route->from).lane_messages;

	send_next(route, size, count);
	require(stats_of(route->from).lane_messages == before + count);
}

static inline struct poolmem_message borrow_next(struct route *route, size_t size)
{
	struct poolmem_message message;

	lend_next(route, size, 1);
	message = receive_next(route);
	require(stats_of(route->from).lanes);
	return message;
}

/* For a test that runs both ways: lanes at the first chance, or never. Until knobs_restore(). */
static inline void allow_lanes(bool are_allowed)
{
	if (in_test_vm())
		knob_set_number(LANE_AFTER, are_allowed);
}

static inline bool lanes_were_as_allowed(struct poolmem *pool, bool were_allowed)
{
	return !in_test_vm() || !!stats_of(pool).lane_messages == were_allowed;
}

#endif
