// SPDX-License-Identifier: GPL-2.0-only
/* max_bytes bounds what a receiver has queued and still holds. */

#include <kselftest_harness.h>

#include "lib/topics.h"

#define FRAME	(64 * KIB)
#define BOUND	(4 * FRAME)

FIXTURE(bounded) {
	struct topic topic;
};

FIXTURE_VARIANT(bounded) {
	uint32_t flags;
	bool has_lanes;
};

FIXTURE_VARIANT_ADD(bounded, plain) { 0, false };
FIXTURE_VARIANT_ADD(bounded, plain_lane) { 0, true };
FIXTURE_VARIANT_ADD(bounded, broadcast) { POOLMEM_BROADCAST, false };
FIXTURE_VARIANT_ADD(bounded, broadcast_lane) { POOLMEM_BROADCAST, true };

FIXTURE_SETUP(bounded)
{
	self->topic = make_topic(variant->has_lanes);
}

FIXTURE_TEARDOWN(bounded)
{
	EXPECT_TRUE(topic_ends_empty(&self->topic));
}

static struct subscriber *start(struct topic *topic, uint32_t flags)
{
	subscribe(topic, .flags = flags, .max_bytes = BOUND);
	topic->end = open_end(topic->pool, TOPIC, O_WRONLY);
	warm_up(topic);
	return topic->subscribers;
}

TEST_F(bounded, queued_and_held_count_together)
{
	struct topic *topic = &self->topic;
	struct subscriber *receiver = start(topic, variant->flags);
	struct poolmem_message held;

	publish(topic, FRAME, 4);
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	held = take_next(receiver);
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	check_and_free(receiver->pool, held);
	publish(topic, FRAME, 1);
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	catch_up(topic);
}

TEST_F(bounded, a_retained_buffer_counts_until_its_last_free)
{
	struct topic *topic = &self->topic;
	struct subscriber *receiver = start(topic, variant->flags);
	struct poolmem_message held;

	publish(topic, BOUND, 1);
	held = take_next(receiver);
	ASSERT_EQ(0, poolmem_retain(receiver->pool, held.buffer));
	check_and_free(receiver->pool, held);
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	check_and_free(receiver->pool, held);
	EXPECT_EQ(0, publish_error(topic, BOUND));
}

static struct poolmem_message parent_of(struct topic *topic, unsigned int frames)
{
	const struct poolmem_message parent = next_message(topic, FRAME);

	while (frames--) {
		void *child = must_alloc(topic->pool, FRAME);

		require(!poolmem_link(topic->pool, parent.buffer, child));
		require(!poolmem_free(topic->pool, child));
	}
	return parent;
}

TEST_F(bounded, links_count)
{
	struct topic *topic = &self->topic;
	struct subscriber *receiver = start(topic, variant->flags);
	struct poolmem_message held;

	EXPECT_EQ(EMSGSIZE, publish_error(topic, BOUND + 1));
	EXPECT_EQ(EMSGSIZE, try_to_publish(topic, parent_of(topic, 4), FOR_EVER));
	ASSERT_EQ(0, try_to_publish(topic, parent_of(topic, 3), 0));
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	held = take_next(receiver);
	EXPECT_EQ(EAGAIN, publish_error(topic, 16));
	check_and_free(receiver->pool, held);
	EXPECT_EQ(0, publish_error(topic, BOUND));
}

TEST_F(bounded, a_free_wakes_the_sender)
{
	struct topic *topic = &self->topic;
	struct subscriber *receiver = start(topic, variant->flags);
	struct poolmem_message held;
	pid_t sender;

	/* A fork after the receive would give the child a reference too. */
	sender = spawn((raise(SIGSTOP),
			require(is_woken(!try_to_publish(topic, next_message(topic, 16), HANG_MS)))));
	ASSERT_TRUE(has_stopped(sender));
	warm_up(topic);
	publish(topic, BOUND, 1);
	held = take_next(receiver);
	kill(sender, SIGCONT);
	ASSERT_TRUE(falls_asleep(sender));
	check_and_free(receiver->pool, held);
	EXPECT_EQ(0, wait_for(sender));
	EXPECT_EQ(1, end_status(receiver->pool, receiver->end).queued);
}

TEST_F(bounded, a_lossy_receiver_loses_the_oldest)
{
	struct topic *topic = &self->topic;
	struct subscriber *receiver = start(topic, variant->flags | POOLMEM_DROP_OLDEST);

	publish(topic, FRAME, 1);
	take_next(receiver);
	publish(topic, FRAME, 10);
	EXPECT_EQ(7, end_status(receiver->pool, receiver->end).dropped);
	EXPECT_EQ(BOUND, stats_of(topic->pool).used_bytes);
	receiver->next += 7;
	catch_up(topic);
}

TEST_F(bounded, a_steady_stream_within_the_bound_keeps_its_lane)
{
	struct topic *topic = &self->topic;
	uint64_t before;

	start(topic, variant->flags);
	before = stats_of(topic->pool).lane_messages;
	pass_to_all(topic, FRAME, 100);
	EXPECT_EQ(variant->has_lanes ? 100 : 0, stats_of(topic->pool).lane_messages - before);
}

/* On a plain channel the two compete. On a broadcast channel the hoarder is lossy by default. */
TEST_F(bounded, a_hoarder_hurts_only_itself)
{
	const unsigned int most = variant->flags ? TOPIC_BUDGET / 4 / FRAME : BOUND / FRAME;
	struct topic *topic = &self->topic;
	struct subscriber *other = start(topic, variant->flags), *hoarder;
	struct poolmem_message message;
	unsigned int hoarded = 0;

	hoarder = subscribe(topic, .flags = variant->flags ? POOLMEM_DROP_OLDEST : 0);
	if (variant->flags)
		warm_up(topic);
	for (unsigned int i = 0; i < 300; i++) {
		const bool took = (publish(topic, FRAME, 1),
				   poolmem_recv_timed(hoarder->pool, hoarder->end, &message, 1, 0) > 0);

		hoarded += took;
		if (took && !variant->flags)
			other->next++;
		else
			read_next(other, 1);
	}
	EXPECT_EQ(most, hoarded);
	EXPECT_EQ(most * FRAME, stats_of(topic->pool).used_bytes);
	EXPECT_EQ(variant->flags ? 300 - most : 0, end_status(hoarder->pool, hoarder->end).dropped);

	ASSERT_EQ(0, poolmem_free_all(hoarder->pool));
	hoarder->next = topic->sent;
	publish(topic, FRAME, 1);
	read_next(hoarder, 1);
}

TEST_HARNESS_MAIN
