// SPDX-License-Identifier: GPL-2.0-only
/* Broadcast channels, by ioctl and through lanes. */

#include <kselftest_harness.h>

#include "lib/events.h"
#include "lib/topics.h"

#define SIZE	1024
#define DEPTH	8

/* A publisher with subscribers that are up to date. */
FIXTURE(broadcast) {
	struct topic topic;
};

FIXTURE_VARIANT(broadcast) {
	unsigned int subscribers;
	bool has_lanes;
};

FIXTURE_VARIANT_ADD(broadcast, ioctl_3) { 3, false };
FIXTURE_VARIANT_ADD(broadcast, lane_1) { 1, true };
FIXTURE_VARIANT_ADD(broadcast, lane_4) { 4, true };
FIXTURE_VARIANT_ADD(broadcast, lane_16) { 16, true };

FIXTURE_SETUP(broadcast)
{
	struct topic *topic = &self->topic;

	*topic = make_topic(variant->has_lanes);
	topic->end = open_end(topic->pool, TOPIC, O_WRONLY, .flags = POOLMEM_BROADCAST);
	while (topic->count < variant->subscribers)
		subscribe(topic, .depth = DEPTH);
	warm_up(topic);
}

FIXTURE_TEARDOWN(broadcast)
{
	EXPECT_TRUE(topic_ends_empty(&self->topic));
}

TEST_F(broadcast, all_get_the_same_buffer_and_the_last_frees_it)
{
	struct topic *topic = &self->topic;
	const struct poolmem_message sent = next_message(topic, SIZE);

	ASSERT_EQ(0, try_to_publish(topic, sent, 0));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(topic->pool, sent.buffer)));
	for_each_subscriber(topic, each) {
		const struct poolmem_message got = take_next(each);

		EXPECT_EQ(poolmem_offset(topic->pool, sent.buffer),
			  poolmem_offset(each->pool, got.buffer));
		EXPECT_EQ(SIZE, stats_of(topic->pool).used_bytes);
		churn(topic->pool, SIZE);
		check_and_free(each->pool, got);
		EXPECT_EQ(EAGAIN, receive_error(each, 0));
	}
	EXPECT_EQ(0, stats_of(topic->pool).used_bytes);
}

static uint64_t ioctls_to_pass(struct topic *topic, unsigned int count)
{
	const uint64_t first = stats_of(topic->pool).ioctls, second = stats_of(topic->pool).ioctls;

	pass_to_all(topic, SIZE, count);
	return stats_of(topic->pool).ioctls - second - (second - first);
}

TEST_F(broadcast, only_a_lane_makes_no_ioctls)
{
	struct topic *topic = &self->topic;
	const uint64_t before = stats_of(topic->pool).lane_messages;
	const unsigned int count = variant->has_lanes ? 2 * POOLMEM_LANE_ENTRIES : 10;

	EXPECT_GT(ioctls_to_pass(topic, 100), 0);
	EXPECT_EQ(variant->has_lanes, !ioctls_to_pass(topic, count));
	EXPECT_EQ(variant->has_lanes ? 100 + count : 0,
		  stats_of(topic->pool).lane_messages - before);
}

TEST_F(broadcast, the_slowest_holds_the_publisher_back)
{
	struct topic *topic = &self->topic;

	publish(topic, SIZE, DEPTH);
	for_each_subscriber(topic, each) {
		EXPECT_EQ(EAGAIN, publish_error(topic, SIZE));
		EXPECT_EQ(0, events_of(topic->end));
		EXPECT_EQ(POLLIN, events_of(each->end));
		read_next(each, 1);
	}
	EXPECT_EQ(POLLOUT, events_of(topic->end));
	publish(topic, SIZE, 1);
	catch_up(topic);
	EXPECT_EQ(0, end_status(topic->pool, topic->end).dropped);
}

TEST_F(broadcast, each_has_its_own_depth)
{
	struct topic *topic = &self->topic;

	subscribe(topic, .depth = 2);
	warm_up(topic);
	publish(topic, SIZE, 2);
	EXPECT_EQ(EAGAIN, publish_error(topic, SIZE));
	unsubscribe_last(topic);
	publish(topic, SIZE, DEPTH - 2);
	EXPECT_EQ(EAGAIN, publish_error(topic, SIZE));
	catch_up(topic);
}

