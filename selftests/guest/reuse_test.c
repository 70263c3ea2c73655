// SPDX-License-Identifier: GPL-2.0-only
/* Free memory is used before the pool grows, and light use costs little. */

#include <poll.h>
#include <sys/param.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/budgets.h"

#define FRAME	(3840 * 2160 * 3)

static uint64_t extent_of(struct poolmem *pool)
{
	struct poolmem_pool_record *record;
	uint64_t extent;
	size_t length;

	record = poolmem_report(pool, 1U << POOLMEM_RECORD_POOL, &length);
	require(record);
	extent = record->extent;
	free(record);
	return extent;
}

/* Threads that stay alive, and so keep their caches and arenas, until the test's process ends. */
struct turn {
	struct poolmem *pool;
	size_t size, count, one_kept_in;
	pthread_barrier_t done;
	void *first;
};

static void *allocate_and_stay(void *argument)
{
	struct turn *turn = argument;
	void *buffers[turn->count];

	for (size_t i = 0; i < turn->count; i++)
		buffers[i] = must_alloc(turn->pool, turn->size);
	turn->first = touch_pages(buffers[0], 1);
	for (size_t i = 0; i < turn->count; i++)
		if (!turn->one_kept_in || i % turn->one_kept_in)
			require(!poolmem_free(turn->pool, buffers[i]));
	pthread_barrier_wait(&turn->done);
	pause();
	return NULL;
}

static void *take_turn(struct poolmem *pool, size_t size, size_t count, size_t one_kept_in)
{
	struct turn *turn = calloc(1, sizeof(*turn));
	pthread_t thread;

	require(turn);
	*turn = (struct turn){ pool, size, count, one_kept_in, .first = NULL };
	require(!pthread_barrier_init(&turn->done, NULL, 2));
	require(!pthread_create(&thread, NULL, allocate_and_stay, turn));
	pthread_barrier_wait(&turn->done);
	return turn->first;
}

/* Only for a time limit that suits the debug kernel. */
FIXTURE(churn) {
};

FIXTURE_SETUP(churn)
{
}

FIXTURE_TEARDOWN(churn)
{
}

TEST_F_TIMEOUT(churn, survivors_in_many_arenas_do_not_use_up_the_range, 180)
{
	static const size_t sizes[] = { 64 * KIB, 40 * KIB, 64 * KIB, 200 * KIB };
	const uint64_t budget = 128 * MIB;
	struct poolmem *pool = open_pool(.budget = budget, .arenas = 8);

	for (int i = 0; i < 8; i++)
		take_turn(pool, sizes[i % 4], budget * 3 / 4 / sizes[i % 4], 100);
	EXPECT_LE(extent_of(pool), budget + 2 * CHUNK);
	EXPECT_NE(NULL, poolmem_alloc(pool, FRAME));
	EXPECT_TRUE(books_are_right(pool));
}

TEST(many_arenas_share_one_chunk_but_no_slab)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .arenas = 128);
	uint64_t pages[64];

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		pages[i] = poolmem_offset(pool, take_turn(pool, KIB, 1, 1)) / POOLMEM_PAGE_SIZE;
		for (size_t j = 0; j < i; j++)
			ASSERT_NE(pages[j], pages[i]);
	}
	EXPECT_EQ(1, stats_of(pool).chunks);
	EXPECT_LT(stats_of(pool).resident_bytes + stats_of(pool).metadata_bytes, 8 * MIB);
	EXPECT_NE(NULL, poolmem_alloc(pool, FRAME));
	EXPECT_TRUE(books_are_right(pool));
}

TEST(a_thread_that_allocates_little_has_a_small_cache)
{
	struct poolmem *pool = open_pool(.arenas = 1);
	uint64_t before;

	take_turn(pool, 1000, 1, 1);
	before = stats_of(pool).metadata_bytes;
	for (int i = 0; i < 8; i++)
		take_turn(pool, 1000, 3, 1);
	EXPECT_LE(stats_of(pool).metadata_bytes - before, 8 * (12 * KIB + 2 * getpagesize()));
}

