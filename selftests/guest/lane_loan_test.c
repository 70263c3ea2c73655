// SPDX-License-Identifier: GPL-2.0-only
/* A buffer that a lane has lent is like any other, to its holder, its budget and the reports. */

#include <kselftest_harness.h>

#include "lib/lanes.h"
#include "lib/records.h"

#define BUDGET	(8 * MIB)
#define SIZE	1024

/* The receiver has borrowed one buffer. Every test ends by giving up all that it holds. */
FIXTURE(loan) {
	struct route route;
	struct poolmem_message held;
};

FIXTURE_SETUP(loan)
{
	struct poolmem *from = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_TRIM);

	self->route = open_route(from, guest_of(from));
	start_lane(&self->route);
	self->held = borrow_next(&self->route, SIZE);
}

FIXTURE_TEARDOWN(loan)
{
	EXPECT_TRUE(ends_up_empty(self->route.from));
	close_route(&self->route);
	EXPECT_TRUE(has_room_for_exactly(self->route.from, BUDGET));
}

/* Overwrites each buffer of the size that the sender believes to be free. */
static void recycle(struct route *route)
{
	pass_messages(route, SIZE, 200);
	churn(route->from, SIZE);
}

TEST_F(loan, one_that_is_kept_blocks_no_other)
{
	pass_messages(&self->route, SIZE, 3 * POOLMEM_LANE_SLOTS);
	EXPECT_TRUE(uses_lane(&self->route));
	EXPECT_LT(stats_of(self->route.from).peak_bytes, MIB);
	check_and_free(self->route.to, self->held);
}

TEST_F(loan, only_the_receiver_can_free_it_and_only_once)
{
	struct route *route = &self->route;
	struct poolmem_message lent = self->held;

	lent.buffer = poolmem_address(route->from, poolmem_offset(route->to, lent.buffer));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(route->from, lent.buffer)));
	EXPECT_EQ(EINVAL, error_of(poolmem_retain(route->from, lent.buffer)));
	EXPECT_EQ(0, poolmem_usable_size(route->from, lent.buffer));
	EXPECT_EQ(SIZE, poolmem_usable_size(route->to, self->held.buffer));

	check_and_free(route->to, self->held);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(route->to, self->held.buffer)));
	EXPECT_EQ(EINVAL, error_of(poolmem_retain(route->to, self->held.buffer)));
	EXPECT_EQ(0, poolmem_usable_size(route->to, self->held.buffer));
	EXPECT_TRUE(uses_lane(route));
	EXPECT_EQ(EINVAL, send_error(route->from, route->sender, lent, 0));
}

TEST_F(loan, retain)
{
	ASSERT_EQ(0, poolmem_retain(self->route.to, self->held.buffer));
	check_and_free(self->route.to, self->held);
	recycle(&self->route);
	check_and_free(self->route.to, self->held);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->route.to, self->held.buffer)));
}

TEST_F(loan, forward)
{
	struct route *route = &self->route;
	struct route onward = open_route(route->to, guest_of(route->from));

	start_lane(&onward);
	ASSERT_EQ(0, send_error(route->to, onward.sender, self->held, 0));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(route->to, self->held.buffer)));
	recycle(route);
	EXPECT_EQ(self->held.tag, consume(onward.to, onward.receiver));
}

TEST_F(loan, send_back_to_its_sender)
{
	struct route *route = &self->route;

	self->held.buffer = hand_over(route->to, self->held.buffer, route->from);
	recycle(route);
	check_and_free(route->from, self->held);
}

TEST_F(loan, link_as_parent_and_as_child)
{
	struct route *route = &self->route;
	const struct poolmem_message child = borrow_next(route, SIZE);

	ASSERT_EQ(0, poolmem_link(route->to, self->held.buffer, child.buffer));
	check_and_free(route->to, child);
	recycle(route);
	EXPECT_TRUE(is_intact(child));
	EXPECT_EQ(2 * SIZE, stats_of(route->to).used_bytes);
	check_and_free(route->to, self->held);
}

TEST_F(loan, realloc)
{
	struct route *route = &self->route;
	struct poolmem_message messages[] = { self->held, borrow_next(route, 64 * KIB) };

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		messages[i].buffer = poolmem_realloc(route->to, messages[i].buffer, 128 * KIB);
		ASSERT_NE(NULL, messages[i].buffer);
		EXPECT_EQ(128 * KIB, poolmem_usable_size(route->to, messages[i].buffer));
	}
	recycle(route);
	churn(route->from, 64 * KIB);
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		check_and_free(route->to, messages[i]);
}