TEST_F(broadcast, a_stopped_lossy_one_delays_nobody_and_knows_what_it_missed)
{
	struct topic *topic = &self->topic;
	struct subscriber *lossy = subscribe(topic, .depth = 3, .flags = POOLMEM_DROP_OLDEST);

	warm_up(topic);
	topic->count--;
	pass_to_all(topic, SIZE, 100);
	topic->count++;
	EXPECT_EQ(97, end_status(lossy->pool, lossy->end).dropped);
	EXPECT_EQ(3, end_status(lossy->pool, lossy->end).queued);
	EXPECT_EQ(0, end_status(topic->pool, topic->subscribers[0].end).dropped);
	EXPECT_EQ(3 * SIZE, stats_of(topic->pool).used_bytes);

	lossy->next += 97;
	warm_up(topic);
	pass_to_all(topic, SIZE, 10);
	unsubscribe_last(topic);
	EXPECT_EQ(97, end_status(topic->pool, topic->end).dropped);
}

TEST_F(broadcast, a_joiner_gets_only_what_follows)
{
	struct topic *topic = &self->topic;
	struct poolmem_message held;

	publish(topic, SIZE, 3);
	held = take_next(topic->subscribers);
	EXPECT_EQ(EAGAIN, receive_error(subscribe(topic), 0));
	publish(topic, SIZE, 3);
	warm_up(topic);
	pass_to_all(topic, SIZE, 80);
	check_and_free(topic->subscribers[0].pool, held);
}

TEST_F(broadcast, a_leaver_takes_nothing_from_the_others)
{
	struct topic *topic = &self->topic;
	struct subscriber *leaver = subscribe(topic);

	warm_up(topic);
	publish(topic, SIZE, 4);
	read_next(leaver, 1);
	take_next(leaver);
	unsubscribe_last(topic);
	churn(topic->pool, SIZE);
	warm_up(topic);
	EXPECT_EQ(0, stats_of(topic->pool).used_bytes);
}

TEST_F(broadcast, history_serves_late_joiners)
{
	struct topic *topic = &self->topic;
	struct subscriber *late;

	close(open_end(topic->pool, TOPIC, O_WRONLY, .flags = POOLMEM_BROADCAST, .history = 5));
	warm_up(topic);
	pass_to_all(topic, SIZE, 100);
	EXPECT_EQ(variant->has_lanes, stats_of(topic->pool).lanes);
	churn(topic->pool, SIZE);

	subscribe(topic)->next -= 5;
	EXPECT_EQ(5 * SIZE, stats_of(topic->pool).used_bytes);
	subscribe(topic, .max_bytes = 3 * SIZE)->next -= 3;
	late = subscribe(topic, .depth = 2);
	late->next -= 2;
	EXPECT_EQ(0, end_status(late->pool, late->end).dropped);
	catch_up(topic);
	pass_to_all(topic, SIZE, 2);
}

TEST_F(broadcast, the_end_comes_after_the_last_message)
{
	struct topic *topic = &self->topic;
	struct poolmem_message message;

	publish(topic, SIZE, 3);
	close(topic->end);
	topic->end = -1;
	catch_up(topic);
	for_each_subscriber(topic, each) {
		EXPECT_EQ(POLLHUP, events_of(each->end));
		EXPECT_EQ(0, poolmem_recv(each->pool, each->end, &message, 1, 0));
	}
}

TEST_F(broadcast, drain_waits_for_all)
{
	struct topic *topic = &self->topic;

	publish(topic, SIZE, 2);
	subscribe(topic);
	EXPECT_EQ(ETIMEDOUT, error_of(poolmem_channel_drain(topic->pool, topic->end, 1)));
	for (unsigned int i = 0; i < variant->subscribers; i++) {
		EXPECT_EQ(EAGAIN, error_of(poolmem_channel_drain(topic->pool, topic->end, 0)));
		read_next(&topic->subscribers[i], 2);
	}
	EXPECT_EQ(0, poolmem_channel_drain(topic->pool, topic->end, 0));
}

