// SPDX-License-Identifier: GPL-2.0-only
/* The allocator, through the plain ioctls, with each table of size classes. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"

FIXTURE(alloc) {
	int fd;
	char *base;
	uint32_t sizes[POOLMEM_MAX_CLASS + 2];
};

FIXTURE_VARIANT(alloc) {
	uint32_t pool_flags;
};

FIXTURE_VARIANT_ADD(alloc, fine) {
	.pool_flags = 0,
};

FIXTURE_VARIANT_ADD(alloc, classic) {
	.pool_flags = POOLMEM_POOL_CLASSIC,
};

FIXTURE_SETUP(alloc)
{
	self->fd = bare_attach(.pool_flags = variant->pool_flags, .budget = GIB);
	self->base = bare_map_all(self->fd);
	bare(self->fd, INFO, info, .class_sizes = (uintptr_t)self->sizes);
}

FIXTURE_TEARDOWN(alloc)
{
	close(self->fd);
}

static int compare_offsets(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static bool are_apart(uint64_t *offsets, size_t count, uint64_t size)
{
	qsort(offsets, count, sizeof(*offsets), compare_offsets);
	for (size_t i = 1; i < count; i++)
		if (offsets[i] - offsets[i - 1] < size)
			return false;
	return true;
}

#define alloc_batch(fd, array, ...) \
	bare(fd, ALLOC, alloc, .offsets = (uintptr_t)(array), .count = ARRAY_SIZE(array), \
	     __VA_ARGS__)
#define free_batch(fd, array) \
	raw(fd, FREE, free, .offset = (uintptr_t)(array), .count = ARRAY_SIZE(array))

TEST(open_allocate_and_map_is_enough)
{
	const int fd = bare_open();
	const struct poolmem_ioc_alloc buffer = bare(fd, ALLOC, alloc, .bytes = 100000);

	EXPECT_GE(buffer.usable, 100000);
	EXPECT_GE(buffer.extent, buffer.offset + buffer.usable);
	fill_pattern(bare_map(fd, buffer.offset, buffer.usable), buffer.usable, 1);
	EXPECT_TRUE(has_pattern(bare_map_all(fd) + buffer.offset, buffer.usable, 1));

	EXPECT_EQ(buffer.usable, bare_totals(fd).used_bytes);
	EXPECT_EQ(0, raw(fd, FREE, free, .offset = buffer.offset));
	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = buffer.offset)));
	EXPECT_EQ(0, bare_totals(fd).used_bytes);
}

TEST(default_pools_are_private)
{
	const int first = bare_open(), second = bare_open();
	const uint64_t offset = bare_alloc(first, MIB);

	ASSERT_EQ(offset, bare_alloc(second, MIB));
	memset(bare_map(first, offset, MIB), 0xff, MIB);
	EXPECT_TRUE(is_all_zero(bare_map(second, offset, MIB), MIB));
	EXPECT_NE(bare(first, INFO, info).pool, bare(second, INFO, info).pool);
}

TEST_F(alloc, the_table_has_its_promised_steps)
{
	uint32_t last = 0;

	for (const uint32_t *size = self->sizes + 1; *size; last = *size++) {
		if (variant->pool_flags & POOLMEM_POOL_CLASSIC) {
			EXPECT_EQ(last < 512 ? last + 16 : 2 * last, *size);
			continue;
		}
		EXPECT_GT(*size, last);
		EXPECT_LE(*size - last, last < 128 ? 16 : last / 8);
	}
	EXPECT_EQ(CHUNK, last);
}

TEST_F(alloc, both_ends_of_each_class_round_to_it)
{
	for (const uint32_t *size = self->sizes + 1; *size; size++) {
		uint64_t offsets[3];

		EXPECT_EQ(*size, alloc_batch(self->fd, offsets, .bytes = size[-1] + 1).usable);
		EXPECT_EQ(3, free_batch(self->fd, offsets));

		EXPECT_EQ(*size, alloc_batch(self->fd, offsets, .bytes = *size).usable);
		EXPECT_EQ(*size, bare(self->fd, QUERY, buffer, .offset = offsets[2]).usable);
		EXPECT_EQ(3 * *size, bare_totals(self->fd).used_bytes);
		EXPECT_TRUE(are_apart(offsets, 3, *size));
		EXPECT_EQ(0, (offsets[0] | offsets[1] | offsets[2]) % POOLMEM_MIN_ALIGNMENT);
		EXPECT_EQ(3, free_batch(self->fd, offsets));
	}
}

TEST_F(alloc, multiples_of_4_kib_are_aligned_to_it)
{
	for (uint64_t bytes = 4 * KIB; bytes <= 256 * KIB; bytes += 4 * KIB) {
		bare_alloc(self->fd, bytes - 600);
		for (int i = 0; i < 3; i++)
			EXPECT_EQ(0, bare_alloc(self->fd, bytes) % (4 * KIB));
	}
}

TEST_F(alloc, every_alignment_is_met)
{
	static const uint64_t sizes[] = { 1, 48, 1100, 9000, 72 * KIB, 2 * MIB + 1, CHUNK + 1 };

	for (uint32_t alignment = 1; alignment <= POOLMEM_MAX_ALIGNMENT; alignment *= 2) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			uint64_t offsets[3], usable;

			/* It stays, so that what follows is not aligned by luck. */
			bare_alloc(self->fd, sizes[i] % MIB);
			usable = alloc_batch(self->fd, offsets, .bytes = sizes[i],
					     .alignment = alignment).usable;
			EXPECT_GE(usable, sizes[i]);
			EXPECT_EQ(0, (offsets[0] | offsets[1] | offsets[2]) % alignment);
			EXPECT_TRUE(are_apart(offsets, 3, usable));
			EXPECT_EQ(3, free_batch(self->fd, offsets));
		}
	}
}

