// SPDX-License-Identifier: GPL-2.0-only
/* Channels behave like pipes that carry references. */

#include <kselftest_harness.h>

#include "lib/events.h"
#include "lib/lanes.h"

#define DEPTH	4
#define SIZE	1024
#define BATCH	1000	/* several strides of both the library and the module */

/* Two clients with a named channel between them. */
FIXTURE(channel) {
	struct poolmem *from, *to;
	int sender, receiver;
};

/* With lanes, that channel starts on one, and any other gets one after two messages. */
FIXTURE_VARIANT(channel) {
	bool has_lanes;
};

FIXTURE_VARIANT_ADD(channel, ioctls) { false };
FIXTURE_VARIANT_ADD(channel, lanes) { true };

FIXTURE_SETUP(channel)
{
	allow_lanes(variant->has_lanes);
	self->from = open_pool(.budget = 64 * MIB);
	self->to = guest_of(self->from);
	self->sender = open_end(self->from, "frames", O_WRONLY, .depth = DEPTH);
	self->receiver = open_end(self->to, "frames", O_RDONLY);
	if (variant->has_lanes)
		start_lane_between(self->from, self->sender, self->to, self->receiver);
}

FIXTURE_TEARDOWN(channel)
{
	knobs_restore();
	EXPECT_TRUE(lanes_were_as_allowed(self->from, variant->has_lanes));
	EXPECT_TRUE(books_are_right(self->from));
}

static void make_messages(struct poolmem *pool, struct poolmem_message *messages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		messages[i] = make_message(pool, 1 + i % 100, i);
}

static void send_numbers(struct poolmem *pool, int end, uint64_t count)
{
	for (uint64_t tag = 0; tag < count; tag++)
		send_new(pool, end, SIZE, tag);
}

static uint64_t capacity_of(struct poolmem *pool, int end)
{
	const struct poolmem_message message = make_message(pool, SIZE, 0);
	uint64_t count = 0;

	while (!send_error(pool, end, message, POOLMEM_KEEP | POOLMEM_DONTWAIT))
		count++;
	require(errno == EAGAIN);
	return count;
}

#define open_end_error(name, how, ...)						\
	error_of(poolmem_channel_open(self->from, name, how,			\
				      &(struct poolmem_channel_options){ __VA_ARGS__ }))

TEST_F(channel, a_send_moves_the_reference)
{
	const struct poolmem_message sent = make_message(self->from, SIZE - 1, UINT64_MAX);
	struct poolmem_message got;

	ASSERT_EQ(0, send_error(self->from, self->sender, sent, 0));
	/* The kernel lets a sender keep its hold on what a lane has lent. */
	EXPECT_TRUE(variant->has_lanes || !can_reach(self->from, sent.buffer));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->from, sent.buffer)));
	EXPECT_EQ(SIZE, stats_of(self->from).used_bytes);

	got = receive(self->to, self->receiver);
	EXPECT_EQ(poolmem_offset(self->from, sent.buffer), poolmem_offset(self->to, got.buffer));
	EXPECT_EQ(SIZE - 1, got.length);
	EXPECT_EQ(UINT64_MAX, got.tag);
	check_and_free(self->to, got);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->to, got.buffer)));
	EXPECT_EQ(0, stats_of(self->from).used_bytes);
}

TEST_F(channel, keep_adds_a_reference)
{
	const struct poolmem_message message = make_message(self->from, SIZE, 1);

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, send_error(self->from, self->sender, message, POOLMEM_KEEP));
	EXPECT_EQ(1, consume(self->to, self->receiver));
	check_and_free(self->from, message);
	churn(self->from, SIZE);
	EXPECT_EQ(SIZE, stats_of(self->from).used_bytes);
	EXPECT_EQ(1, consume(self->to, self->receiver));
	EXPECT_EQ(0, stats_of(self->from).used_bytes);
}