TEST_F(broadcast, status_and_debugfs_show_each_subscriber)
{
	struct topic *topic = &self->topic;
	struct poolmem_channel_status status;
	const char *line;

	publish(topic, SIZE, 5);
	read_next(topic->subscribers, 1);
	take_next(topic->subscribers);

	status = end_status(topic->pool, topic->end);
	EXPECT_EQ(1, status.senders);
	EXPECT_EQ(topic->count, status.receivers);
	EXPECT_EQ(topic->count > 1 ? 5 : 3, status.queued);
	EXPECT_EQ((topic->count > 1 ? 5 : 4) * SIZE, stats_of(topic->pool).used_bytes);

	line = read_text(DEBUGFS "/%ju/subscribers", (uintmax_t)pool_id(topic->pool));
	if (!line && !in_test_vm())
		SKIP(return, "debugfs is out of reach");
	ASSERT_NE(NULL, line);
	for_each_subscriber(topic, each) {
		const bool is_first = each == topic->subscribers;
		unsigned int queued, bytes, held, max_bytes, dropped, pid;

		line = strchr(line, '\n') + 1;
		require(sscanf(line, "%*u %*u %u %u %u %u %u %u", &queued, &bytes, &held,
			       &max_bytes, &dropped, &pid) == 6);
		EXPECT_EQ(is_first ? 3 : 5, queued);
		EXPECT_EQ(queued, end_status(each->pool, each->end).queued);
		EXPECT_EQ(queued * SIZE, bytes);
		EXPECT_EQ(is_first ? SIZE : 0, held);
		EXPECT_EQ(0, max_bytes + dropped);
		EXPECT_EQ(getpid(), pid);
	}
	EXPECT_STREQ("\n", strchr(line, '\n'));
	EXPECT_EQ(variant->has_lanes, stats_of(topic->pool).lanes);
}

TEST_F(broadcast, a_refused_message_reaches_nobody)
{
	struct topic *topic = &self->topic;
	struct poolmem_message message = next_message(topic, SIZE), bad = message;
	struct poolmem *stranger = open_pool();

	bad.length = SIZE + 1;
	EXPECT_EQ(EMSGSIZE, send_error(topic->pool, topic->end, bad, 0));
	bad = (struct poolmem_message){ .buffer = message.buffer + 16 };
	EXPECT_EQ(EINVAL, send_error(topic->pool, topic->end, bad, 0));
	EXPECT_EQ(EINVAL, send_error(topic->pool, topic->end, message, 1 << 10));
	EXPECT_EQ(EBADF, send_error(topic->pool, topic->subscribers[0].end, message, 0));
	EXPECT_EQ(EXDEV, send_error(stranger, topic->end, make_message(stranger, SIZE, 0), 0));
	for_each_subscriber(topic, each)
		EXPECT_EQ(EAGAIN, receive_error(each, 0));

	ASSERT_EQ(0, send_error(topic->pool, topic->end, message, POOLMEM_KEEP));
	topic->sent++;
	catch_up(topic);
	check_and_free(topic->pool, message);
}

/* No end is open yet. */
FIXTURE(opening) {
	struct topic topic;
};

FIXTURE_SETUP(opening)
{
	self->topic = make_topic(true);
	self->topic.end = -1;
}

FIXTURE_TEARDOWN(opening)
{
	EXPECT_TRUE(topic_ends_empty(&self->topic));
}

#define open_publisher(topic, ...) \
	((topic)->end = open_end((topic)->pool, TOPIC, O_WRONLY, __VA_ARGS__))

#define refusal(pool, name, access, ...)				\
	error_of(poolmem_channel_open(pool, name, access,		\
				      &(struct poolmem_channel_options){ __VA_ARGS__ }))

TEST_F(opening, with_no_subscriber_a_send_frees_the_buffer)
{
	struct topic *topic = &self->topic;

	open_publisher(topic, .flags = POOLMEM_BROADCAST);
	for (int round = 0; round < 2; round++) {
		publish(topic, MIB, 2 * TOPIC_BUDGET / MIB);
		EXPECT_EQ(0, stats_of(topic->pool).used_bytes);
		EXPECT_EQ(0, poolmem_channel_drain(topic->pool, topic->end, 0));
		EXPECT_EQ(EAGAIN, receive_error(subscribe(topic), 0));
		unsubscribe_last(topic);
	}
}

