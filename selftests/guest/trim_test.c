// SPDX-License-Identifier: GPL-2.0-only
/* Giving RAM back on request, and pools that never do. */

#include "kselftest_harness.h"
#include "lib/budgets.h"
#include "lib/fixed_buffer.h"
#include "lib/knobs.h"

#define BUDGET	(256 * MIB)
#define SIZE	(64 * KIB)

#define KHUGEPAGED(name) "/sys/kernel/mm/transparent_hugepage/khugepaged/" name

FIXTURE(trim) {
	struct poolmem *pool;
};

FIXTURE_SETUP(trim)
{
	self->pool = open_pool(.budget = BUDGET);
}

FIXTURE_TEARDOWN(trim)
{
	EXPECT_TRUE(books_are_right(self->pool));
	poolmem_close(self->pool);
}

static uint64_t resident_after_trim(struct poolmem *pool)
{
	require(!poolmem_trim(pool));
	return stats_of(pool).resident_bytes;
}

TEST_F(trim, leaves_at_most_twice_the_survivors)
{
	static void *survivors[BUDGET / SIZE / 100];
	void **buffers = alloc_burst(self->pool, SIZE, BUDGET / SIZE);
	uint64_t random = test_seed(), resident;

	for (size_t i = 0; i < ARRAY_SIZE(survivors); i++) {
		while (!survivors[i]) {
			void **chosen = &buffers[next_random(&random) % (BUDGET / SIZE)];

			survivors[i] = *chosen;
			*chosen = NULL;
		}
		fill_pattern(survivors[i], SIZE, i);
	}
	ASSERT_GE(stats_of(self->pool).resident_bytes, BUDGET);
	free_burst(self->pool, buffers, BUDGET / SIZE);

	resident = resident_after_trim(self->pool);
	TH_LOG("%ju bytes are resident for %ju", resident, ARRAY_SIZE(survivors) * SIZE);
	EXPECT_LE(resident, 2 * ARRAY_SIZE(survivors) * SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(survivors); i++)
		EXPECT_TRUE(has_pattern(survivors[i], SIZE, i));
}

TEST_F(trim, empties_everyones_caches_and_slabs)
{
	struct poolmem *other = guest_of(self->pool, .limit = BUDGET);

	run_burst(other, 48, 2000);
	run_burst(other, MIB, 8);
	run_burst(other, 17 * MIB + 1, 1);
	ASSERT_EQ(0, poolmem_free(other, hand_over(other, must_alloc(other, MIB), other)));
	EXPECT_EQ(0, resident_after_trim(self->pool));
	EXPECT_EQ(0, stats_of(self->pool).cached_bytes);
}

TEST_F(trim, is_counted)
{
	void *buffer = touch_pages(must_alloc(self->pool, 32 * MIB), 32 * MIB);
	struct poolmem_stats stats;
	uint64_t start;

	EXPECT_EQ(32 * MIB, resident_after_trim(self->pool));
	stats = stats_of(self->pool);
	EXPECT_EQ(0, stats.trims + stats.trimmed_bytes + stats.trim_ns);

	start = now_ms();
	ASSERT_EQ(0, poolmem_free(self->pool, buffer));
	EXPECT_EQ(0, resident_after_trim(self->pool));
	EXPECT_EQ(0, resident_after_trim(self->pool));
	stats = stats_of(self->pool);
	EXPECT_EQ(1, stats.trims);
	EXPECT_EQ(32 * MIB, stats.trimmed_bytes);
	EXPECT_GT(stats.trim_ns, 0);
	EXPECT_LE(stats.trim_ns / 1000000, now_ms() - start + 1);
}

static void trim_for_ever(struct poolmem *pool)
{
	for (;; usleep(100))
		require(!poolmem_trim(pool));
}

TEST_F(trim, never_touches_live_data)
{
	struct { void *buffer; size_t size; } slots[64] = {};
	const uint64_t end = now_ms() + 1000;
	const pid_t trimmer = fork_tied();
	uint64_t random = test_seed();

	if (!trimmer)
		trim_for_ever(self->pool);

	while (now_ms() < end || stats_of(self->pool).trims < 20) {
		const size_t i = next_random(&random) % ARRAY_SIZE(slots);
		const size_t scale = 1024 << next_random(&random) % 9;

		if (slots[i].buffer)
			ASSERT_TRUE(has_pattern(slots[i].buffer, slots[i].size, i));
		ASSERT_EQ(0, poolmem_free(self->pool, slots[i].buffer));
		slots[i].size = 1 + next_random(&random) % scale;
		slots[i].buffer = must_alloc(self->pool, slots[i].size);
		fill_pattern(slots[i].buffer, slots[i].size, i);
	}
	kill_and_wait(trimmer);
}

TEST_F(trim, stops_at_the_end_of_a_huge_buffer)
{
	const size_t size = POOLMEM_CHUNK_SIZE + 1;
	char *buffer = must_alloc(self->pool, size);

	buffer[size - 1] = 'x';
	EXPECT_TRUE(eventually(resident_after_trim(self->pool) <= SIZE));
	EXPECT_EQ('x', buffer[size - 1]);
}

