// SPDX-License-Identifier: GPL-2.0-only
/* Taking caches back: from whom, and from whom not. */

#include "kselftest_harness.h"
#include "lib/budgets.h"
#include "lib/knobs.h"

#define BUDGET		(32 * MIB)
#define SIZE		(64 * KIB)
#define MESSAGES	200

/* Without trimming there is no idle timer, so only a shortage takes a cache back. */
FIXTURE(recall) {
	struct poolmem *pool;
};

FIXTURE_SETUP(recall)
{
	self->pool = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_TRIM);
}

FIXTURE_TEARDOWN(recall)
{
	EXPECT_TRUE(books_are_right(self->pool));
	poolmem_close(self->pool);
}

/* Fills stacks of every kind, the depot and the ring. */
static void warm_up(struct poolmem *pool)
{
	void *shared = must_alloc(pool, SIZE);

	run_burst(pool, 64, 1500);
	run_burst(pool, 2 * KIB, 100);
	run_burst(pool, SIZE, 8);
	run_burst(pool, MIB, 2);
	require(!poolmem_free(pool, hand_over(pool, shared, pool)));
}

TEST_F(recall, sleepers_give_up_the_whole_budget)
{
	pid_t sleepers[4];
	void *all;

	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++) {
		sleepers[i] = fork_tied();
		if (!sleepers[i]) {
			struct poolmem *own = guest_of(self->pool, .limit = BUDGET);

			warm_up(own);
			raise(SIGSTOP);
			warm_up(own);
			_exit(0);
		}
		ASSERT_TRUE(has_stopped(sleepers[i]));
	}
	ASSERT_GE(client_figure(self->pool, "charged-bytes:"), ARRAY_SIZE(sleepers) * MIB);

	all = poolmem_alloc(self->pool, BUDGET);
	ASSERT_NE(NULL, all);
	EXPECT_EQ(0, stats_of(self->pool).cached_bytes);
	EXPECT_GE(stats_of(self->pool).recalls, ARRAY_SIZE(sleepers));
	ASSERT_EQ(0, poolmem_free(self->pool, all));

	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++) {
		ASSERT_EQ(0, kill(sleepers[i], SIGCONT));
		EXPECT_EQ(0, wait_for(sleepers[i]));
	}
}

TEST_F(recall, statistics_tell_used_from_cached)
{
	struct poolmem *clients[] = { self->pool, guest_of(self->pool) };
	struct { struct poolmem *holder; void *buffer; size_t size; } slots[64] = {};
	uint64_t random = test_seed(), used = 0, buffers = 0;
	struct poolmem_stats stats;

	warm_up(self->pool);
	for (int step = 0; step < 1000; step++) {
		typeof(&slots[0]) slot = &slots[next_random(&random) % ARRAY_SIZE(slots)];
		struct poolmem *client = clients[next_random(&random) % 2];

		if (!slot->buffer) {
			slot->size = 16 << next_random(&random) % 14;
			slot->buffer = must_alloc(client, slot->size);
			used += slot->size;
			buffers++;
		} else if (client != slot->holder) {
			slot->buffer = hand_over(slot->holder, slot->buffer, client);
		} else {
			ASSERT_EQ(0, poolmem_free(client, slot->buffer));
			slot->buffer = NULL;
			used -= slot->size;
			buffers--;
		}
		slot->holder = client;

		stats = stats_of(self->pool);
		ASSERT_EQ(used, stats.used_bytes);
		ASSERT_EQ(buffers, stats.buffers);
	}
	EXPECT_GT(stats.cached_bytes, 0);
	EXPECT_EQ(client_figure(self->pool, "charged-bytes:"), used + stats.cached_bytes);
}

TEST_F(recall, frozen_thread_keeps_only_its_own_cache)
{
	const struct frozen frozen = freeze_in_cache(self->pool, SIZE);
	struct blocked_alloc blocked;

	warm_up(guest_of(self->pool));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - SIZE));
	EXPECT_EQ(0, poolmem_trim(self->pool));
	EXPECT_EQ(SIZE, stats_of(self->pool).cached_bytes);

	block_in_alloc(&blocked, self->pool, BUDGET);
	ASSERT_EQ(1, frozen.area->stop);
	frozen.area->busy = 0;
	ASSERT_EQ(0, raw(frozen.client, CACHE_SYNC, cache, .cache = 1));
	ASSERT_TRUE(is_served(&blocked));
	EXPECT_EQ(0, frozen.area->stop);
}