/* A buffer that has come back is still bound to its slot, at its old size. */
TEST_F(loan, the_sender_reallocates_one_that_has_come_back)
{
	struct route *route = &self->route;
	struct poolmem_message message = { .length = 256 * KIB };

	check_and_free(route->to, self->held);
	pass_messages(route, 64 * KIB, 100);
	message.buffer = poolmem_realloc(route->from, must_alloc(route->from, 64 * KIB), 256 * KIB);
	ASSERT_NE(NULL, message.buffer);
	message.tag = route->sent++;
	fill_pattern(message.buffer, message.length, message.tag);
	ASSERT_EQ(0, send_error(route->from, route->sender, message, 0));
	message = receive_next(route);
	EXPECT_EQ(256 * KIB, poolmem_usable_size(route->to, message.buffer));
	check_and_free(route->to, message);
}

TEST_F(loan, free_in_a_batch)
{
	void *const buffers[] = { self->held.buffer, borrow_next(&self->route, SIZE).buffer };

	EXPECT_EQ(2, poolmem_free_batch(self->route.to, buffers, 2));
	EXPECT_EQ(EINVAL, error_of(poolmem_free_batch(self->route.to, buffers, 2)));
}

static void in_thread(void *(*run)(void *), FIXTURE_DATA(loan) * self)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, self) && !pthread_join(thread, NULL));
}

static void *free_held(void *argument)
{
	FIXTURE_DATA(loan) * self = argument;

	check_and_free(self->route.to, self->held);
	return NULL;
}

TEST_F(loan, free_on_another_thread)
{
	in_thread(free_held, self);
	EXPECT_TRUE(uses_lane(&self->route));
}

static void *borrow_one_and_queue_two(void *argument)
{
	FIXTURE_DATA(loan) * self = argument;

	start_lane(&self->route);
	self->held = borrow_next(&self->route, SIZE);
	lend_next(&self->route, SIZE, 2);
	return NULL;
}

TEST_F(loan, it_outlives_the_threads_of_its_lane)
{
	check_and_free(self->route.to, self->held);
	in_thread(borrow_one_and_queue_two, self);
	EXPECT_EQ(0, stats_of(self->route.from).lanes);
	consume_next(&self->route, 2);
	recycle(&self->route);
	check_and_free(self->route.to, self->held);
}

TEST_F(loan, it_outlives_its_sender_and_the_channel)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 2);
	poolmem_close(route->from);
	route->from = route->to;
	churn(route->to, SIZE);
	consume_next(route, 2);
	close_route(route);
	churn(route->to, SIZE);
	check_and_free(route->to, self->held);
}

TEST_F(loan, a_receiver_that_closes_leaves_what_it_has_not_taken)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 2);
	poolmem_close(route->to);
	route->to = route->from;
	EXPECT_TRUE(eventually(stats_of(route->from).used_bytes == 2 * SIZE));
	consume_next(route, 2);
}

static void outlast_parent(FIXTURE_DATA(loan) * self, struct poolmem_message recycled)
{
	raise(SIGSTOP);
	start_lane(&self->route);
	recycle(&self->route);
	check_and_free(self->route.from, recycled);
	check_and_free(self->route.to, self->held);
	require(error_of(poolmem_free(self->route.to, self->held.buffer)) == EINVAL);
}

/* The child inherits both sides: a borrowed buffer, and one that the sender has collected. */
TEST_F(loan, a_fork_gives_the_child_references_of_its_own)
{
	struct route *route = &self->route;
	struct poolmem_message recycled;
	pid_t child;

	pass_messages(route, SIZE, 200);
	recycled = make_message(route->from, SIZE, 7);
	lend_next(route, SIZE, 2);
	child = spawn((route->received = route->sent, outlast_parent(self, recycled)));
	ASSERT_TRUE(has_stopped(child));

	consume_next(route, 2);
	check_and_free(route->to, self->held);
	check_and_free(route->from, recycled);
	start_lane(route);
	recycle(route);
	ASSERT_EQ(0, kill(child, SIGCONT));
	EXPECT_EQ(0, wait_for(child));
}

TEST_F(loan, free_all_by_the_sender_spares_what_it_has_sent)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 2);
	must_alloc(route->from, SIZE);
	ASSERT_EQ(0, poolmem_free_all(route->from));
	EXPECT_EQ(3 * SIZE, stats_of(route->from).used_bytes);
	churn(route->from, SIZE);
	consume_next(route, 2);
	recycle(route);
	check_and_free(route->to, self->held);
}

TEST_F(loan, free_all_by_the_receiver_spares_what_is_queued)
{
	struct route *route = &self->route;

	lend_next(route, SIZE, 2);
	ASSERT_EQ(0, poolmem_free_all(route->to));
	EXPECT_EQ(2 * SIZE, stats_of(route->from).used_bytes);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(route->to, self->held.buffer)));
	consume_next(route, 2);
}

