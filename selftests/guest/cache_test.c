// SPDX-License-Identifier: GPL-2.0-only
/* The library's thread caches. Where a test looks at cached bytes, the idle timer is off. */

#include <pthread.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"

#define MILLION	1000000
#define THREADS	4

FIXTURE(warm) {
	struct poolmem *pool;
};

FIXTURE_VARIANT(warm) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(warm, fine) {
	.flags = 0,
};

FIXTURE_VARIANT_ADD(warm, classic) {
	.flags = POOLMEM_CLASSIC,
};

FIXTURE_SETUP(warm)
{
	self->pool = open_pool(.flags = variant->flags);
}

FIXTURE_TEARDOWN(warm)
{
	poolmem_close(self->pool);
}

/* The kernel counts, so the library cannot flatter itself. */
static uint64_t ioctls_for_pairs(struct poolmem *pool, size_t size, int pairs)
{
	const uint64_t before = stats_of(pool).ioctls;

	while (pairs--) {
		void *buffer = poolmem_alloc(pool, size);

		require(buffer && !poolmem_free(pool, buffer));
	}
	return stats_of(pool).ioctls - before - 1;
}

TEST_F_TIMEOUT(warm, a_million_pairs_make_fewer_than_100_ioctls, 120)
{
	static const size_t sizes[] = { 64, 4 * KIB, 64 * KIB + 1, 3110400, CHUNK };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const uint64_t ioctls = ioctls_for_pairs(self->pool, sizes[i], MILLION);

		TH_LOG("%zu bytes: %ju ioctls", sizes[i], (uintmax_t)ioctls);
		EXPECT_LT(ioctls, 100);
	}
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

/* One thread goes through them all, so each has to take the cache's room from those before. */
TEST_F_TIMEOUT(warm, every_class_gets_warm, 120)
{
	uint32_t sizes[POOLMEM_MAX_CLASS + 2] = {};

	bare(poolmem_fd(self->pool), INFO, info, .class_sizes = (uintptr_t)sizes);
	for (const uint32_t *size = sizes + 1; *size; size++) {
		ioctls_for_pairs(self->pool, *size, 200);
		EXPECT_LT(ioctls_for_pairs(self->pool, *size, 1000), 100)
			TH_LOG("for %u bytes", *size);
	}
}

TEST(without_caches_each_call_is_an_ioctl)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_CACHE);

	EXPECT_EQ(200, ioctls_for_pairs(pool, 64, 100));
	EXPECT_EQ(0, stats_of(pool).caches);
	EXPECT_EQ(0, stats_of(pool).cached_bytes);
}

TEST(huge_buffers_are_not_cached)
{
	struct poolmem *pool = open_pool(.budget = GIB, .flags = POOLMEM_NO_TRIM);

	ioctls_for_pairs(pool, CHUNK + 1, 10);
	EXPECT_EQ(0, stats_of(pool).cached_bytes);
	EXPECT_EQ(0, stats_of(pool).used_bytes);
}

TEST(cached_bytes_are_not_used_bytes)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM);
	void *buffer = poolmem_alloc(pool, MIB);
	const uint64_t cached = stats_of(pool).cached_bytes;

	EXPECT_EQ(MIB, stats_of(pool).used_bytes);
	EXPECT_EQ(0, poolmem_free(pool, buffer));
	EXPECT_EQ(0, stats_of(pool).used_bytes);
	EXPECT_EQ(cached + MIB, stats_of(pool).cached_bytes);
	EXPECT_EQ(buffer, poolmem_alloc(pool, MIB));
}

TEST(bursts_move_in_batches)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM);
	static void *buffers[20000];

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		ASSERT_NE(NULL, (buffers[i] = poolmem_alloc(pool, 64)));
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		ASSERT_EQ(0, poolmem_free(pool, buffers[i]));
	EXPECT_LT(stats_of(pool).ioctls, ARRAY_SIZE(buffers) / 50);
	EXPECT_EQ(0, stats_of(pool).used_bytes);
	EXPECT_TRUE(books_are_right(pool));
}

