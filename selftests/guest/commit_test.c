// SPDX-License-Identifier: GPL-2.0-only
/* Under strict overcommit, a committed allocation fails at once or not at all. */

#include <sys/time.h>

#include "kselftest_harness.h"
#include "lib/budgets.h"

#define VM		"/proc/sys/vm/"
#define HEADROOM	(64 * MIB)
#define TOO_MUCH	(256 * MIB)

/* Restoring the ratio clears overcommit_kbytes. */
static const char *const sysctls[] = {
	"overcommit_memory", "overcommit_ratio", "user_reserve_kbytes",
};

FIXTURE(strict) {
	char saved[ARRAY_SIZE(sysctls)][32];
};

FIXTURE_SETUP(strict)
{
	char limit[32];

	if (!in_test_vm())
		SKIP(return, "this changes vm.overcommit_memory");

	for (size_t i = 0; i < ARRAY_SIZE(sysctls); i++)
		snprintf(self->saved[i], sizeof(self->saved[i]), "%s",
			 read_text(VM "%s", sysctls[i]));
	ASSERT_EQ(0, write_text("0", VM "user_reserve_kbytes"));
	snprintf(limit, sizeof(limit), "%ju",
		 number_after("Committed_AS:", read_text("/proc/meminfo")) + HEADROOM / KIB);
	ASSERT_EQ(0, write_text(limit, VM "overcommit_kbytes"));
	ASSERT_EQ(0, write_text("2", VM "overcommit_memory"));
}

FIXTURE_TEARDOWN_PARENT(strict)
{
	for (size_t i = 0; in_test_vm() && i < ARRAY_SIZE(sysctls); i++)
		EXPECT_EQ(0, write_text(self->saved[i], VM "%s", sysctls[i]));
}

static void *alloc_committed(struct poolmem *pool, size_t size)
{
	return poolmem_alloc_with(pool, size,
				  &(struct poolmem_alloc_options){ .flags = POOLMEM_COMMIT });
}

/* This shows that the other tests run where it matters. */
TEST_F(strict, plain_allocation_fails_late)
{
	const pid_t child = fork_tied();

	if (!child) {
		require(!prctl(PR_SET_DUMPABLE, 0));
		run_burst(open_pool(.budget = GIB), TOO_MUCH, 1);
		_exit(0);
	}
	EXPECT_EQ(128 + SIGBUS, wait_for(child));
}

TEST_F(strict, committed_buffers_can_be_written)
{
	static const size_t sizes[] = { 20 * MIB, 3110400, 64 * KIB, 5000 };
	struct poolmem *pool = open_pool(.budget = GIB);
	static struct { void *buffer; size_t size; } got[8192];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		while ((got[count].buffer = alloc_committed(pool, sizes[i]))) {
			got[count++].size = sizes[i];
			ASSERT_LT(count, ARRAY_SIZE(got));
		}
		ASSERT_EQ(ENOMEM, errno);
	}
	ASSERT_EQ(0, poolmem_trim(pool));
	EXPECT_GT(stats_of(pool).used_bytes, HEADROOM / 2);
	EXPECT_LT(stats_of(pool).used_bytes, TOO_MUCH);

	while (alloc_committed(pool, 8 * KIB))
		;
	while (count--)
		touch_pages(got[count].buffer, got[count].size);
}

TEST_F(strict, refused_commit_takes_nothing)
{
	struct poolmem *pool = open_pool(.budget = GIB);

	EXPECT_EQ(ENOMEM, null_error_of(alloc_committed(pool, TOO_MUCH)));
	EXPECT_EQ(1, stats_of(pool).failures);
	EXPECT_TRUE(has_room_for_exactly(pool, GIB));
	EXPECT_EQ(0, stats_of(pool).resident_bytes);
}

TEST_F(strict, free_pages_make_way_for_a_commit)
{
	struct poolmem *pool = open_pool(.budget = GIB);
	void *stragglers[HEADROOM / MIB];

	run_burst_with_stragglers(pool, HEADROOM * 3 / 4, stragglers);
	EXPECT_NE(NULL, alloc_committed(pool, HEADROOM / 2));
}

TEST_F(strict, preallocation_is_all_or_nothing)
{
	struct poolmem_options options = { .budget = TOO_MUCH, .flags = POOLMEM_PREALLOCATE };
	struct poolmem *pool;

	EXPECT_EQ(ENOMEM, null_error_of(poolmem_open(NULL, O_RDWR | O_CREAT, &options)));

	options.budget = HEADROOM / 2;
	pool = open_pool_at(NULL, &options);
	must_alloc(pool, MIB);
	ASSERT_EQ(0, write_text("1", VM "overcommit_kbytes"));
	touch_pages(poolmem_base(pool), options.budget);
}

static void ignore(int number __attribute__((unused)))
{
}

TEST(signals_do_not_fail_a_commit)
{
	const struct sigaction action = { .sa_handler = ignore };
	const struct itimerval often = { { 0, 2000 }, { 0, 2000 } };
	struct poolmem *pool = open_pool(.budget = TOO_MUCH);

	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_NE(NULL, alloc_committed(pool, HEADROOM));
	EXPECT_NE(NULL, poolmem_open(NULL, O_RDWR, &(struct poolmem_options){
		.budget = HEADROOM, .flags = POOLMEM_PREALLOCATE }));
}

TEST_HARNESS_MAIN
