// SPDX-License-Identifier: GPL-2.0-only
/* Free memory gets nobody killed at a cgroup's limit, and whoever allocates it next pays. */

#include "kselftest_harness.h"
#include "lib/cgroups.h"

/* Two of these do not fit. A test that fails here is usually killed. */
#define LIMIT		(32 * MIB)
#define MOST_OF_IT	(20 * MIB)

#define SURVIVOR_TAG	7

/* Touches MOST_OF_IT and frees all but one buffer in @one_in, if that is not 0. Returns those. */
static void **leave_free_memory(struct poolmem *pool, size_t size, size_t one_in)
{
	const size_t count = MOST_OF_IT / size;
	void **buffers = alloc_burst(pool, size, count);
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (one_in && i % one_in == 0) {
			fill_pattern(buffers[i], 64, SURVIVOR_TAG);
			buffers[kept++] = buffers[i];
		} else {
			require(!poolmem_free(pool, buffers[i]));
		}
	}
	buffers[kept] = NULL;
	return buffers;
}

static bool are_intact(void **survivors)
{
	while (*survivors && has_pattern(*survivors, 64, SURVIVOR_TAG))
		survivors++;
	return !*survivors;
}

static uint64_t paid_by(struct poolmem *pool, const char *cgroup)
{
	struct poolmem_payer_record *payers;
	uint64_t bytes = 0;
	struct stat folder;
	size_t length;

	payers = poolmem_report(pool, 1U << POOLMEM_RECORD_PAYER, &length);
	require(payers && !stat(cgroup, &folder));
	for (size_t i = 0; i < length / sizeof(*payers); i++)
		if (payers[i].cgroup == folder.st_ino)
			bytes = payers[i].resident_bytes;
	free(payers);
	return bytes;
}

FIXTURE_VARIANT(shape) {
	size_t size;
	size_t one_in;
};

FIXTURE(shape) {
};

FIXTURE_SETUP(shape)
{
	if (!make_cgroups(LIMIT))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(shape)
{
	EXPECT_TRUE(remove_cgroups());
}

FIXTURE_VARIANT_ADD(shape, whole_units) { MIB, 0 };
FIXTURE_VARIANT_ADD(shape, huge_buffer) { 17 * MIB, 0 };
FIXTURE_VARIANT_ADD(shape, sparse_runs) { 64 * KIB, 32 };
FIXTURE_VARIANT_ADD(shape, sparse_slabs) { 4 * KIB, 12 };

TEST_F(shape, free_and_then_malloc)
{
	struct poolmem *pool = open_pool(.budget = GIB);
	void **survivors;

	/* Comparing allocated bytes with resident ones would now find nothing free. */
	must_alloc(pool, 256 * MIB);
	enter_cgroup(INNER);
	survivors = leave_free_memory(pool, variant->size, variant->one_in);
	take_private_ram(MOST_OF_IT);
	EXPECT_TRUE(are_intact(survivors));
	EXPECT_TRUE(books_are_right(pool));
}

TEST_F(shape, the_next_to_allocate_pays)
{
	struct poolmem *pool = open_pool(.arenas = 1, .flags = POOLMEM_NO_CACHE);
	const size_t count = MOST_OF_IT * 3 / 4 / variant->size ?: 1;
	void **survivors;

	enter_cgroup(INNER);
	survivors = leave_free_memory(pool, variant->size, variant->one_in);
	EXPECT_EQ(stats_of(pool).resident_bytes, paid_by(pool, INNER));

	enter_cgroup(ROOT_CGROUP);
	alloc_burst(pool, variant->size, count);
	/* A few pages may have been on their way to the LRU, and so have looked busy. */
	EXPECT_GE(paid_by(pool, ROOT_CGROUP), count * variant->size - MIB / 2);
	EXPECT_TRUE(eventually(shmem_in(INNER) < MOST_OF_IT / 2));
	EXPECT_TRUE(are_intact(survivors));
}

FIXTURE(limit) {
};

FIXTURE_SETUP(limit)
{
	if (!make_cgroups(LIMIT))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(limit)
{
	EXPECT_TRUE(remove_cgroups());
}

TEST_F(limit, a_cgroup_reuses_its_own_pages_in_a_shared_pool)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_CACHE);
	void *buffer;

	enter_cgroup(INNER);
	must_alloc(pool, 64 * KIB);
	buffer = must_alloc(pool, 64 * KIB);
	fill_pattern(buffer, 64 * KIB, 1);
	ASSERT_EQ(0, poolmem_free(pool, buffer));
	ASSERT_EQ(buffer, must_alloc(pool, 64 * KIB));
	EXPECT_TRUE(has_pattern(buffer, 64 * KIB, 1));
}

TEST_F(limit, a_client_that_moves_leaves_its_cache_behind)
{
	struct poolmem *pool = open_pool();

	enter_cgroup(INNER);
	for (int i = 0; i < 4; i++)
		run_burst(pool, MIB, 8);
	enter_cgroup(SIBLING);
	must_alloc(pool, 16);
	alloc_burst(pool, MIB, 8);
	EXPECT_GE(paid_by(pool, SIBLING), 8 * MIB);
}

