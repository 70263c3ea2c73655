// SPDX-License-Identifier: GPL-2.0-only
/* A shortage of RAM trims what the idle timer leaves. */

#include <linux/loop.h>

#include "kselftest_harness.h"
#include "lib/cgroups.h"
#include "lib/knobs.h"

#define STEP		(4 * MIB)
#define STALL_MS	2000

FIXTURE(pressure) {
};

FIXTURE_SETUP(pressure)
{
	if (!in_test_vm())
		SKIP(return, "this empties the machine's caches");
}

FIXTURE_TEARDOWN(pressure)
{
	knobs_restore();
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

static uint64_t machine_bytes(const char *name)
{
	return number_after(name, read_text("/proc/meminfo")) * KIB;
}

/* As in a data loader: reclaim runs all the time, but finds plenty to drop. */
static bool steady_load_is_left_alone(int disk)
{
	struct poolmem *pool = open_pool();
	char *input = take_private_ram(STEP);

	for (const uint64_t runs = kswapd_runs(); kswapd_runs() < runs + 4;) {
		const uint64_t start = now_ms(), trims = stats_of(pool).trims;

		require(read(disk, input, STEP) == STEP);
		run_burst(pool, 38535168, 1);
		/* After a long stall, the idle timer is right to trim. */
		if (stats_of(pool).trims != trims && now_ms() - start < STALL_MS)
			return false;
	}
	poolmem_close(pool);
	return true;
}

/* One test has both degrees of pressure, since filling RAM is slow. */
TEST_F_TIMEOUT(pressure, shortage_trims_and_a_full_page_cache_does_not, 200)
{
	const uint64_t burst = 256 * MIB;
	const int disk = open_blank_disk();
	void *stragglers[128];
	struct poolmem *pool = open_fragmented(burst, 0, stragglers);

	/* A boost counts against available memory, and could make the shortage real too soon. */
	knob_set("/proc/sys/vm/watermark_boost_factor", "0");
	/* If the pool keeps its RAM, this ends with the OOM killer. */
	ASSERT_EQ(0, write_text("1000", "/proc/self/oom_score_adj"));
	while (machine_bytes("MemAvailable:") > machine_bytes("MemTotal:") / 4)
		take_private_ram(STEP);
	EXPECT_TRUE(steady_load_is_left_alone(disk));
	EXPECT_GE(stats_of(pool).resident_bytes, burst);

	while (stats_of(pool).resident_bytes > burst / 2) {
		const uint64_t runs = kswapd_runs();

		take_private_ram(STEP);
		/* Trimming is left to a worker, which a busy host may keep waiting. */
		if (kswapd_runs() != runs)
			usleep(100000);
	}
	EXPECT_TRUE(eventually(stats_of(pool).resident_bytes <= burst / 8));
	EXPECT_TRUE(has_pattern(stragglers[0], 64 * KIB, burst));
}

FIXTURE(limit) {
};

FIXTURE_SETUP(limit)
{
	if (!make_cgroups(32 * MIB))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(limit)
{
	EXPECT_TRUE(remove_cgroups());
}

TEST_F(limit, a_full_page_cache_trims_nothing)
{
	const int disk = open_blank_disk();
	void *stragglers[4];
	struct poolmem *pool;
	char *input;

	enter_cgroup(INNER);
	pool = open_fragmented(8 * MIB, 0, stragglers);
	input = take_private_ram(MIB);
	for (int i = 0; i < 64; i++) {
		ASSERT_EQ(MIB, read(disk, input, MIB));
		run_burst(pool, 64 * KIB, 16);
	}
	EXPECT_GT(number_after("\nmax ", read_text(OUTER "/memory.events")), 0);
	EXPECT_EQ(0, stats_of(pool).trims);
}

TEST_HARNESS_MAIN