TEST_F(recall, frozen_thread_gives_all_back_when_it_dies)
{
	const struct frozen frozen = freeze_in_cache(self->pool, SIZE);
	struct blocked_alloc blocked;

	block_in_alloc(&blocked, self->pool, BUDGET);
	close(frozen.client);
	ASSERT_TRUE(is_served(&blocked));
}

static struct poolmem_cache_area *only_cache_area(void)
{
	const char *maps = read_text("/proc/self/maps");
	const char *name = strstr(maps, "[poolmem-cache]");

	require(name);
	return (void *)strtoul(memrchr(maps, '\n', name - maps), NULL, 16);
}

/* A recall sets stop in the middle of a call too seldom for a race to show this. */
TEST_F(recall, library_calls_in_when_it_finds_stop)
{
	uint64_t ioctls;

	run_burst(self->pool, SIZE, 1);
	ioctls = stats_of(self->pool).ioctls;
	run_burst(self->pool, SIZE, 1);
	EXPECT_EQ(ioctls + 1, stats_of(self->pool).ioctls);

	only_cache_area()->stop = 1;
	run_burst(self->pool, SIZE, 1);
	EXPECT_EQ(ioctls + 4, stats_of(self->pool).ioctls);
}

static void churn_for_ever(struct poolmem *pool)
{
	for (;;)
		require(!poolmem_free(pool, poolmem_alloc(pool, SIZE)));
}

/* A buffer that is both popped and drained would show as a failed free or in the books. */
TEST_F(recall, running_thread_loses_no_buffer)
{
	const uint64_t end = now_ms() + 500;
	const pid_t child = fork_tied();

	if (!child)
		churn_for_ever(self->pool);

	for (int round = 0; round < 20 || now_ms() < end; round++) {
		ASSERT_TRUE(eventually(client_figure(self->pool, "charged-bytes:")));
		ASSERT_TRUE(is_woken(!poolmem_reserve(self->pool, BUDGET, HANG_MS)));
		ASSERT_EQ(0, stats_of(self->pool).used_bytes);
		ASSERT_EQ(0, poolmem_unreserve(self->pool, BUDGET));
	}
	kill_and_wait(child);
}

TEST_F(recall, limit_takes_back_only_its_own_caches)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 8 * MIB);
	struct poolmem *bystander = guest_of(self->pool, .limit = BUDGET);
	uint64_t cached;

	warm_up(bystander);
	cached = stats_of(self->pool).cached_bytes;
	warm_up(guest_of(limited));
	warm_up(guest_of(limited, .limit = 4 * MIB));
	EXPECT_TRUE(has_room_for_exactly(limited, 8 * MIB));
	EXPECT_EQ(cached, stats_of(self->pool).cached_bytes);
}

static uint64_t ioctls_of(struct poolmem *pool)
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };
	const struct poolmem_client_record *client;
	uint64_t ioctls;
	size_t length;
	void *report;

	require(!ioctl(poolmem_fd(pool), POOLMEM_IOC_INFO, &info));
	report = poolmem_report(pool, 1 << POOLMEM_RECORD_CLIENT, &length);
	require(report);
	for (client = report; client->id != info.client;) {
		client = (void *)client + client->record.length;
		require((void *)client < report + length);
	}
	ioctls = client->ioctls;
	free(report);
	return ioctls;
}

/* Runs into its limit of one buffer with every message but the first. */
static pid_t start_producer(struct poolmem *pool, int channel)
{
	const pid_t child = fork_tied();

	if (!child) {
		struct poolmem *own = guest_of(pool, .limit = SIZE);

		for (int i = 0; i <= MESSAGES; i++)
			send_buffer(own, channel, alloc_within(own, SIZE, FOR_EVER));
		raise(SIGSTOP);
	}
	return child;
}