TEST_F(limit, an_invited_clients_cache_gives_way_to_a_sibling)
{
	struct poolmem *pool = open_pool(), *unrelated = open_pool();
	const int invitation = poolmem_invite(pool, O_RDWR, NULL);
	void *straggler;
	pid_t guest;

	run_burst_with_stragglers(unrelated, 2 * MIB, &straggler);
	guest = fork_tied();
	if (!guest) {
		enter_cgroup(SIBLING);
		pool = poolmem_accept(invitation, NULL);
		for (int i = 0; i < 4; i++)
			run_burst(pool, MIB, MOST_OF_IT / MIB);
		raise(SIGSTOP);
	}
	ASSERT_TRUE(has_stopped(guest));
	EXPECT_GT(stats_of(pool).cached_bytes, MOST_OF_IT / 2);

	enter_cgroup(INNER);
	take_private_ram(MOST_OF_IT);
	EXPECT_EQ(0, number_after("oom_kill ", read_text(OUTER "/memory.events")));
	EXPECT_EQ(0, stats_of(unrelated).trims);
	kill_and_wait(guest);
}

TEST_F(limit, a_removed_cgroups_pages_give_way)
{
	struct poolmem *pool = open_pool();

	enter_cgroup(SIBLING);
	leave_free_memory(pool, 64 * KIB, 32);
	enter_cgroup(INNER);
	ASSERT_EQ(0, rmdir(SIBLING));
	EXPECT_TRUE(eventually(paid_by(pool, OUTER) >= MOST_OF_IT));
	take_private_ram(MOST_OF_IT);
}

TEST_F(limit, memory_high_and_memory_reclaim_trim)
{
	struct poolmem *pool = open_pool();

	enter_cgroup(INNER);
	leave_free_memory(pool, 64 * KIB, 32);
	/* The write fails even so: the kernel credits a cgroup with no shrinker's pages. */
	EXPECT_TRUE(eventually((write_text("16M", INNER "/memory.reclaim"),
				stats_of(pool).resident_bytes < MOST_OF_IT / 4)));

	leave_free_memory(pool, 64 * KIB, 32);
	ASSERT_EQ(0, set_cgroup_bytes(INNER "/memory.high", MOST_OF_IT + 4 * MIB));
	take_private_ram(8 * MIB);
	EXPECT_TRUE(eventually(stats_of(pool).resident_bytes < MOST_OF_IT / 4));
}

static void fill_with_free_memory(struct poolmem *pool)
{
	leave_free_memory(pool, 64 * KIB, 32);
	require(!write_text(read_text(OUTER "/memory.current"), OUTER "/memory.max"));
}

/* No page fault comes between these calls, so the limit is met with the pool's locks held. */
TEST_F_TIMEOUT(limit, free_pages_make_way_for_the_books, 180)
{
	static uint64_t offsets[POOLMEM_MAX_BATCH];
	struct poolmem *pool = open_pool();
	const int client = poolmem_invite(pool, O_RDWR, NULL);

	touch_pages(offsets, sizeof(offsets));
	enter_cgroup(INNER);
	fill_with_free_memory(pool);
	for (int i = 0; i < 20; i++)
		ASSERT_EQ(0, raw(client, ALLOC, alloc, .bytes = 16, .count = ARRAY_SIZE(offsets),
				 .offsets = (uintptr_t)offsets));

	ASSERT_EQ(0, set_cgroup_bytes(OUTER "/memory.max", 2 * LIMIT));
	fill_with_free_memory(pool);
	EXPECT_LE(0, raw(client, FORK, plain));
}

FIXTURE_VARIANT(commit) {
	uint32_t flags;
};

FIXTURE(commit) {
};

FIXTURE_SETUP(commit)
{
	if (!make_cgroups(LIMIT))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(commit)
{
	EXPECT_TRUE(remove_cgroups());
}

FIXTURE_VARIANT_ADD(commit, trimmed) { 0 };
FIXTURE_VARIANT_ADD(commit, never_trimmed) { POOLMEM_NO_TRIM };

TEST_F(commit, is_refused_and_not_killed)
{
	const struct poolmem_alloc_options commit = { .flags = POOLMEM_COMMIT };
	const struct poolmem_options whole = { .budget = LIMIT, .flags = POOLMEM_PREALLOCATE };
	struct poolmem *pool = open_pool(.flags = variant->flags), *other = open_pool();
	void *buffers[LIMIT / (256 * KIB)];
	size_t count = 0;

	enter_cgroup(INNER);
	leave_free_memory(other, 64 * KIB, 32);
	EXPECT_NE(NULL, poolmem_alloc_with(pool, 16 * MIB, &commit));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc_with(pool, 16 * MIB, &commit)));
	EXPECT_EQ(16 * MIB, stats_of(pool).resident_bytes);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_open(NULL, O_RDWR, &whole)));

	while ((buffers[count] = poolmem_alloc_with(pool, 256 * KIB, &commit)))
		ASSERT_LT(++count, ARRAY_SIZE(buffers));
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_GT(stats_of(pool).used_bytes, LIMIT * 3 / 4);
	while (count--)
		touch_pages(buffers[count], 256 * KIB);
}

TEST_HARNESS_MAIN
