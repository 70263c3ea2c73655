// SPDX-License-Identifier: GPL-2.0-only
/* Back-pressure: waiting and polling for budget. */

#include <poll.h>
#include <sys/epoll.h>

#include "kselftest_harness.h"
#include "lib/budgets.h"

#define BUDGET		(4 * MIB)

/* Without trimming there is no idle timer to make up for a lost wake-up. */
FIXTURE(wait) {
	struct poolmem *pool, *other;
};

FIXTURE_SETUP(wait)
{
	self->pool = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_TRIM);
	self->other = guest_of(self->pool, .limit = BUDGET);
}

FIXTURE_TEARDOWN(wait)
{
	poolmem_close(self->other);
	EXPECT_TRUE(books_are_right(self->pool));
	poolmem_close(self->pool);
}

TEST_F(wait, times_out)
{
	const uint64_t start = now_ms();

	must_alloc(self->other, BUDGET);
	EXPECT_EQ(ETIMEDOUT, null_error_of(alloc_within(self->pool, 1, 50)));
	EXPECT_EQ(ETIMEDOUT, error_of(poolmem_reserve(self->pool, 1, 50)));
	EXPECT_GE(now_ms() - start, 100);
	EXPECT_EQ(2, stats_of(self->pool).failures);
	EXPECT_EQ(0, stats_of(self->pool).waiters);
}

TEST_F(wait, hopeless_request_fails_at_once)
{
	struct poolmem *inner = guest_of(guest_of(self->pool, .limit = MIB), .limit = BUDGET);

	EXPECT_EQ(ENOMEM, null_error_of(alloc_within(self->pool, BUDGET + 1, FOR_EVER)));
	EXPECT_EQ(ENOMEM, null_error_of(alloc_within(inner, MIB + 1, FOR_EVER)));
	EXPECT_EQ(ENOMEM, error_of(poolmem_watch(inner, MIB + 1)));
}

static void do_nothing(int number __attribute__((unused)))
{
}

static bool interrupt(struct blocked_alloc *blocked)
{
	const struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };

	require(!sigaction(SIGUSR1, &action, NULL) && !pthread_kill(blocked->thread, SIGUSR1));
	return !is_served(blocked) && blocked->error == EINTR;
}

TEST_F(wait, signal_ends_it)
{
	struct blocked_alloc blocked;

	must_alloc(self->other, MIB);
	block_in_alloc(&blocked, self->pool, BUDGET);
	ASSERT_TRUE(interrupt(&blocked));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - MIB));
}

TEST_F(wait, timed_wait_goes_on_after_a_stop)
{
	pid_t child;

	must_alloc(self->other, MIB);
	child = fork_tied();
	if (!child)
		_exit(error_of(poolmem_reserve(self->pool, BUDGET, HANG_MS)));
	ASSERT_TRUE(eventually(stats_of(self->pool).waiters == 1));
	ASSERT_TRUE(!kill(child, SIGSTOP) && has_stopped(child));
	EXPECT_EQ(0, stats_of(self->pool).waiters);
	ASSERT_EQ(0, kill(child, SIGCONT));
	EXPECT_TRUE(eventually(stats_of(self->pool).waiters == 1));
	kill_and_wait(child);
}

TEST_F(wait, request_that_a_guarantee_rules_out_holds_up_nobody)
{
	struct poolmem *assured = guest_of(self->pool, .guarantee = MIB);
	struct blocked_alloc blocked;

	block_in_alloc(&blocked, self->other, BUDGET);
	EXPECT_EQ(0, poolmem_free(self->pool, must_alloc(self->pool, KIB)));
	poolmem_close(assured);
	EXPECT_TRUE(is_served(&blocked));
}

TEST_F(wait, killed_waiter_holds_up_nobody)
{
	pid_t child;

	must_alloc(self->other, MIB);
	child = fork_tied();
	if (!child)
		_exit(poolmem_reserve(self->pool, BUDGET, FOR_EVER));
	ASSERT_TRUE(eventually(stats_of(self->pool).waiters == 1));
	kill_and_wait(child);
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - MIB));
}

