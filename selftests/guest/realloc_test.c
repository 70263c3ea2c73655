// SPDX-License-Identifier: GPL-2.0-only
/* Growing and shrinking buffers. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/budgets.h"

FIXTURE(resize) {
	struct poolmem *pool;
};

FIXTURE_VARIANT(resize) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(resize, fine) { 0 };
FIXTURE_VARIANT_ADD(resize, classic) { POOLMEM_CLASSIC };
FIXTURE_VARIANT_ADD(resize, preallocated) { POOLMEM_PREALLOCATE };

FIXTURE_SETUP(resize)
{
	self->pool = open_pool(.budget = 64 * MIB, .flags = variant->flags | POOLMEM_NO_TRIM);
}

FIXTURE_TEARDOWN(resize)
{
	EXPECT_TRUE(books_are_right(self->pool));
	poolmem_close(self->pool);
}

/* The budget has no room for a copy. */
TEST_F(resize, a_huge_buffer_grows_in_place_to_the_whole_budget)
{
	char *buffer = must_alloc(self->pool, CHUNK + 1);

	for (size_t size = CHUNK + MIB; size <= 64 * MIB; size += MIB)
		ASSERT_EQ(buffer, poolmem_realloc(self->pool, buffer, size));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_realloc(self->pool, buffer, 64 * MIB + 1)));
	EXPECT_EQ(64 * MIB, stats_of(self->pool).used_bytes);
}

TEST_F(resize, a_run_grows_in_place_and_is_cached_at_its_new_size)
{
	char *buffer = must_alloc(self->pool, 8 * KIB);

	for (size_t size = 8 * KIB; size <= 8 * MIB; size += size / 3)
		ASSERT_EQ(buffer, poolmem_realloc(self->pool, buffer, size));
	ASSERT_EQ(buffer, poolmem_realloc(self->pool, buffer, 8 * MIB));
	EXPECT_EQ(8 * MIB, poolmem_usable_size(self->pool, buffer));
	EXPECT_EQ(0, poolmem_free(self->pool, buffer));
	EXPECT_EQ(buffer, poolmem_alloc(self->pool, 8 * MIB));
}

TEST_F(resize, a_run_grows_past_its_chunk)
{
	char *buffer;

	must_alloc(self->pool, MIB);
	buffer = must_alloc(self->pool, MIB);
	ASSERT_EQ(buffer, poolmem_realloc(self->pool, buffer, 40 * MIB));
	EXPECT_TRUE(books_are_right(self->pool));
	EXPECT_EQ(0, poolmem_free(self->pool, buffer));
	EXPECT_EQ(MIB, stats_of(self->pool).used_bytes);
}

TEST_F(resize, shrinking_stays_in_place_and_gives_the_rest_back)
{
	char *buffer = must_alloc(self->pool, 64 * MIB);

	fill_pattern(buffer, 8 * KIB, 1);
	for (size_t size = 32 * MIB; size >= 8 * KIB; size /= 2) {
		ASSERT_EQ(buffer, poolmem_realloc(self->pool, buffer, size));
		ASSERT_EQ(size, stats_of(self->pool).used_bytes);
		ASSERT_TRUE(books_are_right(self->pool));
	}
	EXPECT_TRUE(has_pattern(buffer, 8 * KIB, 1));
	EXPECT_EQ(buffer + 8 * KIB, poolmem_alloc(self->pool, 8 * KIB));
}

TEST_F(resize, the_ioctl_says_why_it_refuses)
{
	const int fd = poolmem_fd(self->pool);
	const uint64_t first = bare_alloc(fd, MIB), second = bare_alloc(fd, MIB);
	const uint64_t slot = bare_alloc(fd, 64);

	EXPECT_EQ(EINVAL, error_of(raw(fd, RESIZE, resize, .offset = first)));
	EXPECT_EQ(ERANGE, error_of(raw(fd, RESIZE, resize, .offset = first, .bytes = 2 * MIB)));
	EXPECT_EQ(ERANGE, error_of(raw(fd, RESIZE, resize, .offset = slot, .bytes = 1)));
	EXPECT_EQ(ENOMEM, error_of(raw(fd, RESIZE, resize, .offset = first, .bytes = -1)));
	bare(fd, RETAIN, buffer, .offset = second);
	EXPECT_EQ(EBUSY, error_of(raw(fd, RESIZE, resize, .offset = second, .bytes = 1)));
	EXPECT_TRUE(has_room_for_exactly(self->pool, 62 * MIB - 64));
}

TEST(buffers_that_block_each_other_grow_in_linear_time)
{
	struct poolmem *pool = open_pool(.budget = GIB);
	char *buffers[2] = {};
	uint64_t copied = 0;
	size_t size;

	for (size = 64 * KIB; size <= 36 * MIB; size += 64 * KIB) {
		for (int i = 0; i < 2; i++) {
			char *grown = poolmem_realloc(pool, buffers[i], size);

			ASSERT_NE(NULL, grown);
			copied += grown == buffers[i] ? 0 : size;
			buffers[i] = grown;
		}
	}
	EXPECT_LT(copied, 2 * 10 * size);
}

TEST(a_huge_buffer_that_moves_gets_room_to_grow)
{
	struct poolmem *pool = open_pool(.budget = GIB);
	char *buffer = poolmem_realloc(pool, must_alloc(pool, 100), 64 * MIB);

	EXPECT_EQ(72 * MIB, poolmem_usable_size(pool, buffer));
	EXPECT_EQ(buffer, poolmem_realloc(pool, buffer, 64 * MIB + 1));
	EXPECT_EQ(72 * MIB, poolmem_usable_size(pool, buffer));
}

TEST_HARNESS_MAIN
