// SPDX-License-Identifier: GPL-2.0-only
/* A shortage of RAM trims what the idle timer leaves. */

#include <linux/loop.h>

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

/* Reading it fills the page cache. The device goes away when it is closed. */
static int open_blank_disk(void)
{
	const struct loop_info64 status = { .lo_flags = LO_FLAGS_AUTOCLEAR };
	char path[32];
	FILE *losetup;
	int disk;

	require(!access("/dev/loop-control", F_OK) || !system("modprobe loop"));
	losetup = popen("f=$(mktemp); truncate -s 1T $f; losetup -f --show $f; rm $f", "r");
	require(losetup && fscanf(losetup, "%31s", path) == 1 && !pclose(losetup));
	disk = open(path, O_RDONLY);
	require(disk >= 0 && !ioctl(disk, LOOP_SET_STATUS64, &status));
	return disk;
}

static uint64_t meminfo(const char *name)
{
	return number_after(name, read_text("/proc/meminfo")) * KIB;
}

/* As in a data loader: reclaim runs all the time, but finds plenty to drop. */
TEST_F_TIMEOUT(pressure, steady_load_ignores_a_full_page_cache, 120)
{
	const size_t batch = 38535168;
	struct poolmem *pool = open_pool();
	const int disk = open_blank_disk();
	char *input = take_private_ram(STEP);
	uint64_t runs;

	while (meminfo("MemAvailable:") > meminfo("MemTotal:") / 5)
		take_private_ram(STEP);

	for (runs = kswapd_runs(); kswapd_runs() < runs + 4;) {
		const uint64_t start = now_ms();

		ASSERT_EQ(STEP, read(disk, input, STEP));
		run_burst(pool, batch, 1);
		if (stats_of(pool).trims && now_ms() - start > 2000)
			SKIP(return, "the machine stalled for long enough to look idle");
	}
	EXPECT_EQ(0, stats_of(pool).trims);
}

TEST_HARNESS_MAIN