TEST_F(alloc, zeroing_clears_a_reused_buffer_and_nothing_else)
{
	static const uint64_t sizes[] = { 1, 100, 5000, 70000, MIB + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint64_t at[3];
		const uint64_t usable = alloc_batch(self->fd, at, .bytes = sizes[i]).usable;

		for (int j = 0; j < 3; j++)
			fill_pattern(self->base + at[j], usable, j);
		bare(self->fd, FREE, free, .offset = at[1]);

		ASSERT_EQ(at[1], bare(self->fd, ALLOC, alloc, .bytes = sizes[i],
				      .flags = POOLMEM_ALLOC_ZERO).offset);
		EXPECT_TRUE(is_all_zero(self->base + at[1], usable));
		EXPECT_TRUE(has_pattern(self->base + at[0], usable, 0));
		EXPECT_TRUE(has_pattern(self->base + at[2], usable, 2));
	}
}

TEST_F(alloc, zeroing_covers_a_whole_batch)
{
	uint64_t offsets[40];
	const uint64_t usable = alloc_batch(self->fd, offsets, .bytes = 3000).usable;

	memset(self->base, 0xff, MIB);
	free_batch(self->fd, offsets);
	alloc_batch(self->fd, offsets, .bytes = 3000, .flags = POOLMEM_ALLOC_ZERO);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		ASSERT_LT(offsets[i], MIB);
		EXPECT_TRUE(is_all_zero(self->base + offsets[i], usable));
	}
}

TEST(zeroing_a_huge_buffer_leaves_its_holes_alone)
{
	const int fd = bare_attach(.budget = GIB, .pool_flags = POOLMEM_POOL_NO_TRIM);
	const uint64_t bytes = 512 * MIB + 5, offset = bare_alloc(fd, bytes);
	char *memory = bare_map(fd, offset, bytes);
	uint64_t resident;

	memory[0] = memory[bytes / 2] = memory[bytes - 1] = 1;
	resident = bare_totals(fd).resident_bytes;
	bare(fd, FREE, free, .offset = offset);

	ASSERT_EQ(offset, bare(fd, ALLOC, alloc, .bytes = bytes,
			       .flags = POOLMEM_ALLOC_ZERO).offset);
	EXPECT_EQ(resident, bare_totals(fd).resident_bytes);
	EXPECT_EQ(0, memory[0] | memory[bytes / 2] | memory[bytes - 1]);
}

TEST(only_commit_takes_ram_at_once)
{
	const int fd = bare_attach(.budget = 64 * MIB);

	bare_alloc(fd, 8 * MIB);
	EXPECT_EQ(0, bare_totals(fd).resident_bytes);
	bare(fd, ALLOC, alloc, .bytes = 4 * MIB, .flags = POOLMEM_ALLOC_COMMIT);
	EXPECT_EQ(4 * MIB, bare_totals(fd).resident_bytes);
}