TEST(several_pools_stay_warm_and_apart)
{
	struct poolmem *pools[] = {
		open_pool(.budget = MIB), open_pool(.budget = GIB),
		open_pool(.flags = POOLMEM_CLASSIC),
	};

	for (int i = 0; i < 30000; i++) {
		struct poolmem *pool = pools[i % 3], *other = pools[(i + 1) % 3];
		void *buffer = poolmem_alloc(pool, 600);

		ASSERT_TRUE(poolmem_contains(pool, buffer));
		if (i < 3)
			ASSERT_EQ(EINVAL, error_of(poolmem_free(other, buffer)));
		ASSERT_EQ(0, poolmem_free(pool, buffer));
	}
	for (int i = 0; i < 3; i++) {
		EXPECT_LT(stats_of(pools[i]).ioctls, 100);
		EXPECT_EQ(0, stats_of(pools[i]).used_bytes);
	}
}

/* malloc() tends to give the new handle the old one's address. */
TEST(a_new_pool_does_not_inherit_an_old_cache)
{
	for (int i = 0; i < 4; i++) {
		struct poolmem *pool = open_pool(.budget = MIB);

		ASSERT_NE(NULL, poolmem_alloc(pool, 64));
		EXPECT_EQ(64, stats_of(pool).used_bytes);
		ioctls_for_pairs(pool, 64, 10);
		poolmem_close(pool);
	}
}

struct crew {
	struct poolmem *pools[2];
	pthread_t threads[THREADS];
	pthread_barrier_t barrier;
	pthread_key_t key;
	uint64_t ticket;
	uint64_t *shelf[64];
};

static void start_crew(struct crew *crew, void *(*work)(void *))
{
	require(!pthread_barrier_init(&crew->barrier, NULL, THREADS + 1));
	for (int i = 0; i < THREADS; i++)
		require(!pthread_create(&crew->threads[i], NULL, work, crew));
}

static void join_crew(struct crew *crew)
{
	for (int i = 0; i < THREADS; i++)
		require(!pthread_join(crew->threads[i], NULL));
}

/* Warms a cache in each pool, keeps one buffer of the first, and waits twice. */
static void *warm_up_and_wait(void *argument)
{
	struct crew *crew = argument;

	ioctls_for_pairs(crew->pools[0], 64 * KIB, 10);
	ioctls_for_pairs(crew->pools[1], 64 * KIB, 10);
	crew->shelf[__atomic_fetch_add(&crew->ticket, 1, __ATOMIC_RELAXED)] =
		poolmem_alloc(crew->pools[0], 64);
	pthread_barrier_wait(&crew->barrier);
	pthread_barrier_wait(&crew->barrier);
	return NULL;
}

static void start_waiting_crew(struct crew *crew)
{
	for (int i = 0; i < 2; i++)
		crew->pools[i] = open_pool(.flags = POOLMEM_NO_TRIM, .arenas = 2);
	start_crew(crew, warm_up_and_wait);
	pthread_barrier_wait(&crew->barrier);
}

static void dismiss_crew(struct crew *crew)
{
	pthread_barrier_wait(&crew->barrier);
	join_crew(crew);
}

TEST(an_exiting_thread_returns_its_caches_but_not_its_buffers)
{
	struct crew crew = {};

	start_waiting_crew(&crew);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(THREADS, stats_of(crew.pools[i]).caches);
		EXPECT_GE(stats_of(crew.pools[i]).cached_bytes, THREADS * 64 * KIB);
	}
	dismiss_crew(&crew);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, stats_of(crew.pools[i]).caches);
		EXPECT_EQ(0, stats_of(crew.pools[i]).cached_bytes);
	}

	EXPECT_EQ(THREADS * 64, stats_of(crew.pools[0]).used_bytes);
	for (int i = 0; i < THREADS; i++)
		EXPECT_EQ(0, poolmem_free(crew.pools[0], crew.shelf[i]));
	EXPECT_EQ(0, stats_of(crew.pools[0]).used_bytes);
}

TEST(threads_may_outlive_a_pool)
{
	struct crew crew = {};

	start_waiting_crew(&crew);
	poolmem_close(crew.pools[0]);
	dismiss_crew(&crew);
	EXPECT_EQ(0, stats_of(crew.pools[1]).caches);
	EXPECT_TRUE(books_are_right(crew.pools[1]));
}