TEST_F(opening, history_with_the_publisher_first)
{
	struct topic *topic = &self->topic;

	open_publisher(topic, .flags = POOLMEM_BROADCAST, .history = 4);
	publish(topic, SIZE, 2);
	subscribe(topic)->next = 0;
	publish(topic, SIZE, 8);
	subscribe(topic)->next = 6;
	catch_up(topic);
	EXPECT_EQ(4 * SIZE, stats_of(topic->pool).used_bytes);
}

TEST_F(opening, history_with_a_subscriber_first)
{
	struct topic *topic = &self->topic;

	EXPECT_EQ(EAGAIN, receive_error(subscribe(topic, .flags = POOLMEM_BROADCAST), 0));
	open_publisher(topic, .flags = POOLMEM_BROADCAST, .history = 4);
	publish(topic, SIZE, 10);
	subscribe(topic)->next = 6;
	catch_up(topic);
	EXPECT_EQ(4 * SIZE, stats_of(topic->pool).used_bytes);
}

TEST_F(opening, persist_waits_out_a_restart)
{
	struct topic *topic = &self->topic;

	subscribe(topic, .flags = POOLMEM_BROADCAST | POOLMEM_PERSIST);
	subscribe(topic);
	for (int round = 0; round < 2; round++) {
		open_publisher(topic);
		warm_up(topic);
		publish(topic, SIZE, 2);
		close(topic->end);
		catch_up(topic);
		for_each_subscriber(topic, each)
			EXPECT_EQ(EAGAIN, receive_error(each, 0));
	}
	topic->end = -1;
}

TEST_F(opening, await_ends_with_the_last_subscriber)
{
	struct topic *topic = &self->topic;
	const int end = open_publisher(topic, .flags = POOLMEM_BROADCAST);
	pid_t waiter;

	EXPECT_EQ(0, poolmem_channel_await(topic->pool, end, 0, 0));
	EXPECT_EQ(ETIMEDOUT, error_of(poolmem_channel_await(topic->pool, end, 1, 1)));
	waiter = spawn(require(is_woken(!poolmem_channel_await(topic->pool, end, 2, HANG_MS))));
	subscribe(topic);
	ASSERT_TRUE(falls_asleep(waiter));
	subscribe(topic);
	EXPECT_EQ(0, wait_for(waiter));
}

TEST_F(opening, await_in_an_event_loop)
{
	struct topic *topic = &self->topic;
	struct pollfd entry = { open_publisher(topic, .flags = POOLMEM_BROADCAST), POLLPRI, 0 };
	pid_t waiter;

	EXPECT_EQ(EAGAIN, error_of(poolmem_channel_await(topic->pool, topic->end, 2, 0)));
	waiter = spawn(require(is_woken(poll(&entry, 1, HANG_MS) == 1)));
	subscribe(topic);
	EXPECT_EQ(0, poll(&entry, 1, 0));
	ASSERT_TRUE(falls_asleep(waiter));
	subscribe(topic);
	EXPECT_EQ(0, wait_for(waiter));
	EXPECT_EQ(1, poll(&entry, 1, 0));
	EXPECT_EQ(0, poolmem_channel_await(topic->pool, topic->end, 2, 0));
	EXPECT_EQ(0, poll(&entry, 1, 0));
}

TEST_F(opening, a_type_refuses_only_another_type)
{
	struct topic *topic = &self->topic;

	for (uint32_t flags = 0; flags <= POOLMEM_BROADCAST; flags += POOLMEM_BROADCAST) {
		subscribe(topic, .flags = flags);
		open_publisher(topic, .type = "frame/1");
		EXPECT_EQ(EPROTOTYPE, refusal(topic->pool, TOPIC, O_RDONLY, .type = "frame/2"));
		EXPECT_EQ(EPROTOTYPE, refusal(topic->pool, TOPIC, O_WRONLY, .type = "frame"));
		subscribe(topic, .type = "frame/1");
		subscribe(topic);
		EXPECT_EQ(3, end_status(topic->pool, topic->end).receivers);
		EXPECT_TRUE(topic_ends_empty(topic));
	}
	topic->end = -1;
}

