// SPDX-License-Identifier: GPL-2.0-only
/* A shortage of RAM trims what the idle timer leaves. */

#include "kselftest_harness.h"
#include "lib/budgets.h"

#define STEP	(4 * MIB)

FIXTURE(pressure) {
};

FIXTURE_SETUP(pressure)
{
	if (!in_test_vm())
		SKIP(return, "this empties the machine's caches");
}

FIXTURE_TEARDOWN(pressure)
{
}

static struct poolmem *open_fragmented(uint64_t bytes, uint32_t flags, void **stragglers)
{
	struct poolmem *pool = open_pool(.budget = bytes, .flags = flags);

	run_burst_with_stragglers(pool, bytes, stragglers);
	fill_pattern(stragglers[0], 64 * KIB, bytes);
	require(stats_of(pool).resident_bytes >= bytes);
	return pool;
}

TEST_F(pressure, drop_caches_trims)
{
	void *kept[16], *stragglers[16];
	struct poolmem *untrimmed = open_fragmented(32 * MIB, POOLMEM_NO_TRIM, kept);
	struct poolmem *pool = open_fragmented(32 * MIB, 0, stragglers);

	ASSERT_EQ(0, write_text("2", "/proc/sys/vm/drop_caches"));
	EXPECT_TRUE(eventually(stats_of(pool).resident_bytes <= 2 * MIB));
	EXPECT_TRUE(has_pattern(stragglers[0], 64 * KIB, 32 * MIB));
	EXPECT_GE(stats_of(untrimmed).resident_bytes, 32 * MIB);
}

static uint64_t kswapd_runs(void)
{
	return number_after("pageoutrun", read_text("/proc/vmstat"));
}

TEST_F_TIMEOUT(pressure, another_program_gets_the_free_pages, 120)
{
	const uint64_t burst = 256 * MIB;
	void *stragglers[128];
	struct poolmem *pool = open_fragmented(burst, 0, stragglers);
	uint64_t runs = kswapd_runs();

	/* If the pool keeps its RAM, this ends with the OOM killer. */
	ASSERT_EQ(0, write_text("1000", "/proc/self/oom_score_adj"));
	while (stats_of(pool).resident_bytes > burst / 2) {
		take_private_ram(STEP);
		/* Trimming is left to a worker, which a busy host may keep waiting. */
		if (kswapd_runs() != runs)
			usleep(100000);
		runs = kswapd_runs();
	}
	EXPECT_TRUE(eventually(stats_of(pool).resident_bytes <= burst / 8));
	EXPECT_TRUE(has_pattern(stragglers[0], 64 * KIB, burst));
}

TEST_HARNESS_MAIN