TEST_F(alloc, the_largest_batch)
{
	static uint64_t offsets[POOLMEM_MAX_BATCH], held[POOLMEM_MAX_BATCH];
	const struct poolmem_ioc_alloc reply = alloc_batch(self->fd, offsets, .bytes = 5000);

	EXPECT_EQ(offsets[0], reply.offset);
	EXPECT_TRUE(are_apart(offsets, POOLMEM_MAX_BATCH, reply.usable));
	EXPECT_LE(offsets[POOLMEM_MAX_BATCH - 1] + reply.usable, reply.extent);

	EXPECT_EQ(POOLMEM_MAX_BATCH, bare(self->fd, HELD, held, .offsets = (uintptr_t)held,
					  .capacity = POOLMEM_MAX_BATCH - 1).count);
	EXPECT_TRUE(is_all_zero((char *)held, sizeof(held)));
	bare(self->fd, HELD, held, .offsets = (uintptr_t)held, .capacity = POOLMEM_MAX_BATCH);
	qsort(held, POOLMEM_MAX_BATCH, sizeof(*held), compare_offsets);
	EXPECT_EQ(0, memcmp(offsets, held, sizeof(held)));

	EXPECT_EQ(POOLMEM_MAX_BATCH, free_batch(self->fd, offsets));
	EXPECT_EQ(0, bare_totals(self->fd).used_bytes);
}

TEST(a_batch_is_allocated_whole_or_not_at_all)
{
	const int fd = bare_attach(.budget = 4 * MIB);
	uint64_t offsets[4];

	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = MIB + 1, .count = 4,
				       .offsets = (uintptr_t)offsets)));
	EXPECT_EQ(0, bare_totals(fd).used_bytes);
	EXPECT_EQ(1, bare_totals(fd).failures);
	alloc_batch(fd, offsets, .bytes = MIB);
}

TEST_F(alloc, a_batch_of_frees_stops_at_the_first_bad_one)
{
	uint64_t offsets[4], third;

	alloc_batch(self->fd, offsets, .bytes = 64);
	third = offsets[2];
	offsets[2] = offsets[0];
	EXPECT_EQ(2, free_batch(self->fd, offsets));
	EXPECT_EQ(EINVAL, error_of(free_batch(self->fd, offsets)));
	EXPECT_EQ(0, raw(self->fd, FREE, free, .offset = third));
	EXPECT_EQ(0, raw(self->fd, FREE, free, .offset = offsets[3]));
}

TEST_F(alloc, huge_buffers_lie_outside_the_chunks)
{
	const struct poolmem_ioc_alloc huge = bare(self->fd, ALLOC, alloc, .bytes = CHUNK + 1);
	const uint64_t next = bare_alloc(self->fd, 3 * CHUNK);

	EXPECT_EQ(CHUNK + 1, huge.usable);
	EXPECT_GE(next, huge.offset + huge.usable);
	EXPECT_EQ(0, bare_totals(self->fd).chunks);
	EXPECT_GE(bare_alloc(self->fd, CHUNK), next + 3 * CHUNK);
	EXPECT_EQ(1, bare_totals(self->fd).chunks);

	self->base[huge.offset + CHUNK] = 1;
	self->base[next] = 2;
	EXPECT_EQ(1, self->base[huge.offset + CHUNK]);

	bare(self->fd, FREE, free, .offset = huge.offset);
	EXPECT_EQ(4 * CHUNK, bare_totals(self->fd).used_bytes);
	EXPECT_EQ(5 * CHUNK + 1, bare_totals(self->fd).peak_bytes);
	EXPECT_EQ(huge.offset, bare_alloc(self->fd, 2 * CHUNK));
}

TEST_F(alloc, freed_buddies_merge_into_a_whole_chunk)
{
	static uint64_t pages[POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE];
	const int fd = bare_attach(.pool_flags = variant->pool_flags, .range = CHUNK);

	alloc_batch(fd, pages, .bytes = POOLMEM_PAGE_SIZE);
	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = 1)));
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		bare(fd, FREE, free, .offset = pages[i * 777 % ARRAY_SIZE(pages)]);
	EXPECT_EQ(0, bare_alloc(fd, CHUNK));
}

TEST(fine_classes_pack_runs_side_by_side)
{
	const int fd = bare_attach(.budget = GIB);
	uint64_t frames[5];

	alloc_batch(fd, frames, .bytes = 1920 * 1080 * 3 / 2);
	EXPECT_EQ(1, bare_totals(fd).chunks);
}

