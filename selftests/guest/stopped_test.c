// SPDX-License-Identifier: GPL-2.0-only
/* A thread that stops inside the library holds up neither memory nor a fork. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/budgets.h"

#define BUDGET		(64 * MIB)
#define SIZE		MIB
#define CACHED		6
#define PARKINGS	20

/* A cache that the test drives by hand, with CACHED buffers on one stack and one on another. */
FIXTURE(busy) {
	struct poolmem *pool;
	struct poolmem_cache_area *area;
	struct poolmem_stack *stack;
	int client;
};

static uint64_t refill(int client, uint64_t size)
{
	return bare(client, ALLOC, alloc, .flags = POOLMEM_ALLOC_REFILL, .bytes = size,
		    .cache = 1).offset;
}

FIXTURE_SETUP(busy)
{
	uint64_t offsets[CACHED];
	struct frozen frozen;

	self->pool = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_TRIM);
	frozen = freeze_in_cache(self->pool, 4 * MIB);
	self->client = frozen.client;
	self->area = frozen.area;
	for (int i = 0; i < CACHED; i++)
		offsets[i] = refill(self->client, SIZE);
	for (int i = 0; i < CACHED; i++)
		bare(self->client, FREE, free, .flags = POOLMEM_FREE_TO_CACHE, .cache = 1,
		     .offset = offsets[i]);
	for (self->stack = self->area->stacks; self->stack->top < self->stack->bottom + CACHED;)
		self->stack++;
}

FIXTURE_TEARDOWN(busy)
{
	EXPECT_TRUE(books_are_right(self->pool));
}

enum action { POP, PUSH };

/* Returns the top as the thread has read it. */
static uint32_t stop_in(FIXTURE_DATA(busy) * self, enum action action)
{
	const uint32_t class = self->stack - self->area->stacks;

	self->area->busy = action == POP ? POOLMEM_BUSY_POP(class) : POOLMEM_BUSY_PUSH(class);
	return self->stack->top;
}

static uint64_t finish_pop(FIXTURE_DATA(busy) * self, uint32_t top)
{
	const uint64_t offset = self->area->entries[top - 1];

	self->stack->top = top - 1;
	self->area->busy = 0;
	return offset;
}

static void finish_push(FIXTURE_DATA(busy) * self, uint32_t top, uint64_t offset)
{
	self->area->entries[top] = offset;
	self->stack->top = top + 1;
	self->area->busy = 0;
}

static void call_in(FIXTURE_DATA(busy) * self)
{
	require(self->area->stop);
	bare(self->client, CACHE_SYNC, cache, .cache = 1);
	require(!self->area->stop);
}

static bool holds(int client, uint64_t offset)
{
	return !raw(client, QUERY, buffer, .offset = offset);
}

TEST_F(busy, a_pop_withholds_only_its_buffer)
{
	const uint32_t top = stop_in(self, POP);
	uint64_t offset;

	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - SIZE));
	EXPECT_EQ(SIZE, stats_of(self->pool).cached_bytes);
	offset = finish_pop(self, top);

	/* Another recall finds the thread idle, and must leave it a reason to call in. */
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - SIZE));
	call_in(self);
	EXPECT_TRUE(holds(self->client, offset));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
}

TEST_F(busy, a_push_withholds_only_its_buffer)
{
	const uint64_t offset = bare_alloc(self->client, SIZE);
	const uint32_t top = stop_in(self, PUSH);
	uint64_t reused;

	ASSERT_LT(top, self->stack->limit);
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - SIZE));
	reused = bare_alloc(self->client, SIZE);
	finish_push(self, top, offset);
	call_in(self);
	EXPECT_FALSE(holds(self->client, offset));
	EXPECT_TRUE(holds(self->client, reused));
}

TEST_F(busy, a_child_does_not_get_the_buffer_being_popped)
{
	const uint32_t top = stop_in(self, POP);
	const int child = raw(self->client, FORK, plain);

	ASSERT_LE(0, child);
	EXPECT_EQ(0, bare(child, HELD, held).count);
	EXPECT_TRUE(holds(self->client, finish_pop(self, top)));
}