TEST_F(opening, each_bad_input_has_its_errno)
{
	struct topic *topic = &self->topic;
	struct poolmem *pool = topic->pool, *stranger = open_pool();
	const int plain = open_end(pool, "plain", O_RDONLY, .max_bytes = MIB);
	char long_type[POOLMEM_NAME_SIZE + 1] = {};
	struct poolmem_channel_status status;

	memset(long_type, 't', POOLMEM_NAME_SIZE);
	open_publisher(topic, .flags = POOLMEM_BROADCAST, .history = 2);
	EXPECT_EQ(EINVAL, refusal(pool, "new", O_WRONLY, .history = 1));
	EXPECT_EQ(EINVAL, refusal(pool, "new", O_WRONLY, .flags = POOLMEM_BROADCAST,
				  .history = (1ULL << 32) + 1));
	EXPECT_EQ(EINVAL, refusal(pool, TOPIC, O_RDONLY, .depth = POOLMEM_MAX_DEPTH + 1));
	EXPECT_EQ(ENAMETOOLONG, refusal(pool, "new", O_WRONLY, .type = long_type));
	EXPECT_EQ(EEXIST, refusal(pool, TOPIC, O_RDONLY, .flags = POOLMEM_BROADCAST, .history = 3));
	EXPECT_EQ(EEXIST, refusal(pool, TOPIC, O_RDONLY, .flags = POOLMEM_PERSIST));
	EXPECT_EQ(EEXIST, refusal(pool, "plain", O_WRONLY, .flags = POOLMEM_BROADCAST));
	EXPECT_EQ(EEXIST, refusal(pool, "plain", O_WRONLY, .max_bytes = KIB));
	EXPECT_EQ(ENXIO, refusal(pool, TOPIC, O_WRONLY, .flags = POOLMEM_NEEDS_RECEIVER));
	EXPECT_EQ(2, stats_of(pool).channels);

	EXPECT_EQ(EBADF, error_of(poolmem_channel_await(pool, plain, 1, 0)));
	EXPECT_EQ(EXDEV, error_of(poolmem_channel_await(stranger, topic->end, 1, 0)));
	EXPECT_EQ(EBADF, error_of(poolmem_channel_status(pool, poolmem_fd(pool), &status)));
	EXPECT_EQ(EXDEV, error_of(poolmem_channel_status(stranger, plain, &status)));
	close(plain);
}

static void stream_out(struct poolmem *pool, int end, uint64_t sender, unsigned int count)
{
	for (uint64_t number = 0; number < count; number++)
		send_new(pool, end, 16 << number % 5, sender << 32 | number);
}

static void stream_in(struct poolmem *pool, unsigned int count)
{
	const int end = open_end(pool, TOPIC, O_RDONLY, .depth = 32);
	uint32_t next[2] = {};

	while (count--) {
		const uint64_t tag = consume(pool, end);

		require(tag >> 32 < 2 && (uint32_t)tag == next[tag >> 32]++);
	}
}

/* One sender gets a lane, which the second then keeps sealing. */
TEST_F(opening, processes_get_each_senders_messages_in_order)
{
	struct topic *topic = &self->topic;
	const int end = open_publisher(topic, .flags = POOLMEM_BROADCAST);
	const unsigned int count = scaled(4000);
	pid_t children[4];

	for (int i = 0; i < 3; i++)
		children[i] = spawn(stream_in(topic->pool, count + count / 4));
	ASSERT_EQ(0, poolmem_channel_await(topic->pool, end, 3, HANG_MS));
	children[3] = spawn(stream_out(topic->pool, end, 0, count));
	EXPECT_TRUE(eventually(stats_of(topic->pool).lane_messages));
	stream_out(topic->pool, end, 1, count / 4);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		EXPECT_EQ(0, wait_for(children[i]));
}

TEST_HARNESS_MAIN