/* There is no idle timer, so only growth can take the first thread's cache back. */
TEST(what_an_idle_thread_caches_serves_another_size)
{
	struct poolmem *pool = open_pool(.budget = GIB, .flags = POOLMEM_NO_TRIM);

	take_turn(pool, 4 * MIB, 7, 0);
	ASSERT_GE(stats_of(pool).cached_bytes, 16 * MIB);
	take_turn(pool, MIB, 128, 1);
	EXPECT_LT(stats_of(pool).cached_bytes, 16 * MIB);
}

TEST(a_huge_buffer_takes_the_place_of_an_empty_chunk)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM | POOLMEM_NO_CACHE);

	run_burst(pool, 100, 1);
	EXPECT_EQ(0, poolmem_offset(pool, must_alloc(pool, FRAME)));
}

static uint64_t newest_chunk(int fd)
{
	struct poolmem_chunk_record chunk;

	require(bare(fd, REPORT, report, .types = 1U << POOLMEM_RECORD_CHUNK,
		     .records = (uintptr_t)&chunk, .capacity = sizeof(chunk)).length ==
		sizeof(chunk));
	return chunk.ordinal;
}

TEST(one_large_buffer_at_a_time_keeps_its_chunk)
{
	const int fd = bare_attach(.budget = GIB, .pool_flags = POOLMEM_POOL_NO_TRIM);

	for (uint64_t size = 4 * MIB; size <= CHUNK; size += MIB)
		bare(fd, FREE, free, .offset = bare_alloc(fd, size));
	EXPECT_EQ(0, newest_chunk(fd));
}

TEST_F_TIMEOUT(churn, a_thread_caches_no_more_than_it_has_used, 180)
{
	struct poolmem *pool = open_pool(.budget = 4 * GIB);
	uint64_t random = test_seed(), used = 0, peak = 32 * MIB;
	void *buffers[64] = {};

	for (int step = 0; step < 50000; step++) {
		void **slot = &buffers[next_random(&random) % ARRAY_SIZE(buffers)];

		used -= *slot ? poolmem_usable_size(pool, *slot) : 0;
		ASSERT_EQ(0, poolmem_free(pool, *slot));
		*slot = must_alloc(pool, 1 + next_random(&random) % (MIB << step % 4));
		used += poolmem_usable_size(pool, *slot);
		peak = MAX(peak, used);
		if (step % 1000 == 0)
			ASSERT_LE(stats_of(pool).cached_bytes, peak);
	}
}

/* Returns how many it got, and frees them in an order that leaves the cache's scattered. */
static uint64_t fill_and_free(struct poolmem *pool, size_t size, uint64_t most)
{
	void **buffers = calloc(most + 1, sizeof(*buffers));
	uint64_t count = 0, random = size;

	require(buffers);
	while (count <= most && (buffers[count] = poolmem_alloc(pool, size)))
		count++;
	require(books_are_right(pool));
	for (uint64_t left = count; left; left--) {
		void **chosen = &buffers[next_random(&random) % left];

		require(!poolmem_free(pool, *chosen));
		*chosen = buffers[left - 1];
	}
	free(buffers);
	return count;
}

static size_t rounded(struct poolmem *pool, size_t size)
{
	void *buffer = must_alloc(pool, size);

	size = poolmem_usable_size(pool, buffer);
	require(!poolmem_free(pool, buffer));
	return size;
}

FIXTURE(preallocated) {
};

FIXTURE_VARIANT(preallocated) {
	uint64_t budget;
	uint32_t flags;
	size_t sizes[10];
};

FIXTURE_VARIANT_ADD(preallocated, large) {
	96 * MIB, 0, { 3110400, 9 * MIB, CHUNK + 1, 70 * KIB, 96 * MIB / 5, 11 * MIB, 96 * MIB },
};

FIXTURE_VARIANT_ADD(preallocated, no_slack) {
	32 * MIB, 0, { 5 * MIB, 7000, 9 * KIB, 60 * KIB, 3 * MIB, 2800, 10 * MIB, 1100 },
};