TEST_F(busy, the_buffer_being_pushed_is_not_cached_while_a_child_holds_it)
{
	const uint64_t offset = bare_alloc(self->client, SIZE);
	const uint32_t top = stop_in(self, PUSH);
	const int child = raw(self->client, FORK, plain);

	ASSERT_TRUE(holds(child, offset));
	finish_push(self, top, offset);
	call_in(self);
	EXPECT_FALSE(holds(self->client, offset));
	EXPECT_NE(offset, refill(self->client, SIZE));
}

TEST_F(busy, free_all_spares_the_buffer_being_popped)
{
	const uint32_t top = stop_in(self, POP);

	ASSERT_EQ(0, raw(self->client, FREE_ALL, plain));
	EXPECT_EQ(1, bare(self->client, HELD, held).count);
	EXPECT_TRUE(holds(self->client, finish_pop(self, top)));
}

TEST_F(busy, a_push_after_free_all_frees_nothing)
{
	const uint64_t offset = bare_alloc(self->client, SIZE);
	const uint32_t top = stop_in(self, PUSH);

	ASSERT_EQ(0, raw(self->client, FREE_ALL, plain));
	while (!holds(self->client, offset))
		bare_alloc(self->client, SIZE);
	finish_push(self, top, offset);
	call_in(self);
	EXPECT_TRUE(holds(self->client, offset));
	EXPECT_NE(offset, refill(self->client, SIZE));
}

TEST_F(busy, a_thread_that_names_no_stack_is_waited_for)
{
	EXPECT_EQ(EAGAIN, error_of(raw(self->client, FORK, plain)));
	EXPECT_EQ(EAGAIN, error_of(raw(self->client, FREE_ALL, plain)));
}

/* The real library, parked by a signal handler wherever it happens to be. */
static struct poolmem *parked_pool;
static int parked[2], released[2];
static unsigned long rounds;

static void park(int number __attribute__((unused)))
{
	const int saved_errno = errno;
	char byte = 0;

	require(write(parked[1], &byte, 1) == 1 && read(released[0], &byte, 1) == 1);
	errno = saved_errno;
}

static void *churn(void *unused)
{
	for (;; __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED)) {
		void *large = must_alloc(parked_pool, 8 * MIB);

		require(!poolmem_free(parked_pool, large));
		for (int i = 0; i < 1000; i++)
			require(!poolmem_free(parked_pool, must_alloc(parked_pool, 256)));
	}
	return unused;
}

/* Making a pool's first cache, and closing the pool, take the library's lock. */
static void *open_and_close(void *unused)
{
	for (;; __atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED)) {
		struct poolmem *pool = open_pool(.budget = MIB);

		must_alloc(pool, 256);
		poolmem_close(pool);
	}
	return unused;
}

static void while_parked(void *(*work)(void *), void (*check)(void))
{
	pthread_t thread;
	char byte;

	parked_pool = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_TRIM);
	require(!pipe(parked) && !pipe(released) && signal(SIGUSR1, park) != SIG_ERR);
	require(!pthread_create(&thread, NULL, work, NULL));
	for (int i = 0; i < PARKINGS; i++) {
		const unsigned long before = __atomic_load_n(&rounds, __ATOMIC_RELAXED);

		require(eventually(__atomic_load_n(&rounds, __ATOMIC_RELAXED) > before + 1));
		require(!pthread_kill(thread, SIGUSR1) && read(parked[0], &byte, 1) == 1);
		check();
		require(write(released[1], &byte, 1) == 1);
	}
}

static void fork_a_child(void)
{
	const pid_t child = fork_tied();

	if (!child)
		_exit(!poolmem_alloc(parked_pool, 256));
	require(!wait_for(child));
}

/* The thread has the large buffer only in the two calls of a round that are about it. */
static void take_all_but_one_buffer(void)
{
	static int misses;

	if (poolmem_reserve(parked_pool, BUDGET - 64 * KIB, 0))
		require(++misses < PARKINGS / 4);
	else
		require(!poolmem_unreserve(parked_pool, BUDGET - 64 * KIB));
}

TEST(a_parked_thread_gives_up_its_cache)
{
	while_parked(churn, take_all_but_one_buffer);
}

TEST(fork_does_not_wait_for_a_thread_in_its_cache)
{
	while_parked(churn, fork_a_child);
}

TEST(fork_does_not_wait_for_a_thread_that_takes_the_lock)
{
	while_parked(open_and_close, fork_a_child);
}

TEST_HARNESS_MAIN