static bool each_arena_has(struct poolmem *pool, uint32_t threads)
{
	size_t length, matches = 0;
	struct poolmem_arena_record *arenas = poolmem_report(pool, 1U << POOLMEM_RECORD_ARENA,
							     &length);

	require(arenas);
	for (size_t i = 0; i < length / sizeof(*arenas); i++)
		matches += arenas[i].index != POOLMEM_ARENA_HUGE && arenas[i].threads == threads;
	free(arenas);
	return matches == 2;
}

TEST(threads_spread_over_the_arenas_and_leave_them)
{
	struct crew crew = {};

	start_waiting_crew(&crew);
	EXPECT_TRUE(each_arena_has(crew.pools[0], THREADS / 2));
	dismiss_crew(&crew);
	EXPECT_TRUE(each_arena_has(crew.pools[0], 0));
}

static void use_pool_while_exiting(void *pool)
{
	ioctls_for_pairs(pool, 64, 10);
}

static void *exit_with_a_destructor(void *argument)
{
	struct crew *crew = argument;

	ioctls_for_pairs(crew->pools[0], 64, 10);
	require(!pthread_setspecific(crew->key, crew->pools[0]));
	return NULL;
}

TEST(destructors_may_allocate_after_the_cache_is_gone)
{
	struct crew crew = { .pools = { open_pool(.flags = POOLMEM_NO_TRIM) } };

	ASSERT_EQ(0, pthread_key_create(&crew.key, use_pool_while_exiting));
	start_crew(&crew, exit_with_a_destructor);
	join_crew(&crew);
	EXPECT_EQ(0, stats_of(crew.pools[0]).caches);
	EXPECT_EQ(0, stats_of(crew.pools[0]).cached_bytes);
	EXPECT_EQ(0, stats_of(crew.pools[0]).used_bytes);
}

/* A buffer starts with its size and a tag; a pattern made from the tag fills the rest. */
static void check_and_free(struct poolmem *pool, uint64_t *buffer)
{
	require(!buffer || has_pattern(buffer + 2, buffer[0] - 16, buffer[1]));
	require(!poolmem_free(pool, buffer));
}

static void *swap_buffers(void *argument)
{
	struct crew *crew = argument;
	uint64_t state = __atomic_fetch_add(&crew->ticket, 1, __ATOMIC_RELAXED);

	pthread_barrier_wait(&crew->barrier);
	for (int i = 0; i < 20000; i++) {
		const uint64_t tag = next_random(&state), size = 16 + tag % (16 << i % 7);
		uint64_t **place = &crew->shelf[(tag >> 32) % ARRAY_SIZE(crew->shelf)];
		uint64_t *buffer = poolmem_alloc(crew->pools[0], size);

		require(buffer);
		buffer[0] = size;
		buffer[1] = tag;
		fill_pattern(buffer + 2, size - 16, tag);
		buffer = __atomic_exchange_n(place, buffer, __ATOMIC_ACQ_REL);
		check_and_free(crew->pools[0], buffer);
	}
	return NULL;
}

TEST_F_TIMEOUT(warm, any_thread_may_free_any_buffer, 120)
{
	struct crew crew = { .pools = { self->pool }, .ticket = test_seed() };

	start_crew(&crew, swap_buffers);
	pthread_barrier_wait(&crew.barrier);
	join_crew(&crew);
	for (size_t i = 0; i < ARRAY_SIZE(crew.shelf); i++)
		check_and_free(self->pool, crew.shelf[i]);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	EXPECT_TRUE(books_are_right(self->pool));
}

static void *free_the_shelf_again(void *argument)
{
	struct crew *crew = argument;

	ioctls_for_pairs(crew->pools[0], KIB, 10);
	require(error_of(poolmem_free(crew->pools[0], crew->shelf[0])) == EINVAL);
	return NULL;
}

TEST_F(warm, a_double_free_from_another_thread_is_caught)
{
	struct crew crew = { .pools = { self->pool }, .shelf = { poolmem_alloc(self->pool, 64) } };

	ASSERT_EQ(0, poolmem_free(self->pool, crew.shelf[0]));
	start_crew(&crew, free_the_shelf_again);
	join_crew(&crew);
	EXPECT_TRUE(books_are_right(self->pool));
}

TEST_HARNESS_MAIN