/* One small buffer keeps a chunk, and so half of the range, from a request that needs it all. */
TEST_F(alloc, the_range_can_run_out_before_the_budget)
{
	const int fd = bare_attach(.pool_flags = variant->pool_flags, .range = 2 * CHUNK);
	const uint64_t small = bare_alloc(fd, 16);

	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = CHUNK + 1)));
	EXPECT_EQ(ETIMEDOUT, error_of(raw(fd, ALLOC, alloc, .bytes = CHUNK + 1, .timeout_ms = 20)));
	EXPECT_EQ(16, bare_totals(fd).used_bytes);
	EXPECT_EQ(2, bare_totals(fd).failures);

	/* The empty slab and chunk that the allocator likes to keep must give way. */
	bare(fd, FREE, free, .offset = small);
	EXPECT_EQ(0, bare_alloc(fd, 2 * CHUNK));
}

TEST(a_batch_that_outgrows_the_range_is_undone)
{
	const int fd = bare_attach(.range = 3 * CHUNK);
	uint64_t offsets[2];

	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = CHUNK + 1, .count = 2,
				       .offsets = (uintptr_t)offsets)));
	EXPECT_EQ(0, bare_totals(fd).used_bytes);
	EXPECT_EQ(0, bare_alloc(fd, 3 * CHUNK));
}

static void count_threads(int fd, uint32_t threads[3])
{
	struct poolmem_arena_record arenas[4];
	const uint64_t length = bare(fd, REPORT, report, .types = 1U << POOLMEM_RECORD_ARENA,
				     .records = (uintptr_t)arenas,
				     .capacity = sizeof(arenas)).length;

	require(length <= sizeof(arenas));
	for (size_t i = 0; i < length / sizeof(*arenas); i++)
		if (arenas[i].index != POOLMEM_ARENA_HUGE)
			threads[arenas[i].index] = arenas[i].threads;
}

/* Allocates, and says to which arena that has bound the client; 3 if to none. */
static uint32_t arena_of(int fd)
{
	uint32_t before[3] = {}, after[3] = {}, arena = 0;

	count_threads(fd, before);
	bare_alloc(fd, 64);
	count_threads(fd, after);
	while (arena < 3 && after[arena] == before[arena])
		arena++;
	return arena;
}

TEST(clients_bind_to_the_least_used_arena)
{
	const int pool = bare_attach(.budget = GIB, .arenas = 3);
	int clients[6];

	for (uint32_t i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = raw(pool, INVITE, invite);
		EXPECT_EQ(i % 3, arena_of(clients[i]));
	}
	EXPECT_EQ(3, arena_of(clients[2]));

	close(clients[1]);
	close(clients[4]);
	ASSERT_TRUE(eventually(bare_totals(pool).clients == 5));
	EXPECT_EQ(1, arena_of(raw(pool, INVITE, invite)));
	EXPECT_EQ(1, arena_of(raw(pool, INVITE, invite)));
	EXPECT_EQ(0, arena_of(raw(pool, INVITE, invite)));
}

TEST(a_full_range_lets_a_client_use_another_arena)
{
	const int first = bare_attach(.range = CHUNK, .arenas = 2);

	EXPECT_EQ(0, arena_of(first));
	EXPECT_EQ(1, arena_of(raw(first, INVITE, invite)));
	EXPECT_EQ(1, bare_totals(first).chunks);
}

TEST(overruns_cannot_spoil_the_books)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB);
	void *buffers[300];

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		buffers[i] = poolmem_alloc(pool, 1 + 61 * i);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i += 2)
		EXPECT_EQ(0, poolmem_free(pool, buffers[i]));
	memset(poolmem_base(pool), 0xff, CHUNK);

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i += 2)
		buffers[i] = poolmem_alloc(pool, 1 + 61 * i);
	EXPECT_EQ(ARRAY_SIZE(buffers), stats_of(pool).buffers);
	EXPECT_EQ(ARRAY_SIZE(buffers), poolmem_free_batch(pool, buffers, ARRAY_SIZE(buffers)));
	EXPECT_EQ(0, stats_of(pool).used_bytes);
	EXPECT_TRUE(books_are_right(pool));
}

TEST_HARNESS_MAIN
