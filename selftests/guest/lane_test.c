// SPDX-License-Identifier: GPL-2.0-only
/* A channel keeps its promises while a lane carries its messages, and when the lane is sealed. */

#include <sys/time.h>

#include <kselftest_harness.h>

#include "lib/events.h"
#include "lib/lanes.h"

#define DEPTH	8
#define SIZE	1024

FIXTURE(lane) {
	struct route route;
};

FIXTURE_SETUP(lane)
{
	struct poolmem *from = open_pool(.budget = 64 * MIB, .flags = POOLMEM_NO_TRIM);
	struct poolmem *to = guest_of(from);

	self->route = (struct route){ .from = from, .to = to };
	self->route.sender = open_end(from, "frames", O_WRONLY, .depth = DEPTH);
	self->route.receiver = open_end(to, "frames", O_RDONLY);
	start_lane(&self->route);
}

FIXTURE_TEARDOWN(lane)
{
	knobs_restore();
	EXPECT_TRUE(books_are_right(self->route.from));
}

static uint64_t ioctls_to_pass(struct route *route, size_t size, unsigned int count)
{
	const uint64_t first = stats_of(route->from).ioctls, second = stats_of(route->from).ioctls;

	while (count--) {
		send_buffer(route->from, route->sender, must_alloc(route->from, size));
		require(!poolmem_free(route->to, receive_buffer(route->to, route->receiver)));
	}
	return stats_of(route->from).ioctls - second - (second - first);
}

TEST_F(lane, the_steady_state_makes_no_ioctl)
{
	static const size_t sizes[] = { 64, 3110400 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		EXPECT_GT(ioctls_to_pass(&self->route, sizes[i], 1000), 0);
		EXPECT_EQ(0, ioctls_to_pass(&self->route, sizes[i], 5000));
	}
	EXPECT_GT(stats_of(self->route.from).lane_messages, 12000);
}

TEST_F(lane, order_holds_for_any_sizes_and_batches)
{
	struct route *route = &self->route;
	struct poolmem_message batch[DEPTH];
	uint64_t random = test_seed();

	for (int round = 0; round < 1000; round++) {
		const ssize_t count = 1 + next_random(&random) % DEPTH;

		for (int i = 0; i < count; i++)
			batch[i] = make_message(route->from, 1 + next_random(&random) % 300,
						route->sent++);
		ASSERT_EQ(count, poolmem_send(route->from, route->sender, batch, count, 0));
		ASSERT_EQ(count, poolmem_recv(route->to, route->receiver, batch, DEPTH, 0));
		for (int i = 0; i < count; i++) {
			ASSERT_EQ(route->received++, batch[i].tag);
			check_and_free(route->to, batch[i]);
		}
	}
	EXPECT_GT(stats_of(route->from).lane_messages, 2 * POOLMEM_LANE_ENTRIES);
}

static void expect_room_for(struct route *route, unsigned int count)
{
	const struct poolmem_message extra = make_message(route->from, SIZE, 0);

	send_next(route, SIZE, count);
	require(send_error(route->from, route->sender, extra, POOLMEM_DONTWAIT) == EAGAIN);
	check_and_free(route->from, extra);
}