/* A loan that free_all has ended must not keep its lane's number, of which there are few. */
TEST_F(loan, lanes_come_again_after_many_free_alls)
{
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, poolmem_free_all(self->route.to));
		close_route(&self->route);
		self->route = open_route(self->route.from, self->route.to);
		start_lane(&self->route);
		self->held = borrow_next(&self->route, SIZE);
	}
	check_and_free(self->route.to, self->held);
}

TEST_F(loan, a_read_only_client_can_borrow)
{
	struct route route = open_route(self->route.from, reader_of(self->route.from));
	struct poolmem_message message;

	check_and_free(self->route.to, self->held);
	start_lane(&route);
	message = borrow_next(&route, SIZE);
	recycle(&route);
	check_and_free(route.to, message);
	EXPECT_TRUE(uses_lane(&route));
}

TEST_F(loan, a_shortage_takes_back_what_was_returned)
{
	struct route *route = &self->route;

	lend_next(route, MIB, 6);
	consume_next(route, 6);
	EXPECT_TRUE(has_room_for_exactly(route->to, BUDGET - SIZE));
	check_and_free(route->to, self->held);
}

TEST_F(loan, a_waiter_is_served_by_a_borrowers_free)
{
	struct route *route = &self->route;
	const struct poolmem_message big = borrow_next(route, BUDGET / 2);
	struct poolmem *waiter = guest_of(route->from);
	struct blocked_alloc blocked;

	block_in_alloc(&blocked, waiter, BUDGET / 2);
	check_and_free(route->to, big);
	ASSERT_TRUE(is_served(&blocked));
	poolmem_close(waiter);
	check_and_free(route->to, self->held);
}

static uint64_t retained_by(struct poolmem *pool, uint32_t kind, uint64_t id)
{
	const struct graph graph = graph_of(pool);
	const struct poolmem_node_record *node = node_in(&graph, kind, id);
	const uint64_t bytes = node ? node->retained_bytes : 0;

	free(graph.nodes);
	return bytes;
}

TEST_F(loan, reports_show_it_where_its_user_thinks_it_is)
{
	struct route *route = &self->route;
	struct poolmem_channel_record *channel;
	size_t length;

	lend_next(route, SIZE, 5);
	consume_next(route, 2);
	EXPECT_EQ(4 * SIZE, stats_of(route->from).used_bytes);
	EXPECT_EQ(4, stats_of(route->from).buffers);
	EXPECT_GE(stats_of(route->from).cached_bytes, 2 * SIZE);

	channel = poolmem_report(route->from, 1 << POOLMEM_RECORD_CHANNEL, &length);
	ASSERT_NE(NULL, channel);
	EXPECT_EQ(POOLMEM_CHANNEL_HAS_LANE, channel->flags);
	EXPECT_EQ(3, channel->queued);
	EXPECT_EQ(3 * SIZE, channel->queued_bytes);
	EXPECT_EQ(route->sent, channel->sent);
	EXPECT_EQ(route->received, channel->received);
	EXPECT_EQ(3 * SIZE, retained_by(route->from, POOLMEM_NODE_CHANNEL, channel->id));
	EXPECT_EQ(SIZE, retained_by(route->from, POOLMEM_NODE_CLIENT, 2));
	EXPECT_TRUE(books_are_right(route->from));

	consume_next(route, 3);
	EXPECT_TRUE(uses_lane(route));
	check_and_free(route->to, self->held);
}

static struct route lane_with_returned_frames(void)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB);
	struct route route = open_route(pool, guest_of(pool));

	start_lane(&route);
	send_next(&route, MIB, 8);
	consume_next(&route, 8);
	require(stats_of(pool).resident_bytes >= 8 * MIB);
	return route;
}

TEST(a_trim_takes_back_what_was_returned)
{
	struct route route = lane_with_returned_frames();

	ASSERT_EQ(0, poolmem_trim(route.to));
	EXPECT_EQ(0, stats_of(route.to).resident_bytes);
	start_lane(&route);
}

TEST_F_TIMEOUT(loan, an_idle_lane_is_sealed_and_its_ram_goes_back, 60)
{
	struct route route = lane_with_returned_frames();

	check_and_free(self->route.to, self->held);
	EXPECT_TRUE(eventually(!stats_of(route.to).lanes));
	EXPECT_TRUE(eventually(stats_of(route.to).resident_bytes < 4 * MIB));
	start_lane(&route);
}

TEST_HARNESS_MAIN
