// SPDX-License-Identifier: GPL-2.0-only
/* The library, in a process that has run out of descriptors, address space or memory. */

#include <kselftest_harness.h>

#include "lib/budgets.h"

#define BUFFERS	50

FIXTURE(degraded) {
	struct poolmem *pool;
	int ends[2], resource;
	struct rlimit plenty;
};

FIXTURE_SETUP(degraded)
{
	self->pool = open_pool(.budget = 512 * MIB);
	ASSERT_EQ(0, poolmem_channel_pair(self->pool, self->ends, 0, NULL));
}

static void run_out_of(FIXTURE_DATA(degraded) * self, int resource)
{
	self->resource = resource;
	require(!getrlimit(resource, &self->plenty));
	require(!setrlimit(resource, &(struct rlimit){ 1, self->plenty.rlim_max }));
}

static void recover(const FIXTURE_DATA(degraded) * self)
{
	require(!setrlimit(self->resource, &self->plenty));
}

FIXTURE_TEARDOWN(degraded)
{
	recover(self);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	EXPECT_TRUE(books_are_right(self->pool));
}

/* Buffers must be distinct and survive a trip through a channel, and a double free be caught. */
static bool works(struct poolmem *pool, const int ends[2])
{
	void *buffers[BUFFERS];
	bool is_right = true;

	for (int i = 0; i < BUFFERS; i++) {
		buffers[i] = must_alloc(pool, 200);
		fill_pattern(buffers[i], 200, i);
	}
	send_buffer(pool, ends[1], buffers[0]);
	is_right &= receive_buffer(pool, ends[0]) == buffers[0];
	is_right &= !poolmem_retain(pool, buffers[1]) && !poolmem_free(pool, buffers[1]);
	for (int i = 0; i < BUFFERS; i++)
		is_right &= has_pattern(buffers[i], 200, i) && !poolmem_free(pool, buffers[i]);
	return is_right && error_of(poolmem_free(pool, buffers[2])) == EINVAL;
}

static bool comes_to_use_a_cache(struct poolmem *pool)
{
	for (int i = 0; i < 5000; i++)
		require(!poolmem_free(pool, must_alloc(pool, 200)));
	return stats_of(pool).caches == 1;
}

TEST_F(degraded, no_descriptor_for_a_cache)
{
	run_out_of(self, RLIMIT_NOFILE);
	EXPECT_TRUE(works(self->pool, self->ends));
	EXPECT_EQ(0, stats_of(self->pool).caches);
	recover(self);
	EXPECT_TRUE(comes_to_use_a_cache(self->pool));
}

TEST_F(degraded, no_address_space_for_a_cache)
{
	run_out_of(self, RLIMIT_AS);
	EXPECT_TRUE(works(self->pool, self->ends));
	EXPECT_EQ(0, stats_of(self->pool).caches);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_open(NULL, O_RDWR, NULL)));
}

TEST_F(degraded, no_memory_for_any_state)
{
	run_out_of(self, RLIMIT_DATA);
	EXPECT_TRUE(works(self->pool, self->ends));
	EXPECT_EQ(0, stats_of(self->pool).caches);
	recover(self);
	EXPECT_TRUE(works(self->pool, self->ends));
}

TEST_F(degraded, state_table_cannot_grow)
{
	void *early = must_alloc(self->pool, 200), *wall, *late;

	run_out_of(self, RLIMIT_DATA);
	wall = must_alloc(self->pool, 256 * MIB);
	late = must_alloc(self->pool, 32 * MIB);
	EXPECT_EQ(0, stats_of(self->pool).caches);
	EXPECT_TRUE(works(self->pool, self->ends));

	EXPECT_EQ(0, poolmem_retain(self->pool, late));
	EXPECT_EQ(4, poolmem_free_batch(self->pool, (void *[]){ late, early, wall, late }, 4));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, late)));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, early)));
}

TEST_F(degraded, no_descriptor_for_the_child_of_a_fork)
{
	void *buffer = must_alloc(self->pool, 200);
	pid_t child;

	run_out_of(self, RLIMIT_NOFILE);
	child = fork_tied();
	if (!child)
		_exit(null_error_of(poolmem_alloc(self->pool, 200)));
	EXPECT_EQ(EBADF, wait_for(child));
	EXPECT_EQ(0, poolmem_free(self->pool, buffer));
	EXPECT_TRUE(works(self->pool, self->ends));
}

TEST_HARNESS_MAIN
