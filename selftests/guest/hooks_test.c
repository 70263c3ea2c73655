// SPDX-License-Identifier: GPL-2.0-only
/* The library's malloc family and address helpers, with thread caches and without. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"

#define BUDGET (64 * MIB)

static const size_t sizes[] = { 1, 100, 5000, 100000, MIB + 1, CHUNK + 1 };

FIXTURE(hooks) {
	struct poolmem *pool;
};

FIXTURE_VARIANT(hooks) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(hooks, cached) {
	.flags = 0,
};

FIXTURE_VARIANT_ADD(hooks, plain) {
	.flags = POOLMEM_NO_CACHE,
};

FIXTURE_SETUP(hooks)
{
	self->pool = open_pool(.budget = BUDGET, .flags = variant->flags | POOLMEM_NO_TRIM);
}

FIXTURE_TEARDOWN(hooks)
{
	poolmem_close(self->pool);
}

TEST_F(hooks, bad_sizes)
{
	struct poolmem *pool = self->pool;

	EXPECT_EQ(EINVAL, null_error_of(poolmem_alloc(pool, 0)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_calloc(pool, 0, 8)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_aligned_alloc(pool, 64, 0)));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(pool, BUDGET + 1)));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_calloc(pool, SIZE_MAX / 2 + 2, 2)));
	for (size_t below = 0; below <= 4 * MIB; below = 2 * below + 1) {
		EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(pool, SIZE_MAX - below)));
		EXPECT_EQ(ENOMEM,
			  null_error_of(poolmem_aligned_alloc(pool, 4096, SIZE_MAX - below)));
	}
	EXPECT_EQ(0, stats_of(pool).allocations);
}

TEST_F(hooks, bad_options)
{
	const struct poolmem_alloc_options options[] = {
		{ .flags = 1U << 31 }, { .alignment = 24 },
		{ .alignment = 2 * POOLMEM_MAX_ALIGNMENT }, { .spare[4] = 1 },
	};
	struct poolmem *pool = self->pool;
	void *one;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		EXPECT_EQ(EINVAL, null_error_of(poolmem_alloc_with(pool, 64, &options[i])));
		EXPECT_EQ(EINVAL, error_of(poolmem_alloc_batch(pool, 64, &one, 1, &options[i])));
	}
	EXPECT_EQ(EINVAL,
		  error_of(poolmem_alloc_batch(pool, 64, &one, POOLMEM_MAX_BATCH + 1, NULL)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_aligned_alloc(pool, 0, 64)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_aligned_alloc(pool, 24, 64)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_aligned_alloc(pool, SIZE_MAX / 2 + 1, 64)));
	EXPECT_EQ(0, stats_of(pool).allocations);
}

static bool is_refused(struct poolmem *pool, void *pointer)
{
	return error_of(poolmem_free(pool, pointer)) == EINVAL &&
	       error_of(poolmem_free_batch(pool, &pointer, 1)) == EINVAL &&
	       error_of(poolmem_retain(pool, pointer)) == EINVAL &&
	       null_error_of(poolmem_realloc(pool, pointer, 64)) == EINVAL &&
	       null_error_of(poolmem_usable_size(pool, pointer)) == EINVAL;
}

TEST_F(hooks, interior_and_freed_pointers)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *buffer = poolmem_alloc(self->pool, sizes[i]);
		const size_t usable = poolmem_usable_size(self->pool, buffer);

		for (size_t inside = 1; inside < usable; inside *= 2) {
			EXPECT_TRUE(is_refused(self->pool, buffer + inside))
				TH_LOG("%zu bytes into %zu", inside, usable);
		}
		EXPECT_EQ(usable, stats_of(self->pool).used_bytes);

		EXPECT_EQ(0, poolmem_free(self->pool, buffer));
		EXPECT_TRUE(is_refused(self->pool, buffer))
			TH_LOG("after a free of %zu bytes", usable);
		EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	}
	EXPECT_TRUE(books_are_right(self->pool));
}

TEST_F(hooks, foreign_pointers)
{
	struct poolmem *pool = self->pool;
	char *own = poolmem_alloc(pool, 64), *base = poolmem_base(pool);
	void *pointers[] = {
		&pool, pool, poolmem_alloc(open_pool(.budget = MIB), 64), (void *)16, (void *)-16,
		base - 16, base + CHUNK - 16, base + poolmem_length(pool) - 16,
		base + poolmem_length(pool),
		base + bare_alloc(poolmem_invite(pool, O_RDWR, NULL), 64),
	};

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		EXPECT_TRUE(is_refused(pool, pointers[i]))
			TH_LOG("pointer %zu", i);
	}
	EXPECT_EQ(0, poolmem_free(pool, NULL));
	EXPECT_EQ(2, stats_of(pool).buffers);
	EXPECT_EQ(0, poolmem_free(pool, own));
}

TEST_F(hooks, batches)
{
	void *buffers[1000], *spared;

	ASSERT_EQ(0, poolmem_alloc_batch(self->pool, 64, buffers, 1000, NULL));
	EXPECT_EQ(1000, stats_of(self->pool).buffers);

	EXPECT_EQ(0, poolmem_free(self->pool, buffers[10]));
	buffers[10] = NULL;
	spared = buffers[700];
	buffers[700] = buffers[699];
	EXPECT_EQ(700, poolmem_free_batch(self->pool, buffers, 1000));
	EXPECT_EQ(300, stats_of(self->pool).buffers);

	buffers[700] = spared;
	EXPECT_EQ(300, poolmem_free_batch(self->pool, buffers + 700, 300));
	EXPECT_EQ(0, stats_of(self->pool).buffers);
}

TEST_F(hooks, free_all_leaves_a_usable_handle)
{
	void *buffers[ARRAY_SIZE(sizes)];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		buffers[i] = poolmem_alloc(self->pool, sizes[i]);
	EXPECT_EQ(0, poolmem_free_all(self->pool));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		EXPECT_TRUE(is_refused(self->pool, buffers[i]));
	EXPECT_NE(NULL, poolmem_alloc(self->pool, BUDGET));
}

TEST_F(hooks, calloc_clears_what_alloc_does_not)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes) - 1; i++) {
		const size_t size = 3 * sizes[i];
		char *buffer = poolmem_alloc(self->pool, size);

		fill_pattern(buffer, size, i);
		poolmem_free(self->pool, buffer);
		ASSERT_EQ(buffer, poolmem_alloc(self->pool, size));
		EXPECT_TRUE(has_pattern(buffer, size, i));

		/* A large one is cleared by the kernel, so it must not stay in the cache. */
		if (size < 128 * KIB)
			poolmem_free(self->pool, buffer);
		else
			poolmem_free_batch(self->pool, (void **)&buffer, 1);
		ASSERT_EQ(buffer, poolmem_calloc(self->pool, 3, sizes[i]));
		EXPECT_TRUE(is_all_zero(buffer, size));
	}
}