FIXTURE_VARIANT_ADD(preallocated, tiny) {
	16 * MIB, 0, { 240 },
};

FIXTURE_VARIANT_ADD(preallocated, classic) {
	48 * MIB, POOLMEM_CLASSIC, { 4 * MIB, CHUNK + 1, CHUNK, 432 },
};

FIXTURE_SETUP(preallocated)
{
}

FIXTURE_TEARDOWN(preallocated)
{
}

TEST_F_TIMEOUT(preallocated, gives_its_whole_budget_in_any_one_size, 120)
{
	struct poolmem *pool = open_pool(.budget = variant->budget,
					 .flags = POOLMEM_PREALLOCATE | variant->flags);

	EXPECT_LE(poolmem_length(pool), variant->budget + CHUNK);
	for (const size_t *size = variant->sizes; *size; size++) {
		const uint64_t expected = variant->budget / rounded(pool, *size);

		EXPECT_EQ(expected, fill_and_free(pool, *size, expected))
			TH_LOG("buffers of %zu bytes", *size);
	}
}

static void limit_address_space(uint64_t more)
{
	struct rlimit limit;

	require(!getrlimit(RLIMIT_AS, &limit));
	limit.rlim_cur = number_after("VmSize:", read_text("/proc/self/status")) * KIB + more;
	require(!setrlimit(RLIMIT_AS, &limit));
}

TEST(a_default_pool_fits_the_address_space_limit)
{
	for (uint64_t room = 24 * MIB; room <= 2 * GIB; room *= 3) {
		struct poolmem *pool;

		limit_address_space(room);
		pool = poolmem_open(NULL, O_RDWR, NULL);
		ASSERT_NE(NULL, pool) TH_LOG("with %ju MiB", (uintmax_t)(room / MIB));
		EXPECT_NE(NULL, poolmem_alloc(pool, stats_of(pool).budget_bytes));
		poolmem_close(pool);
	}
	limit_address_space(256 * MIB);
	EXPECT_NE(NULL, poolmem_alloc(open_pool(.budget = 160 * MIB), 160 * MIB));
}

TEST(a_joiner_that_cannot_map_the_pool_is_told)
{
	struct poolmem *pool = open_pool(.budget = GIB);
	const int invitation = poolmem_invite(pool, O_RDWR, NULL);

	limit_address_space(256 * MIB);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_accept(invitation, NULL)));
}

static uint64_t ioctls_for_pairs(struct poolmem *pool)
{
	const uint64_t before = stats_of(pool).ioctls;

	for (int i = 0; i < 1000; i++)
		require(!poolmem_free(pool, must_alloc(pool, 256)));
	return stats_of(pool).ioctls - before;
}

TEST(a_watch_that_cannot_be_met_slows_nobody_until_it_can)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .flags = POOLMEM_NO_TRIM);
	struct poolmem *assured = guest_of(pool, .guarantee = 16 * MIB);
	struct poolmem *other = guest_of(pool);
	struct pollfd watch = { poolmem_fd(pool), POLLOUT, 0 };

	ASSERT_EQ(0, poolmem_watch(pool, 56 * MIB));
	EXPECT_LT(ioctls_for_pairs(assured), 10);
	EXPECT_LT(ioctls_for_pairs(other), 10);

	/* Only this cached buffer is in its way once the guarantee has gone. */
	ASSERT_EQ(0, poolmem_free(other, must_alloc(other, 12 * MIB)));
	EXPECT_EQ(0, poll(&watch, 1, 0));
	poolmem_close(assured);
	EXPECT_EQ(1, poll(&watch, 1, HANG_MS));
}

TEST(a_shortage_spares_caches_within_a_guarantee)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .flags = POOLMEM_NO_TRIM);
	struct poolmem *assured = guest_of(pool, .guarantee = 16 * MIB);

	must_alloc(pool, 40 * MIB);
	ASSERT_EQ(0, poolmem_watch(pool, 20 * MIB));
	EXPECT_LT(ioctls_for_pairs(assured), 10);
}

TEST_HARNESS_MAIN
