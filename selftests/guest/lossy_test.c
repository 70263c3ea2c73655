// SPDX-License-Identifier: GPL-2.0-only
/* Drop-oldest channels give up old messages for an allocation, but only those that help it. */

#include <poll.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define FRAME	MIB
#define FRAMES	16	/* fill the budget */

FIXTURE(lossy) {
	struct poolmem *pool;
	int ends[2];
};

static void make_lossy(struct poolmem *pool, int ends[2])
{
	const struct poolmem_channel_options options = { .flags = POOLMEM_DROP_OLDEST };

	require(!poolmem_channel_pair(pool, ends, O_NONBLOCK, &options));
}

FIXTURE_SETUP(lossy)
{
	self->pool = open_pool(.budget = FRAMES * FRAME);
	make_lossy(self->pool, self->ends);
}

FIXTURE_TEARDOWN(lossy)
{
	EXPECT_TRUE(books_are_right(self->pool));
}

static struct poolmem_message frame(struct poolmem *pool, uint64_t tag)
{
	struct poolmem_message message = { must_alloc(pool, FRAME), 64, tag };

	fill_pattern(message.buffer, message.length, tag);
	return message;
}

static void send_frames(struct poolmem *pool, int end, uint64_t count)
{
	for (uint64_t tag = 0; tag < count; tag++)
		require(!send_error(pool, end, frame(pool, tag), 0));
}

TEST_F(lossy, drops_no_more_than_it_must)
{
	send_frames(self->pool, self->ends[1], FRAMES);
	EXPECT_NE(NULL, poolmem_alloc(self->pool, 3 * FRAME));
	EXPECT_EQ(3, consume(self->pool, self->ends[0]));
}

TEST_F(lossy, drops_nothing_if_only_the_newest_would_do)
{
	send_frames(self->pool, self->ends[1], FRAMES);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(self->pool, FRAMES * FRAME)));
	EXPECT_EQ(0, consume(self->pool, self->ends[0]));
	EXPECT_EQ(0, poolmem_reserve(self->pool, (FRAMES - 1) * FRAME, 0));
	EXPECT_EQ(FRAMES - 1, consume(self->pool, self->ends[0]));
}

TEST_F(lossy, drops_nothing_that_another_holder_keeps)
{
	for (int tag = 0; tag < FRAMES; tag++)
		ASSERT_EQ(0, send_error(self->pool, self->ends[1], frame(self->pool, tag),
					POOLMEM_KEEP));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(self->pool, FRAME)));
	EXPECT_EQ(0, consume(self->pool, self->ends[0]));
}

TEST_F(lossy, drops_nothing_of_another_account)
{
	struct poolmem *limited = guest_of(self->pool, .limit = FRAME);

	send_frames(self->pool, self->ends[1], 4);
	must_alloc(limited, FRAME);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(limited, FRAME)));
	EXPECT_EQ(0, consume(self->pool, self->ends[0]));
}

TEST_F(lossy, two_stalled_queues_give_up_shared_frames_and_their_planes)
{
	const int count = 5 * FRAMES;
	int second[2];

	make_lossy(self->pool, second);
	for (int tag = 0; tag < count; tag++) {
		const struct poolmem_message header = make_message(self->pool, 64, tag);
		void *plane = must_alloc(self->pool, FRAME);

		ASSERT_EQ(0, poolmem_link(self->pool, header.buffer, plane));
		ASSERT_EQ(0, poolmem_free(self->pool, plane));
		ASSERT_EQ(0, send_error(self->pool, self->ends[1], header, POOLMEM_KEEP));
		ASSERT_EQ(0, send_error(self->pool, second[1], header, 0));
	}
	/* The headers take the room of one plane. */
	EXPECT_EQ(count - FRAMES + 1, consume(self->pool, self->ends[0]));
	EXPECT_EQ(count - FRAMES + 1, consume(self->pool, second[0]));
}

TEST_F(lossy, the_longest_queue_gives_way_first)
{
	int healthy[2];

	make_lossy(self->pool, healthy);
	send_frames(self->pool, healthy[1], 3);
	send_frames(self->pool, self->ends[1], 3 * FRAMES);
	EXPECT_EQ(0, consume(self->pool, healthy[0]));
}

TEST_F(lossy, a_waiter_is_served_once_only_the_queue_holds_a_frame)
{
	struct pollfd watched = { .fd = poolmem_fd(self->pool), .events = POLLOUT };
	void *first = NULL;

	for (int tag = 0; tag < FRAMES; tag++) {
		const struct poolmem_message message = frame(self->pool, tag);

		ASSERT_EQ(0, send_error(self->pool, self->ends[1], message, POOLMEM_KEEP));
		first = first ?: message.buffer;
	}
	ASSERT_EQ(0, poolmem_watch(self->pool, FRAME));
	EXPECT_EQ(0, poll(&watched, 1, 50));
	ASSERT_EQ(0, poolmem_free(self->pool, first));
	EXPECT_EQ(1, poll(&watched, 1, HANG_MS));
	EXPECT_EQ(1, consume(self->pool, self->ends[0]));
}

TEST(a_preallocated_pool_gives_way_too)
{
	struct poolmem *pool = open_pool(.budget = 32 * MIB, .flags = POOLMEM_PREALLOCATE);
	uint64_t random = test_seed();
	int ends[2];

	make_lossy(pool, ends);
	for (int i = 0; i < 300; i++) {
		const size_t size = 1 + next_random(&random) % (6 * MIB);
		const struct poolmem_message message = { .buffer = poolmem_alloc(pool, size) };

		ASSERT_NE(NULL, message.buffer);
		ASSERT_EQ(0, send_error(pool, ends[1], message, 0));
	}
}

TEST_HARNESS_MAIN