TEST_F(channel, batches_keep_their_order)
{
	const int sender = open_end(self->from, "wide", O_WRONLY, .depth = BATCH);
	const int receiver = open_end(self->to, "wide", O_RDONLY);
	static struct poolmem_message messages[2 * BATCH];

	make_messages(self->from, messages, BATCH);
	EXPECT_EQ(0, poolmem_send(self->from, sender, messages, 0, 0));
	ASSERT_EQ(BATCH, poolmem_send(self->from, sender, messages, BATCH, 0));
	ASSERT_EQ(3, poolmem_recv(self->to, receiver, messages, 3, 0));
	ASSERT_EQ(BATCH - 3, poolmem_recv(self->to, receiver, messages + 3, BATCH, 0));
	for (int i = 0; i < BATCH; i++) {
		ASSERT_EQ(i, messages[i].tag);
		check_and_free(self->to, messages[i]);
	}
	EXPECT_EQ(0, stats_of(self->from).used_bytes);
}

TEST_F(channel, what_does_not_fit_stays_with_the_sender)
{
	struct poolmem_message messages[DEPTH + 2];

	make_messages(self->from, messages, DEPTH + 2);
	ASSERT_EQ(DEPTH, poolmem_send(self->from, self->sender, messages, DEPTH + 2,
				      POOLMEM_DONTWAIT));
	EXPECT_EQ(EAGAIN, send_error(self->from, self->sender, messages[DEPTH], POOLMEM_DONTWAIT));
	for (int i = 0; i < DEPTH + 2; i++) {
		if (!variant->has_lanes)
			EXPECT_EQ(i >= DEPTH, can_reach(self->from, messages[i].buffer));
		EXPECT_EQ(i >= DEPTH, !poolmem_free(self->from, messages[i].buffer));
	}
}

static void send_batch(struct poolmem *pool, int end)
{
	static struct poolmem_message messages[BATCH];

	make_messages(pool, messages, BATCH);
	require(poolmem_send(pool, end, messages, BATCH, 0) == BATCH);
}

TEST_F(channel, a_blocking_batch_waits_until_all_is_sent)
{
	const pid_t child = spawn(send_batch(self->from, self->sender));

	ASSERT_TRUE(falls_asleep(child));
	close(self->sender);
	for (int i = 0; i < BATCH; i++)
		ASSERT_EQ(i, consume(self->to, self->receiver));
	EXPECT_EQ(0, try_receive(self->to, self->receiver, 0));
	EXPECT_EQ(0, wait_for(child));
}

TEST_F(channel, options_must_agree_with_the_channels)
{
	const int sender = open_end(self->from, "latest", O_WRONLY, .depth = 1,
				    .flags = POOLMEM_DROP_OLDEST);

	EXPECT_EQ(EEXIST, open_end_error("frames", O_RDONLY, .depth = DEPTH + 1));
	EXPECT_EQ(EEXIST, open_end_error("frames", O_RDONLY, .flags = POOLMEM_DROP_OLDEST));
	EXPECT_EQ(EEXIST, open_end_error("latest", O_RDONLY, .flags = POOLMEM_PERSIST));
	/* The refused receivers left no trace, such as EPIPE. */
	send_new(self->from, sender, SIZE, 1);
	EXPECT_EQ(0, open_end_error("latest", O_RDONLY, .depth = 1));
	EXPECT_EQ(0, open_end_error("latest", O_RDONLY, .flags = POOLMEM_DROP_OLDEST));
}

TEST_F(channel, the_creators_depth_holds)
{
	EXPECT_EQ(DEPTH, capacity_of(self->from, open_end(self->from, "frames", O_WRONLY)));
	EXPECT_EQ(1, capacity_of(self->from, open_end(self->from, "one", O_WRONLY, .depth = 1)));
	EXPECT_EQ(POOLMEM_DEFAULT_DEPTH,
		  capacity_of(self->from, open_end(self->from, "default", O_WRONLY)));
}