TEST_F(wait, every_release_wakes)
{
	struct blocked_alloc blocked;
	struct poolmem *assured;
	int ends[2];

	ASSERT_EQ(0, poolmem_reserve(self->other, 1, 0));
	block_in_alloc(&blocked, self->pool, BUDGET);
	ASSERT_EQ(0, poolmem_unreserve(self->other, 1));
	ASSERT_TRUE(is_served(&blocked));

	block_in_alloc(&blocked, self->other, BUDGET);
	ASSERT_EQ(0, poolmem_free_all(self->pool));
	ASSERT_TRUE(is_served(&blocked));

	/* A channel that closes drops its queue. */
	ASSERT_EQ(0, poolmem_channel_pair(self->other, ends, 0, NULL));
	send_buffer(self->other, ends[1], blocked.buffer);
	block_in_alloc(&blocked, self->pool, BUDGET);
	close(ends[0]);
	close(ends[1]);
	ASSERT_TRUE(is_served(&blocked));
	ASSERT_EQ(0, poolmem_free_all(self->pool));

	assured = guest_of(self->pool, .guarantee = 1);
	block_in_alloc(&blocked, self->pool, BUDGET);
	poolmem_close(assured);
	ASSERT_TRUE(is_served(&blocked));
}

TEST_F(wait, waiters_are_served_in_order)
{
	struct blocked_alloc large, small;

	ASSERT_EQ(0, poolmem_reserve(self->other, BUDGET, 0));
	block_in_alloc(&large, self->pool, 2 * MIB);
	block_in_alloc(&small, self->pool, MIB);

	ASSERT_EQ(0, poolmem_unreserve(self->other, MIB));
	EXPECT_EQ(2, stats_of(self->pool).waiters);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(self->other, 16)));

	ASSERT_EQ(0, poolmem_unreserve(self->other, MIB));
	ASSERT_TRUE(is_served(&large));
	EXPECT_EQ(1, stats_of(self->pool).waiters);
	ASSERT_EQ(0, poolmem_unreserve(self->other, MIB));
	ASSERT_TRUE(is_served(&small));
}

TEST_F(wait, leaving_the_queue_serves_those_behind)
{
	struct blocked_alloc large, small;

	must_alloc(self->other, MIB);
	block_in_alloc(&large, self->pool, BUDGET);
	block_in_alloc(&small, self->pool, MIB);
	ASSERT_TRUE(interrupt(&large));
	ASSERT_TRUE(is_served(&small));
}

TEST_F(wait, guarantee_passes_the_queue)
{
	struct poolmem *assured = guest_of(self->pool, .guarantee = MIB);
	struct blocked_alloc blocked;

	must_alloc(self->other, MIB);
	block_in_alloc(&blocked, self->pool, 3 * MIB);
	EXPECT_TRUE(has_room_for_exactly(assured, MIB));
	ASSERT_TRUE(interrupt(&blocked));
}

/* Else small requests could keep enough of the guarantee in use to starve the large one. */
TEST_F(wait, guarantee_does_not_pass_its_own_waiter)
{
	struct poolmem *assured = guest_of(self->pool, .guarantee = MIB);
	struct blocked_alloc blocked;

	must_alloc(self->other, BUDGET - MIB);
	ASSERT_EQ(0, poolmem_reserve(assured, 1, 0));
	block_in_alloc(&blocked, assured, MIB);
	EXPECT_EQ(ENOMEM, error_of(poolmem_reserve(assured, 1, 0)));
	ASSERT_TRUE(interrupt(&blocked));
}

TEST(preallocated_pool_gives_back_pressure)
{
	struct poolmem *pool = open_pool(.budget = 48 * MIB, .flags = POOLMEM_PREALLOCATE);
	const size_t size = 3110400;
	void *frame = must_alloc(pool, size);
	struct blocked_alloc blocked;

	while (poolmem_alloc(pool, size))
		;
	ASSERT_EQ(ETIMEDOUT, null_error_of(alloc_within(pool, size, 10)));
	block_in_alloc(&blocked, pool, size);
	ASSERT_EQ(0, poolmem_free(pool, frame));
	ASSERT_TRUE(is_served(&blocked));
}

TEST_F(wait, waiter_at_its_own_limit_bars_nobody_else)
{
	struct poolmem *limited = guest_of(self->pool, .limit = MIB);
	struct blocked_alloc blocked;

	must_alloc(limited, MIB);
	block_in_alloc(&blocked, limited, MIB);
	EXPECT_TRUE(has_room_for_exactly(self->other, BUDGET - MIB));
	ASSERT_TRUE(interrupt(&blocked));
}

/* The others' caches are left alone at first, and needed only once the limit has room. */
TEST_F(wait, shortage_moves_from_the_limit_to_the_pool)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 3 * MIB);
	struct blocked_alloc blocked;

	ASSERT_EQ(0, poolmem_reserve(limited, 1, 0));
	run_burst(self->other, 2 * MIB, 1);
	block_in_alloc(&blocked, limited, 3 * MIB);
	ASSERT_EQ(2 * MIB, stats_of(self->pool).cached_bytes);
	ASSERT_EQ(0, poolmem_unreserve(limited, 1));
	ASSERT_TRUE(is_served(&blocked));
}