TEST_F(trim, spares_registered_pages_until_they_are_released)
{
	void **buffers = alloc_burst(self->pool, MIB, 32);
	char *fixed = buffers[13];
	struct io_uring ring;

	register_fixed(&ring, fixed, MIB);
	free_burst(self->pool, buffers, 32);
	EXPECT_TRUE(eventually(resident_after_trim(self->pool) <= 2 * MIB));
	EXPECT_TRUE(fixed_read_arrives(&ring, fixed));
	EXPECT_TRUE(fixed_read_arrives(&ring, fixed + MIB - 1));

	ASSERT_EQ(0, io_uring_unregister_buffers(&ring));
	EXPECT_TRUE(eventually(resident_after_trim(self->pool) == 0));
}

TEST_F(trim, reaches_the_free_slots_of_slabs)
{
	const size_t size = getpagesize(), count = 512;
	void **buffers = alloc_burst(self->pool, size, count);

	for (size_t i = 0; i < count; i++) {
		fill_pattern(buffers[i], size, i);
		if (i % 8)
			ASSERT_EQ(0, poolmem_free(self->pool, buffers[i]));
	}
	EXPECT_TRUE(eventually(resident_after_trim(self->pool) == count / 8 * size));
	for (size_t i = 0; i < count; i += 8)
		EXPECT_TRUE(has_pattern(buffers[i], size, i));
}

/* The pipe's reference keeps the huge page whole. Nobody asks for the second try. */
TEST_F(trim, comes_back_to_a_huge_page_that_did_not_split)
{
	struct iovec spliced = { .iov_len = 1 };
	int ends[2];

	run_burst_with_stragglers(self->pool, 2 * MIB, &spliced.iov_base);
	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(1, vmsplice(ends[1], &spliced, 1, 0));
	if (resident_after_trim(self->pool) < 2 * MIB)
		SKIP(return, "the pool got no huge page");

	close(ends[0]);
	close(ends[1]);
	EXPECT_TRUE(eventually(stats_of(self->pool).resident_bytes == SIZE));
}

TEST(no_trim_pool_keeps_its_ram)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM);
	struct poolmem *leaver = guest_of(pool);

	run_burst(leaver, MIB, 8);
	poolmem_close(leaver);
	EXPECT_GE(resident_after_trim(pool), 8 * MIB);
	EXPECT_EQ(0, stats_of(pool).trims);
}

TEST(preallocated_pool_can_be_registered_whole)
{
	struct poolmem *pool = open_pool(.budget = 32 * MIB, .flags = POOLMEM_PREALLOCATE);
	struct io_uring ring;
	uint64_t faults;

	ASSERT_EQ(32 * MIB, poolmem_length(pool));
	EXPECT_EQ(32 * MIB, stats_of(pool).resident_bytes);
	run_burst(pool, MIB, 32);
	EXPECT_EQ(32 * MIB, resident_after_trim(pool));

	faults = page_faults();
	touch_pages(poolmem_base(pool), 32 * MIB);
	EXPECT_EQ(faults, page_faults());

	register_fixed(&ring, poolmem_base(pool), poolmem_length(pool));
	for (int i = 0; i < 32; i++)
		EXPECT_TRUE(fixed_read_arrives(&ring, must_alloc(pool, MIB)));
	EXPECT_EQ(0, stats_of(pool).trims);
}

static uint64_t full_scans(void)
{
	return number_after("", read_text(KHUGEPAGED("full_scans")));
}

TEST_F_TIMEOUT(trim, khugepaged_fills_no_empty_unit_and_keeps_no_hole, 120)
{
	void *stragglers[4];
	uint64_t resident, scans;

	if (!in_test_vm())
		SKIP(return, "it changes the kernel's settings");

	/* This puts the process on khugepaged's list, whatever the pool does. */
	ASSERT_EQ(0, madvise(take_private_ram(4 * MIB), 4 * MIB, MADV_HUGEPAGE));
	run_burst_with_stragglers(self->pool, 8 * MIB, stragglers);
	fill_pattern(stragglers[0], SIZE, 1);
	for (size_t i = 1; i < ARRAY_SIZE(stragglers); i++)
		ASSERT_EQ(0, poolmem_free(self->pool, stragglers[i]));
	ASSERT_TRUE(eventually(resident_after_trim(self->pool) == SIZE));

	scans = full_scans();
	knob_set_number(KHUGEPAGED("scan_sleep_millisecs"), 1);
	EXPECT_TRUE(eventually_within(60, full_scans() >= scans + 3));
	resident = stats_of(self->pool).resident_bytes;
	knobs_restore();
	EXPECT_LE(resident, 2 * MIB);
	EXPECT_TRUE(eventually(resident_after_trim(self->pool) == SIZE));
	EXPECT_TRUE(has_pattern(stragglers[0], SIZE, 1));
}

TEST_HARNESS_MAIN