TEST_F(channel, nonblocking_ends)
{
	const int receiver = open_end(self->to, "frames", O_RDONLY | O_NONBLOCK);

	EXPECT_EQ(-EAGAIN, try_receive(self->to, receiver, 0));
	EXPECT_EQ(-EAGAIN, try_receive(self->to, self->receiver, POOLMEM_DONTWAIT));
	EXPECT_EQ(FD_CLOEXEC, fcntl(receiver, F_GETFD));

	send_numbers(self->from, self->sender, DEPTH);
	ASSERT_EQ(0, fcntl(self->sender, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(EAGAIN, send_error(self->from, self->sender, make_message(self->from, 1, 0), 0));
}

TEST_F(channel, poll_follows_the_queue)
{
	EXPECT_EQ(0, events_of(self->receiver));
	EXPECT_EQ(POLLOUT, events_of(self->sender));
	send_numbers(self->from, self->sender, DEPTH);
	EXPECT_EQ(POLLIN, events_of(self->receiver));
	EXPECT_EQ(0, events_of(self->sender));
	consume(self->to, self->receiver);
	EXPECT_EQ(POLLOUT, events_of(self->sender));

	close(self->sender);
	EXPECT_EQ(POLLIN | POLLHUP, events_of(self->receiver));
	for (int i = 1; i < DEPTH; i++)
		consume(self->to, self->receiver);
	EXPECT_EQ(POLLHUP, events_of(self->receiver));

	self->sender = open_end(self->from, "frames", O_WRONLY);
	EXPECT_EQ(0, events_of(self->receiver));
	close(self->receiver);
	EXPECT_EQ(POLLOUT | POLLERR, events_of(self->sender));
}

TEST_F(channel, epoll_hears_of_every_edge)
{
	const int input = watch_end(self->receiver, EPOLLET);
	const int output = watch_end(self->sender, EPOLLET);

	EXPECT_EQ(EPOLLOUT, next_events(output, 0));
	for (int i = 0; i < DEPTH; i++) {
		EXPECT_EQ(0, next_events(input, 0));
		send_new(self->from, self->sender, SIZE, i);
		EXPECT_EQ(EPOLLIN, next_events(input, 0));
	}
	EXPECT_EQ(0, next_events(output, 0));
	consume(self->to, self->receiver);
	EXPECT_EQ(EPOLLOUT, next_events(output, 0));
	close(self->sender);
	EXPECT_EQ(EPOLLIN | EPOLLHUP, next_events(input, 0));
}

TEST_F(channel, end_of_file_comes_after_the_last_sender)
{
	const int receiver = open_end(self->to, "late", O_RDONLY | O_NONBLOCK);
	int first, second;

	EXPECT_EQ(-EAGAIN, try_receive(self->to, receiver, 0));
	first = open_end(self->from, "late", O_WRONLY);
	second = open_end(self->from, "late", O_WRONLY);
	close(first);
	EXPECT_EQ(-EAGAIN, try_receive(self->to, receiver, 0));
	send_new(self->from, second, SIZE, 1);
	close(second);
	EXPECT_EQ(1, consume(self->to, receiver));
	EXPECT_EQ(0, try_receive(self->to, receiver, 0));
}

/* SIGPIPE would end the test. */
TEST_F(channel, epipe_comes_after_the_last_receiver)
{
	const int sender = open_end(self->from, "early", O_WRONLY);
	const struct poolmem_message message = make_message(self->from, SIZE, 2);
	int first, second;

	signal(SIGPIPE, SIG_DFL);
	send_new(self->from, sender, SIZE, 0);
	first = open_end(self->to, "early", O_RDONLY);
	second = open_end(self->to, "early", O_RDONLY);
	close(first);
	send_new(self->from, sender, SIZE, 1);
	EXPECT_EQ(0, consume(self->to, second));
	close(second);
	EXPECT_EQ(EPIPE, send_error(self->from, sender, message, 0));
	check_and_free(self->from, message);

	EXPECT_EQ(1, consume(self->to, open_end(self->to, "early", O_RDONLY)));
}

static void expect_end_of_file(struct poolmem *pool, int receiver, int sender)
{
	close(sender);
	require(try_receive(pool, receiver, 0) == 0);
}

TEST_F(channel, closing_wakes_a_blocked_receiver)
{
	const pid_t child = spawn(expect_end_of_file(self->to, self->receiver, self->sender));

	ASSERT_TRUE(falls_asleep(child));
	close(self->sender);
	EXPECT_EQ(0, wait_for(child));
}

static void expect_failed_send(struct poolmem *pool, int sender, int receiver, int error)
{
	const struct poolmem_message message = make_message(pool, SIZE, 1);

	close(receiver);
	require(send_error(pool, sender, message, 0) == error);
	check_and_free(pool, message);
}

TEST_F(channel, closing_wakes_a_blocked_sender)
{
	pid_t child;

	send_numbers(self->from, self->sender, DEPTH);
	child = spawn(expect_failed_send(self->from, self->sender, self->receiver, EPIPE));
	ASSERT_TRUE(falls_asleep(child));
	close(self->receiver);
	EXPECT_EQ(0, wait_for(child));
}

static void do_nothing(int number __attribute__((unused)))
{
}

TEST_F(channel, a_signal_ends_a_wait)
{
	pid_t child;

	ASSERT_EQ(0, sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL));
	child = spawn(require(try_receive(self->to, self->receiver, 0) == -EINTR));
	ASSERT_TRUE(falls_asleep(child));
	ASSERT_EQ(0, kill(child, SIGUSR1));
	EXPECT_EQ(0, wait_for(child));

	send_numbers(self->from, self->sender, DEPTH);
	child = spawn(expect_failed_send(self->from, self->sender, self->receiver, EINTR));
	ASSERT_TRUE(falls_asleep(child));
	ASSERT_EQ(0, kill(child, SIGUSR1));
	EXPECT_EQ(0, wait_for(child));
}

TEST_F(channel, the_queue_goes_with_the_last_end)
{
	send_numbers(self->from, self->sender, DEPTH);
	close(self->sender);
	EXPECT_EQ(DEPTH * SIZE, stats_of(self->to).used_bytes);
	close(self->receiver);
	EXPECT_EQ(0, stats_of(self->to).used_bytes);
	EXPECT_EQ(0, stats_of(self->to).channels);
	EXPECT_EQ(-EAGAIN, try_receive(self->to, open_end(self->to, "frames", O_RDONLY),
				       POOLMEM_DONTWAIT));
}

static void send_and_leave(struct poolmem *pool, const char *name, uint32_t flags, int count)
{
	const int sender = open_end(pool, name, O_WRONLY, .flags = flags);

	send_numbers(pool, sender, count);
	close(sender);
}

TEST_F(channel, messages_are_kept_for_the_first_receiver)
{
	int receiver;

	ASSERT_EQ(0, status_of(send_and_leave(self->from, "results", 0, 5)));
	send_and_leave(self->from, "results", 0, 0);
	send_and_leave(self->from, "nothing", 0, 0);
	EXPECT_EQ(2, stats_of(self->to).channels);

	receiver = open_end(self->to, "results", O_RDONLY);
	for (int i = 0; i < 5; i++)
		EXPECT_EQ(i, consume(self->to, receiver));
	EXPECT_EQ(0, try_receive(self->to, receiver, 0));
}

TEST_F(channel, a_persistent_channel_keeps_them_for_the_next)
{
	const int sender = open_end(self->from, "steady", O_WRONLY, .flags = POOLMEM_PERSIST);

	close(open_end(self->to, "steady", O_RDONLY));
	send_new(self->from, sender, SIZE, 7);
	close(sender);
	EXPECT_EQ(7, consume(self->to, open_end(self->to, "steady", O_RDONLY)));
}

TEST(kept_messages_do_not_keep_the_pool)
{
	struct place place;
	struct poolmem *pool;

	make_place(&place);
	pool = join(place.path, O_RDWR | O_CREAT);
	send_and_leave(pool, "results", 0, 5);
	poolmem_close(pool);
	EXPECT_EQ(ENOENT, open_error(place.path, O_RDWR));
	remove_place(&place);
}

TEST_F(channel, an_opener_can_insist_on_a_channel_or_a_receiver)
{
	const struct poolmem_channel_options existing = { .flags = POOLMEM_EXISTING };
	int ends[2];

	EXPECT_EQ(ENOENT, open_end_error("typo", O_RDONLY, .flags = POOLMEM_EXISTING));
	EXPECT_EQ(ENXIO, open_end_error("typo", O_WRONLY, .flags = POOLMEM_NEEDS_RECEIVER));
	EXPECT_EQ(EINVAL, open_end_error("frames", O_RDONLY, .flags = POOLMEM_NEEDS_RECEIVER));
	EXPECT_EQ(EINVAL, error_of(poolmem_channel_pair(self->from, ends, 0, &existing)));
	EXPECT_EQ(1, stats_of(self->from).channels);

	EXPECT_EQ(0, open_end_error("frames", O_WRONLY, .flags = POOLMEM_NEEDS_RECEIVER));
	close(self->receiver);
	EXPECT_EQ(ENXIO, open_end_error("frames", O_WRONLY, .flags = POOLMEM_NEEDS_RECEIVER));
	EXPECT_EQ(0, open_end_error("frames", O_WRONLY, .flags = POOLMEM_EXISTING));
}

#define drain_error(end, timeout_ms) error_of(poolmem_channel_drain(self->from, end, timeout_ms))

TEST_F(channel, a_drain_waits_for_the_senders_own_messages)
{
	const int other = open_end(self->from, "frames", O_WRONLY);
	pid_t child;

	EXPECT_EQ(0, drain_error(self->sender, 0));
	send_numbers(self->from, self->sender, 2);
	send_new(self->from, other, SIZE, 2);
	EXPECT_EQ(EAGAIN, drain_error(self->sender, 0));
	EXPECT_EQ(EBADF, drain_error(self->receiver, 0));

	child = spawn(require(!drain_error(self->sender, -1)));
	ASSERT_TRUE(falls_asleep(child));
	consume(self->to, self->receiver);
	EXPECT_EQ(ETIMEDOUT, drain_error(self->sender, 5));
	consume(self->to, self->receiver);
	EXPECT_EQ(0, wait_for(child));
	EXPECT_EQ(EAGAIN, drain_error(other, 0));
}

TEST_F(channel, a_drain_fails_if_the_receiver_leaves_messages)
{
	pid_t child;

	send_new(self->from, self->sender, SIZE, 0);
	child = spawn((close(self->receiver), require(drain_error(self->sender, -1) == EPIPE)));
	ASSERT_TRUE(falls_asleep(child));
	close(self->receiver);
	EXPECT_EQ(0, wait_for(child));
	EXPECT_EQ(EPIPE, drain_error(self->sender, 0));
}

TEST_F(channel, drop_oldest_keeps_the_latest)
{
	const int receiver = open_end(self->to, "latest", O_RDONLY, .depth = 2,
				      .flags = POOLMEM_DROP_OLDEST);
	const int sender = open_end(self->from, "latest", O_WRONLY);

	send_numbers(self->from, sender, 100);
	EXPECT_EQ(POLLOUT, events_of(sender));
	EXPECT_EQ(2 * SIZE, stats_of(self->to).used_bytes);
	EXPECT_EQ(98, consume(self->to, receiver));
	EXPECT_EQ(99, consume(self->to, receiver));
	EXPECT_EQ(0, events_of(receiver));
}

TEST_F(channel, persist_waits_out_restarts)
{
	int receiver = open_end(self->to, "steady", O_RDONLY, .flags = POOLMEM_PERSIST);
	int sender = open_end(self->from, "steady", O_WRONLY);

	close(sender);
	EXPECT_EQ(0, events_of(receiver));
	EXPECT_EQ(-EAGAIN, try_receive(self->to, receiver, POOLMEM_DONTWAIT));

	sender = open_end(self->from, "steady", O_WRONLY);
	send_new(self->from, sender, SIZE, 1);
	close(receiver);
	EXPECT_EQ(POLLOUT, events_of(sender));
	send_new(self->from, sender, SIZE, 2);

	receiver = open_end(self->to, "steady", O_RDONLY);
	EXPECT_EQ(1, consume(self->to, receiver));
	EXPECT_EQ(2, consume(self->to, receiver));
}

static void compete(struct poolmem *pool, int receiver, int sender, unsigned int *deliveries)
{
	struct poolmem_message message;
	ssize_t count;

	close(sender);
	while ((count = poolmem_recv(pool, receiver, &message, 1, 0)) > 0) {
		__atomic_add_fetch(&deliveries[message.tag], 1, __ATOMIC_RELAXED);
		check_and_free(pool, message);
	}
	require(!count);
}

TEST_F_TIMEOUT(channel, competing_receivers_get_each_message_once, 120)
{
	unsigned int *deliveries = shared_memory(BATCH * sizeof(*deliveries));
	pid_t children[3];

	for (int i = 0; i < 3; i++)
		children[i] = spawn(compete(self->to, self->receiver, self->sender, deliveries));
	send_numbers(self->from, self->sender, BATCH);
	close(self->sender);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, wait_for(children[i]));
	for (int i = 0; i < BATCH; i++)
		ASSERT_EQ(1, deliveries[i]);
	EXPECT_TRUE(ends_up_empty(self->to));
}