static void await_producer(struct poolmem *pool)
{
	while (!stats_of(pool).waiters)
		usleep(100);
}

TEST_F(recall, producer_at_its_limit_costs_others_no_call)
{
	struct poolmem *bystander = guest_of(self->pool, .limit = BUDGET);
	uint64_t before, cost_of_asking;
	void *shared[MESSAGES];
	pid_t producer;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	producer = start_producer(self->pool, ends[1]);
	for (int i = 0; i < MESSAGES; i++)
		shared[i] = hand_over(bystander, must_alloc(bystander, 64), bystander);
	run_burst(bystander, SIZE, 1);
	before = ioctls_of(bystander);
	cost_of_asking = ioctls_of(bystander) - before;

	for (int i = 0; i < MESSAGES; i++) {
		await_producer(self->pool);
		run_burst(bystander, SIZE, 1);
		ASSERT_EQ(0, poolmem_free(bystander, shared[i]));
		ASSERT_EQ(0, poolmem_free(self->pool, receive_buffer(self->pool, ends[0])));
	}
	EXPECT_EQ(before + 2 * cost_of_asking, ioctls_of(bystander));
	ASSERT_TRUE(has_stopped(producer));
	kill_and_wait(producer);
}

static bool frees_without_a_call(struct poolmem *pool)
{
	void *shared = hand_over(pool, must_alloc(pool, 64), pool);
	const uint64_t first = ioctls_of(pool), second = ioctls_of(pool);

	require(!poolmem_free(pool, shared));
	return ioctls_of(pool) - second == second - first;
}

TEST_F(recall, bystanders_are_spared_after_restarts_and_mixed_links)
{
	struct poolmem *limited = guest_of(self->pool, .limit = SIZE);

	must_alloc(limited, SIZE);
	ASSERT_EQ(0, poolmem_watch(limited, SIZE));
	for (int restart = 0; restart < 70; restart++) {
		struct poolmem *bystander = guest_of(self->pool, .limit = MIB);
		void *child = hand_over(bystander, must_alloc(bystander, 64), self->pool);

		ASSERT_EQ(0, poolmem_link(self->pool, must_alloc(self->pool, 64), child));
		ASSERT_TRUE(frees_without_a_call(bystander))
			TH_LOG("after %d restarts", restart);
		poolmem_close(bystander);
		ASSERT_EQ(0, poolmem_free_all(self->pool));
	}
}

/* A recall interrupts every CPU, and a thread needs none to give up its own cache. */
TEST_F(recall, producer_at_its_limit_needs_no_recall)
{
	pid_t producer;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	producer = start_producer(self->pool, ends[1]);
	for (int i = 0; i < MESSAGES; i++) {
		await_producer(self->pool);
		ASSERT_EQ(0, poolmem_free(self->pool, receive_buffer(self->pool, ends[0])));
	}
	ASSERT_TRUE(has_stopped(producer));
	EXPECT_EQ(0, stats_of(self->pool).recalls);
	kill_and_wait(producer);
}

TEST(used_bytes_stay_exact_while_the_idle_timer_empties_a_cache)
{
	struct poolmem *pool;
	unsigned int wrong = 0;
	pid_t hogs[2];

	if (!in_test_vm())
		SKIP(return, "it changes module parameters, so only in the guest");
	/* With no CPU idle, the timer's worker takes this one in the middle of a call. */
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++) {
		hogs[i] = fork_tied();
		while (!hogs[i])
			sched_yield();
	}
	knob_set_number(MODULE_KNOB("idle_ms"), 1);
	pool = open_pool();
	must_alloc(pool, BUDGET);

	for (const uint64_t end = now_ms() + 1000; now_ms() < end;) {
		struct poolmem_stats stats;

		run_burst(pool, 4 * KIB, 1);
		do {
			stats = stats_of(pool);
			wrong += stats.used_bytes != BUDGET || stats.buffers != 1;
		} while (stats.cached_bytes);
	}
	EXPECT_EQ(0, wrong);
	knobs_restore();
	for (size_t i = 0; i < ARRAY_SIZE(hogs); i++)
		kill_and_wait(hogs[i]);
}

TEST_HARNESS_MAIN
