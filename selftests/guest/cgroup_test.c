// SPDX-License-Identifier: GPL-2.0-only
/* Pools and memory cgroups. */

#include <sys/sysinfo.h>

#include "kselftest_harness.h"
#include "lib/cgroups.h"

#define MOST_OF_IT	(48 * MIB)

FIXTURE(cgroup) {
};

FIXTURE_SETUP(cgroup)
{
	if (!make_cgroups(64 * MIB))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	EXPECT_TRUE(remove_cgroups());
}

static pid_t fork_into_cgroup(void)
{
	const pid_t child = fork_tied();

	if (!child)
		enter_cgroup(INNER);
	return child;
}

TEST_F(cgroup, default_budget_is_half_of_the_tightest_limit)
{
	struct sysinfo machine;

	ASSERT_EQ(0, sysinfo(&machine));
	EXPECT_EQ(machine.totalram * machine.mem_unit / 2, stats_of(open_pool()).budget_bytes);

	enter_cgroup(INNER);
	EXPECT_EQ(32 * MIB, stats_of(open_pool()).budget_bytes);
	ASSERT_EQ(0, write_text("40M", INNER "/memory.max"));
	EXPECT_EQ(20 * MIB, stats_of(open_pool()).budget_bytes);
	ASSERT_EQ(0, write_text("32M", INNER "/memory.high"));
	EXPECT_EQ(16 * MIB, stats_of(open_pool()).budget_bytes);
	EXPECT_EQ(GIB, stats_of(open_pool(.budget = GIB)).budget_bytes);
}

TEST_F(cgroup, default_budget_can_be_used_up)
{
	struct poolmem *pool;

	enter_cgroup(INNER);
	pool = open_pool();
	alloc_burst(pool, 64 * KIB, 32 * MIB / (64 * KIB));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(pool, 1)));
	EXPECT_TRUE(eventually(shmem_in(INNER) >= 32 * MIB));
}

/* The successor needs the RAM for something else, so reuse does not save it. */
static bool successor_survives(void)
{
	const pid_t successor = fork_into_cgroup();

	if (!successor)
		_exit(!take_private_ram(MOST_OF_IT));
	return !wait_for(successor);
}

TEST_F(cgroup, restart_after_a_clean_exit)
{
	struct poolmem *pool = open_pool();
	const pid_t predecessor = fork_into_cgroup();

	if (!predecessor) {
		run_burst(pool, MOST_OF_IT / 2, 1);
		run_burst(pool, 4 * KIB, MOST_OF_IT / (4 * KIB));
		_exit(0);
	}
	ASSERT_EQ(0, wait_for(predecessor));
	EXPECT_TRUE(successor_survives());
}

TEST_F(cgroup, restart_after_a_crash)
{
	struct poolmem *pool = open_pool();
	const pid_t predecessor = fork_into_cgroup();

	if (!predecessor) {
		alloc_burst(pool, MIB, MOST_OF_IT / MIB);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, wait_for(predecessor));
	EXPECT_TRUE(successor_survives());
}

TEST_F(cgroup, restart_while_a_consumer_holds_a_few_buffers)
{
	struct poolmem *pool = open_pool();
	pid_t predecessor;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(pool, ends, 0, NULL));
	predecessor = fork_into_cgroup();
	if (!predecessor) {
		void *stragglers[MOST_OF_IT / (2 * MIB)];

		run_burst_with_stragglers(pool, MOST_OF_IT, stragglers);
		for (size_t i = 0; i < ARRAY_SIZE(stragglers); i++)
			send_buffer(pool, ends[1], stragglers[i]);
		_exit(0);
	}
	ASSERT_EQ(0, wait_for(predecessor));
	EXPECT_TRUE(successor_survives());
}

/* The consumer keeps a buffer in each 2 MiB, so that the idle timer cannot take the credit. */
TEST_F(cgroup, restart_after_a_consumer_frees_what_was_sent)
{
	const size_t size = 256 * KIB, count = MOST_OF_IT / size;
	struct poolmem *pool = open_pool();
	pid_t predecessor;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(pool, ends, 0, NULL));
	predecessor = fork_into_cgroup();
	if (!predecessor) {
		for (size_t i = 0; i < count; i++)
			send_buffer(pool, ends[1], touch_pages(must_alloc(pool, size), size));
		_exit(0);
	}
	ASSERT_EQ(0, wait_for(predecessor));
	for (size_t i = 0; i < count; i++) {
		void *buffer = receive_buffer(pool, ends[0]);

		if (poolmem_offset(pool, buffer) % (2 * MIB))
			ASSERT_EQ(0, poolmem_free(pool, buffer));
	}
	ASSERT_TRUE(eventually(shmem_in(INNER) < MOST_OF_IT / 4));
	EXPECT_TRUE(successor_survives());
}

static void fork_with_many_holds(struct poolmem *pool)
{
	for (int i = 0; i < 20000; i++)
		must_alloc(pool, 16);
	enter_cgroup(INNER);
	require(take_private_ram(8 * MIB));
	raise(SIGSTOP);
	_exit(raw(poolmem_fd(pool), FORK, plain) < 0);
}

/* Over memory.high, the kernel makes an allocation sleep for seconds. */
TEST_F_TIMEOUT(cgroup, a_throttled_client_does_not_sleep_on_the_pools_locks, 120)
{
	struct poolmem *pool = open_pool();
	const pid_t client = fork_tied();
	bool was_throttled = false;
	int status;

	if (!client)
		fork_with_many_holds(pool);
	ASSERT_TRUE(has_stopped(client));
	ASSERT_EQ(0, write_text("1M", INNER "/memory.high"));
	ASSERT_EQ(0, kill(client, SIGCONT));
	for (; !waitpid(client, &status, WNOHANG); usleep(10000)) {
		const char *stack = read_text("/proc/%d/stack", client);

		if (stack && strstr(stack, "handle_over_high")) {
			was_throttled = true;
			ASSERT_EQ(NULL, strstr(stack, "poolmem_hold_add"));
		}
	}
	EXPECT_TRUE(was_throttled);
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