TEST_F(channel, pairs_and_names_are_all_apart)
{
	struct poolmem *other = open_pool();
	const int namesake = open_end(other, "frames", O_RDONLY);
	int first[2], second[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->from, first, 0, NULL));
	ASSERT_EQ(0, poolmem_channel_pair(self->from, second, O_NONBLOCK,
					  &(struct poolmem_channel_options){ .depth = 3 }));
	send_new(self->from, first[1], SIZE, 1);
	send_new(self->from, self->sender, SIZE, 2);
	EXPECT_EQ(-EAGAIN, try_receive(self->to, second[0], 0));
	EXPECT_EQ(0, events_of(namesake));
	EXPECT_EQ(1, consume(self->to, first[0]));
	EXPECT_EQ(2, consume(self->to, self->receiver));
	EXPECT_EQ(3, capacity_of(self->from, second[1]));
	close(first[1]);
	EXPECT_EQ(0, try_receive(self->to, first[0], 0));

	EXPECT_EQ(EISCONN, error_of(raw(poolmem_fd(self->to), CHANNEL, channel, .peer = first[0],
					.flags = POOLMEM_END_OF_PEER | POOLMEM_END_SEND)));
}

TEST_F(channel, bad_opens)
{
	char name[POOLMEM_NAME_SIZE + 1] = {};
	int ends[2];

	memset(name, 'n', POOLMEM_NAME_SIZE);
	EXPECT_EQ(ENAMETOOLONG, open_end_error(name, O_RDONLY));
	EXPECT_EQ(EINVAL, open_end_error("", O_RDONLY));
	EXPECT_EQ(EINVAL, open_end_error(NULL, O_RDONLY));
	EXPECT_EQ(EINVAL, open_end_error("new", O_RDWR));
	EXPECT_EQ(EINVAL, open_end_error("new", O_RDONLY, .depth = POOLMEM_MAX_DEPTH + 1));
	EXPECT_EQ(EINVAL, open_end_error("new", O_RDONLY, .flags = 1 << 30));
	EXPECT_EQ(EINVAL, error_of(poolmem_channel_pair(self->from, ends, O_WRONLY, NULL)));
	EXPECT_EQ(1, stats_of(self->from).channels);
	EXPECT_EQ(0, open_end_error(name + 1, O_RDONLY, .depth = POOLMEM_MAX_DEPTH));
}