TEST_F(lane, full_and_empty_are_eagain_and_do_not_seal)
{
	struct route *route = &self->route;

	EXPECT_EQ(-EAGAIN, try_receive(route->to, route->receiver, POOLMEM_DONTWAIT));
	expect_room_for(route, DEPTH);
	consume_next(route, 3);
	expect_room_for(route, 3);

	ASSERT_EQ(0, fcntl(route->sender, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(0, fcntl(route->receiver, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(EAGAIN, send_error(route->from, route->sender, make_message(route->from, 1, 0), 0));
	consume_next(route, DEPTH);
	EXPECT_EQ(-EAGAIN, try_receive(route->to, route->receiver, 0));
	EXPECT_TRUE(uses_lane(route));
}

TEST_F(lane, a_new_lane_waits_behind_the_queue_and_counts_it)
{
	struct route route = open_route(self->route.from, self->route.to, .depth = DEPTH);
	const uint64_t before = stats_of(route.from).lane_messages;

	send_next(&route, SIZE, DEPTH / 2);
	for (int i = 0; stats_of(route.from).lane_messages == before; i++) {
		ASSERT_LT(i, 1000);
		consume_next(&route, 1);
		send_next(&route, SIZE, 1);
	}
	expect_room_for(&route, DEPTH / 2);
	consume_next(&route, DEPTH);
	EXPECT_TRUE(uses_lane(&route));
}

TEST_F(lane, a_channel_may_be_deeper_than_the_ring)
{
	const unsigned int depth = POOLMEM_LANE_ENTRIES + 100;
	struct route route = open_route(self->route.from, self->route.to, .depth = depth);

	start_lane(&route);
	expect_room_for(&route, depth);
	consume_next(&route, depth);
	EXPECT_EQ(0, stats_of(route.from).used_bytes);
}

TEST_F(lane, drop_oldest_keeps_the_latest)
{
	struct route route = open_route(self->route.from, self->route.to, .depth = DEPTH,
					.flags = POOLMEM_DROP_OLDEST);

	start_lane(&route);
	lend_next(&route, SIZE, DEPTH);
	EXPECT_EQ(POLLOUT, events_of(route.sender));
	send_next(&route, SIZE, 3);
	EXPECT_EQ(DEPTH * SIZE, stats_of(route.from).used_bytes);
	route.received += 3;
	consume_next(&route, DEPTH);
	EXPECT_EQ(0, events_of(route.receiver));
}

TEST_F(lane, end_of_file_comes_after_the_last_message)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 3);
	close(route->sender);
	EXPECT_EQ(POLLIN | POLLHUP, events_of(route->receiver));
	consume_next(route, 3);
	EXPECT_EQ(0, try_receive(route->to, route->receiver, 0));
}

TEST_F(lane, epipe_leaves_the_buffer_with_the_sender)
{
	struct route *route = &self->route;
	const struct poolmem_message message = make_message(route->from, SIZE, 0);

	lend_next(route, SIZE, 3);
	close(route->receiver);
	EXPECT_EQ(EPIPE, send_error(route->from, route->sender, message, 0));
	check_and_free(route->from, message);
	close(route->sender);
	EXPECT_EQ(0, stats_of(route->from).used_bytes);
}

TEST_F(lane, level_triggered_epoll_follows_the_lane)
{
	struct route *route = &self->route;
	const int input = watch_end(route->receiver, 0), output = watch_end(route->sender, 0);

	for (int round = 0; round < 3; round++) {
		for (int queued = 0; queued < DEPTH; queued++) {
			EXPECT_EQ(queued ? EPOLLIN : 0, next_events(input, 0));
			EXPECT_EQ(EPOLLOUT, next_events(output, 0));
			lend_next(route, SIZE, 1);
		}
		EXPECT_EQ(0, next_events(output, 0));
		consume_next(route, DEPTH);
	}
}

/* By then both sides have stopped fencing, and no wake flag is set. */
TEST_F(lane, edges_are_heard_after_a_long_run_without_a_sleeper)
{
	struct route *route = &self->route;
	int input, output;

	pass_messages(route, SIZE, 1000);
	input = watch_end(route->receiver, EPOLLET);
	output = watch_end(route->sender, EPOLLET);
	for (int round = 0; round < 300; round++) {
		lend_next(route, SIZE, DEPTH);
		ASSERT_EQ(EPOLLIN, next_events(input, 0));
		ASSERT_EQ(0, next_events(output, 0));
		consume_next(route, DEPTH);
		ASSERT_EQ(EPOLLOUT, next_events(output, 0));
		ASSERT_EQ(0, next_events(input, 0));
	}
}

static void on_alarm(int number __attribute__((unused)))
{
}

TEST_F(lane, a_signal_ends_a_wait_on_either_side)
{
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } };
	struct route *route = &self->route;
	const struct poolmem_message extra = make_message(route->from, SIZE, 0);

	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(-EINTR, try_receive(route->to, route->receiver, 0));
	send_next(route, SIZE, DEPTH);
	EXPECT_EQ(EINTR, send_error(route->from, route->sender, extra, 0));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	check_and_free(route->from, extra);
	consume_next(route, DEPTH);
	EXPECT_TRUE(uses_lane(route));
}

