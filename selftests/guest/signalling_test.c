// SPDX-License-Identifier: GPL-2.0-only
/* Messages with no buffer, and sending and receiving with a timeout. */

#include <kselftest_harness.h>

#include "lib/topics.h"

#define DEPTH	4

FIXTURE(signalling) {
	struct topic topic;
};

FIXTURE_VARIANT(signalling) {
	uint32_t flags;
	bool has_lanes;
};

FIXTURE_VARIANT_ADD(signalling, plain) { 0, false };
FIXTURE_VARIANT_ADD(signalling, plain_lane) { 0, true };
FIXTURE_VARIANT_ADD(signalling, broadcast) { POOLMEM_BROADCAST, false };
FIXTURE_VARIANT_ADD(signalling, broadcast_lane) { POOLMEM_BROADCAST, true };

FIXTURE_SETUP(signalling)
{
	struct topic *topic = &self->topic;

	*topic = make_topic(variant->has_lanes);
	subscribe(topic, .flags = variant->flags, .depth = DEPTH);
	topic->end = open_end(topic->pool, TOPIC, O_WRONLY);
	warm_up(topic);
}

FIXTURE_TEARDOWN(signalling)
{
	EXPECT_TRUE(topic_ends_empty(&self->topic));
}

static void send_tag(struct poolmem *pool, struct topic *topic, int flags)
{
	const struct poolmem_message message = { .tag = topic->sent++ };

	require(!send_error(pool, topic->end, message, flags));
}

static bool takes_only_a_tag(struct subscriber *receiver)
{
	const struct poolmem_message message = take_next(receiver);

	return !message.buffer && !message.length;
}

TEST_F(signalling, a_tag_keeps_its_place_among_buffers)
{
	struct topic *topic = &self->topic;

	for (int flags = 0; flags <= POOLMEM_KEEP; flags++) {
		publish(topic, 100, 1);
		send_tag(topic->pool, topic, flags);
		publish(topic, 100, 1);
		EXPECT_EQ(3, end_status(topic->pool, topic->end).queued);
		read_next(topic->subscribers, 1);
		EXPECT_TRUE(takes_only_a_tag(topic->subscribers));
		read_next(topic->subscribers, 1);
		EXPECT_EQ(variant->has_lanes && !flags, stats_of(topic->pool).lanes);
	}
}

TEST_F(signalling, queued_tags_outlast_their_sender)
{
	struct topic *topic = &self->topic;

	send_tag(topic->pool, topic, 0);
	close(topic->end);
	topic->end = -1;
	EXPECT_TRUE(takes_only_a_tag(topic->subscribers));
}

TEST_F(signalling, no_buffer_has_no_length)
{
	struct topic *topic = &self->topic;
	const struct poolmem_message message = { .length = 1 };

	EXPECT_EQ(EMSGSIZE, send_error(topic->pool, topic->end, message, 0));
	EXPECT_EQ(EAGAIN, receive_error(topic->subscribers, 0));
}

TEST_F(signalling, a_read_only_client_can_signal)
{
	struct topic *topic = &self->topic;
	const struct poolmem_options options = { .flags = variant->has_lanes ? 0 : POOLMEM_NO_CACHE };
	struct poolmem *reader = poolmem_accept(poolmem_invite(topic->pool, O_RDONLY, NULL),
						&options);
	const uint64_t before = stats_of(topic->pool).lane_messages;

	ASSERT_NE(NULL, reader);
	for (int i = 0; i < 400; i++) {
		send_tag(reader, topic, 0);
		ASSERT_TRUE(takes_only_a_tag(topic->subscribers));
	}
	EXPECT_EQ(variant->has_lanes, stats_of(topic->pool).lane_messages > before);
}

TEST_F(signalling, both_sides_time_out)
{
	struct topic *topic = &self->topic;

	EXPECT_EQ(EAGAIN, receive_error(topic->subscribers, 0));
	EXPECT_EQ(ETIMEDOUT, receive_error(topic->subscribers, 5));
	publish(topic, 100, DEPTH);
	EXPECT_EQ(EAGAIN, try_to_publish(topic, next_message(topic, 100), 0));
	EXPECT_EQ(ETIMEDOUT, try_to_publish(topic, next_message(topic, 100), 5));
	EXPECT_EQ(variant->has_lanes, stats_of(topic->pool).lanes);
	catch_up(topic);
}

TEST_F(signalling, a_batch_that_times_out_says_how_far_it_got)
{
	struct topic *topic = &self->topic;
	struct poolmem_message batch[DEPTH + 1];

	for (int i = 0; i <= DEPTH; i++)
		batch[i] = make_message(topic->pool, 100, topic->sent + i);
	EXPECT_EQ(DEPTH, poolmem_send_timed(topic->pool, topic->end, batch, DEPTH + 1, 0, 5));
	check_and_free(topic->pool, batch[DEPTH]);
	read_next(topic->subscribers, DEPTH);
}

static void *send_late(void *argument)
{
	struct topic *topic = argument;

	require(falls_asleep(getpid()));
	send_tag(topic->pool, topic, 0);
	return NULL;
}

TEST_F(signalling, a_message_ends_a_timed_receive)
{
	pthread_t sender;

	ASSERT_EQ(0, pthread_create(&sender, NULL, send_late, &self->topic));
	EXPECT_TRUE(is_woken(!receive_error(self->topic.subscribers, HANG_MS)));
	pthread_join(sender, NULL);
}

TEST_HARNESS_MAIN