TEST_F(channel, bad_sends_leave_the_buffer_with_the_sender)
{
	const struct poolmem_message good = make_message(self->from, SIZE, 1);
	const struct poolmem_message too_long = { good.buffer, SIZE + 1, 1 };
	const int foreign = open_end(open_pool(), "frames", O_WRONLY);

	for (int flags = 0; flags <= POOLMEM_KEEP; flags++) {
		EXPECT_EQ(EMSGSIZE, send_error(self->from, self->sender, too_long, flags));
		EXPECT_EQ(EXDEV, send_error(self->from, foreign, good, flags));
		EXPECT_EQ(EBADF, send_error(self->from, self->receiver, good, flags));
		EXPECT_EQ(EBADF, send_error(self->from, poolmem_fd(self->from), good, flags));
		EXPECT_EQ(EBADF, send_error(self->from, -1, good, flags));
	}
	EXPECT_EQ(EINVAL, send_error(self->from, self->sender, good, 1 << 30));
	EXPECT_EQ(0, events_of(self->receiver));
	EXPECT_TRUE(can_reach(self->from, good.buffer));
	check_and_free(self->from, good);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->from, good.buffer)));
	EXPECT_EQ(0, stats_of(self->from).used_bytes);
}

TEST_F(channel, only_a_held_buffer_can_be_sent)
{
	char *held = must_alloc(self->from, SIZE), *cached = must_alloc(self->from, SIZE);
	void *theirs = must_alloc(self->to, SIZE), *foreign = must_alloc(open_pool(), SIZE);
	const struct poolmem_ioc_message bare = { .offset = poolmem_offset(self->to, theirs) };
	void *const bad[] = {
		held + 1, held + 16, cached, foreign, poolmem_address(self->from, bare.offset)
	};

	ASSERT_EQ(0, poolmem_free(self->from, cached));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		const struct poolmem_message message = { .buffer = bad[i] };

		EXPECT_EQ(EINVAL, send_error(self->from, self->sender, message, 0));
		EXPECT_EQ(EINVAL, send_error(self->from, self->sender, message, POOLMEM_KEEP));
	}
	EXPECT_EQ(EINVAL, error_of(raw(poolmem_fd(self->from), SEND, transfer, .count = 1,
				       .messages = (uintptr_t)&bare, .channel = self->sender)));
	EXPECT_EQ(0, events_of(self->receiver));
	EXPECT_EQ(2 * SIZE, stats_of(self->from).used_bytes);
}