TEST_F(lane, a_drain_counts_what_the_lane_holds)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 2);
	consume_next(route, 1);
	EXPECT_EQ(EAGAIN, error_of(poolmem_channel_drain(route->from, route->sender, 0)));
	consume_next(route, 1);
	EXPECT_EQ(0, poolmem_channel_drain(route->from, route->sender, 0));

	start_lane(route);
	borrow_next(route, SIZE);
	EXPECT_EQ(0, poolmem_channel_drain(route->from, route->sender, 0));
}

TEST_F(lane, a_second_sender_does_not_overtake)
{
	struct route *route = &self->route;
	struct poolmem *other = guest_of(route->from);
	const int sender = open_end(other, "frames", O_WRONLY);

	lend_next(route, SIZE, 3);
	send_new(other, sender, SIZE, route->sent++);
	expect_room_for(route, DEPTH - 4);
	consume_next(route, DEPTH);
	start_lane(route);
}

TEST_F(lane, a_second_receiver_gets_the_next_message)
{
	struct route *route = &self->route;
	struct poolmem *other = guest_of(route->from);
	const int receiver = open_end(other, "frames", O_RDONLY);

	lend_next(route, SIZE, 3);
	consume_next(route, 1);
	EXPECT_EQ(POLLIN, events_of(receiver));
	EXPECT_EQ(route->received++, consume(other, receiver));
	consume_next(route, 1);
	EXPECT_EQ(-EAGAIN, try_receive(other, receiver, POOLMEM_DONTWAIT));
	start_lane(route);
}

TEST_F(lane, kept_and_huge_buffers_keep_their_place)
{
	struct route *route = &self->route;
	struct poolmem_message kept;

	lend_next(route, SIZE, 2);
	kept = make_message(route->from, SIZE, route->sent++);
	ASSERT_EQ(0, send_error(route->from, route->sender, kept, POOLMEM_KEEP));
	consume_next(route, 3);

	start_lane(route);
	lend_next(route, SIZE, 2);
	send_next(route, 17 * MIB, 1);
	consume_next(route, 3);
	churn(route->from, SIZE);
	check_and_free(route->from, kept);
	EXPECT_EQ(0, stats_of(route->from).used_bytes);
}

TEST_F(lane, a_reused_descriptor_does_not_reach_the_old_lane)
{
	struct route *route = &self->route;
	struct route other = open_route(route->from, route->to);
	const int sender = dup(route->sender), receiver = dup(route->receiver);

	lend_next(route, SIZE, 2);
	other.sender = dup2(other.sender, route->sender);
	other.receiver = dup2(other.receiver, route->receiver);
	pass_messages(&other, SIZE, 2);

	route->sender = sender;
	route->receiver = receiver;
	consume_next(route, 2);
	start_lane(route);
	close_route(route);
	EXPECT_EQ(EBADF, send_error(route->from, sender, make_message(route->from, 16, 0), 0));
	EXPECT_EQ(-EBADF, try_receive(route->to, receiver, POOLMEM_DONTWAIT));
}

TEST_F(lane, lane_after_0_offers_none)
{
	struct route route = open_route(self->route.from, self->route.to);

	if (!in_test_vm())
		SKIP(return, "it changes the module's parameters");
	knob_set_number(LANE_AFTER, 0);
	pass_messages(&route, SIZE, 500);
	EXPECT_FALSE(uses_lane(&route));
	knobs_restore();
	start_lane(&route);
}

TEST_HARNESS_MAIN