static void churn_for_ever(struct poolmem *pool)
{
	void *buffers[8] = {};

	/* Never holds nothing, unless it is refused. */
	for (size_t i = 0;; i = (i + 1) % ARRAY_SIZE(buffers)) {
		require(!poolmem_free(pool, buffers[i]));
		buffers[i] = poolmem_alloc(pool, 4 * KIB);
		if (!i)
			usleep(100);
	}
}

TEST_F(wait, large_request_is_not_starved)
{
	pid_t churners[3];

	for (size_t i = 0; i < ARRAY_SIZE(churners); i++) {
		churners[i] = fork_tied();
		if (!churners[i])
			churn_for_ever(self->other);
	}
	for (int round = 0; round < 20; round++) {
		void *all;

		ASSERT_TRUE(eventually(stats_of(self->pool).buffers > 16));
		ASSERT_TRUE(is_woken(all = alloc_within(self->pool, BUDGET, HANG_MS)));
		ASSERT_EQ(0, poolmem_free(self->pool, all));
	}
	for (size_t i = 0; i < ARRAY_SIZE(churners); i++)
		kill_and_wait(churners[i]);
}

static bool polls_ready(struct poolmem *pool, int timeout_ms)
{
	struct pollfd watched = { .fd = poolmem_fd(pool), .events = POLLOUT };

	return poll(&watched, 1, timeout_ms) == 1 && watched.revents == POLLOUT;
}

TEST_F(wait, poll_is_ready_once_the_class_fits)
{
	ASSERT_EQ(0, poolmem_reserve(self->other, BUDGET, 0));
	ASSERT_EQ(0, poolmem_watch(self->pool, MIB - 1));
	EXPECT_FALSE(polls_ready(self->pool, 0));
	ASSERT_EQ(0, poolmem_unreserve(self->other, MIB - 1));
	EXPECT_FALSE(polls_ready(self->pool, 0));

	ASSERT_EQ(0, poolmem_unreserve(self->other, 1));
	EXPECT_TRUE(polls_ready(self->pool, 0));
	EXPECT_NE(NULL, poolmem_alloc(self->pool, MIB - 1));
}

TEST_F(wait, watch_can_be_replaced_and_cancelled)
{
	must_alloc(self->pool, MIB);
	ASSERT_EQ(0, poolmem_watch(self->other, BUDGET));
	ASSERT_EQ(0, poolmem_watch(self->other, MIB));
	EXPECT_TRUE(polls_ready(self->other, 0));

	ASSERT_EQ(0, poolmem_watch(self->other, BUDGET));
	EXPECT_FALSE(polls_ready(self->other, 0));
	EXPECT_EQ(1, stats_of(self->pool).waiters);
	ASSERT_EQ(0, poolmem_watch(self->other, 0));
	EXPECT_EQ(0, stats_of(self->pool).waiters);
}

TEST_F(wait, watch_ends_with_its_client)
{
	struct poolmem *watcher = guest_of(self->pool, .limit = BUDGET);

	must_alloc(self->pool, MIB);
	ASSERT_EQ(0, poolmem_watch(watcher, BUDGET));
	poolmem_close(watcher);
	EXPECT_TRUE(eventually(stats_of(self->pool).waiters == 0));
}

TEST_F(wait, epoll_gets_one_edge_for_each_watch)
{
	struct epoll_event event = { .events = EPOLLOUT | EPOLLET };
	const int epoll = epoll_create1(0);

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, poolmem_fd(self->pool), &event));
	for (int round = 0; round < 4; round++) {
		void *buffer = must_alloc(self->pool, MIB);

		/* The free would go to the ring in one round, and to a stack in the next. */
		buffer = hand_over(self->pool, buffer, self->other);
		if (round % 2) {
			ASSERT_EQ(0, poolmem_free(self->other, buffer));
			buffer = must_alloc(self->other, MIB);
		}
		ASSERT_EQ(0, poolmem_watch(self->pool, BUDGET));
		EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
		ASSERT_EQ(0, poolmem_free(self->other, buffer));
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, HANG_MS));
		EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	}

	ASSERT_EQ(0, poolmem_watch(self->pool, BUDGET));
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));
}

TEST_HARNESS_MAIN