TEST_F(channel, a_batch_stops_at_its_first_bad_message)
{
	struct poolmem_message messages[3];

	make_messages(self->from, messages, 3);
	messages[1].length = SIZE_MAX;
	EXPECT_EQ(1, poolmem_send(self->from, self->sender, messages, 3, 0));
	EXPECT_EQ(EMSGSIZE, error_of(poolmem_send(self->from, self->sender, messages + 1, 2, 0)));

	/* One reference cannot be moved twice. */
	ASSERT_EQ(0, poolmem_free(self->from, messages[1].buffer));
	messages[1] = messages[2];
	EXPECT_EQ(1, poolmem_send(self->from, self->sender, messages + 1, 2, 0));
	EXPECT_EQ(0, consume(self->to, self->receiver));
	EXPECT_EQ(2, consume(self->to, self->receiver));
	EXPECT_EQ(0, stats_of(self->from).used_bytes);
}

TEST_F(channel, bad_receives_lose_no_message)
{
	struct poolmem_message message;

	send_new(self->from, self->sender, SIZE, 1);
	EXPECT_EQ(-EXDEV, try_receive(open_pool(), self->receiver, 0));
	EXPECT_EQ(-EBADF, try_receive(self->to, self->sender, 0));
	EXPECT_EQ(-EINVAL, try_receive(self->to, self->receiver, POOLMEM_KEEP));
	EXPECT_EQ(EINVAL, error_of(poolmem_recv(self->to, self->receiver, &message, 0, 0)));
	EXPECT_EQ(EFAULT, error_of(raw(poolmem_fd(self->to), RECV, transfer, .count = 1,
				       .channel = self->receiver)));
	EXPECT_EQ(1, consume(self->to, self->receiver));
}

TEST_HARNESS_MAIN