TEST_F(hooks, realloc_keeps_the_contents)
{
	char *buffer = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); kept = sizes[i++]) {
		buffer = poolmem_realloc(self->pool, buffer, sizes[i]);
		ASSERT_GE(poolmem_usable_size(self->pool, buffer), sizes[i]);
		EXPECT_TRUE(has_pattern(buffer, kept, 1));
		if (sizes[i] < CHUNK)
			fill_pattern(buffer, sizes[i], 1);
	}
	for (int i = ARRAY_SIZE(sizes) - 2; i >= 0; i--) {
		buffer = poolmem_realloc(self->pool, buffer, sizes[i]);
		ASSERT_NE(NULL, buffer);
		EXPECT_TRUE(has_pattern(buffer, sizes[i], 1));
	}
	EXPECT_EQ(16, stats_of(self->pool).used_bytes);
	EXPECT_EQ(NULL, poolmem_realloc(self->pool, buffer, 0));
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(hooks, realloc_in_a_full_pool)
{
	char *buffer = poolmem_alloc(self->pool, MIB - 100);

	fill_pattern(buffer, KIB, 1);
	ASSERT_NE(NULL, poolmem_alloc(self->pool, BUDGET - MIB));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_realloc(self->pool, buffer, MIB + 1)));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_realloc(self->pool, buffer, SIZE_MAX)));
	EXPECT_EQ(buffer, poolmem_realloc(self->pool, buffer, MIB));
	EXPECT_EQ(buffer, poolmem_realloc(self->pool, buffer, KIB));
	EXPECT_TRUE(has_pattern(buffer, KIB, 1));
	EXPECT_EQ(0, poolmem_free(self->pool, buffer));
}

TEST_F(hooks, aligned_alloc_aligns_addresses)
{
	for (size_t alignment = 1; alignment <= POOLMEM_MAX_ALIGNMENT; alignment *= 2) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			void *pair[2];

			/* An unaligned request of the class comes first, and stays in the cache. */
			poolmem_free(self->pool, poolmem_alloc(self->pool, sizes[i] + alignment));
			for (int j = 0; j < 2; j++) {
				pair[j] = poolmem_aligned_alloc(self->pool, alignment, sizes[i]);
				ASSERT_GE(poolmem_usable_size(self->pool, pair[j]), sizes[i]);
				EXPECT_EQ(0, (uintptr_t)pair[j] & (alignment - 1));
			}
			EXPECT_EQ(0, poolmem_free(self->pool, pair[0]));
			EXPECT_EQ(0, poolmem_free(self->pool, pair[1]));
		}
	}
}

TEST_F(hooks, addresses_and_offsets)
{
	struct poolmem *pool = self->pool;
	const size_t length = poolmem_length(pool);
	char *base = poolmem_base(pool), *buffer = poolmem_alloc(pool, 100);

	EXPECT_EQ(bare(poolmem_fd(pool), INFO, info).range, length);
	EXPECT_EQ(buffer + 7, poolmem_address(pool, poolmem_offset(pool, buffer) + 7));
	fill_pattern(buffer, 100, 1);
	EXPECT_TRUE(has_pattern(bare_map_all(poolmem_fd(pool)) + poolmem_offset(pool, buffer),
				100, 1));

	EXPECT_TRUE(poolmem_contains(pool, base));
	EXPECT_TRUE(poolmem_contains(pool, base + length - 1));
	EXPECT_FALSE(poolmem_contains(pool, base + length));
	EXPECT_FALSE(poolmem_contains(pool, base - 1));
	EXPECT_FALSE(poolmem_contains(pool, NULL));

	EXPECT_EQ(EINVAL, null_error_of(poolmem_address(pool, length)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_address(pool, POOLMEM_NO_OFFSET)));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_offset(pool, &pool) != POOLMEM_NO_OFFSET));
}

TEST_HARNESS_MAIN
