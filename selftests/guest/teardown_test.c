// SPDX-License-Identifier: GPL-2.0-only
/* Shapes for which a careless teardown would take quadratic time. */

#include <kselftest_harness.h>

#include "lib/knobs.h"
#include "lib/sharing.h"

#define HANG_SECONDS	100
#define TRACING		"/sys/kernel/tracing"

FIXTURE(teardown) {
	struct poolmem *pool;
};

FIXTURE_SETUP(teardown)
{
	self->pool = open_pool(.budget = 256 * MIB);
}

FIXTURE_TEARDOWN(teardown)
{
	knobs_restore();
	EXPECT_EQ(0, poolmem_free_all(self->pool));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

static void add_parents(struct poolmem *pool, void *child, unsigned int count)
{
	while (count--)
		require(!poolmem_link(pool, must_alloc(pool, 16), child));
}

/* Each closer looks below all its parents for I/O, and must not lose its place to another. */
TEST_F_TIMEOUT(teardown, of_clients_that_close_together, HANG_SECONDS)
{
	const unsigned int count = scaled(200000);
	void *hub = must_alloc(self->pool, 16);
	pid_t closers[3];

	for (unsigned int i = 0; i < count; i++) {
		void *leaf = must_alloc(self->pool, 16);

		ASSERT_EQ(0, poolmem_link(self->pool, hub, leaf));
		ASSERT_EQ(0, poolmem_free(self->pool, leaf));
	}
	add_parents(self->pool, hub, count);

	for (size_t i = 0; i < ARRAY_SIZE(closers); i++)
		closers[i] = spawn(pause());
	ASSERT_EQ(1 + ARRAY_SIZE(closers), stats_of(self->pool).clients);
	for (size_t i = 0; i < ARRAY_SIZE(closers); i++)
		ASSERT_EQ(0, kill(closers[i], SIGKILL));
	for (size_t i = 0; i < ARRAY_SIZE(closers); i++)
		EXPECT_EQ(128 + SIGKILL, wait_for(closers[i]));
}

TEST_F_TIMEOUT(teardown, of_many_parents_of_one_large_buffer, HANG_SECONDS)
{
	const size_t size = 64 * MIB;

	if (in_test_vm())
		knob_set("/sys/kernel/mm/transparent_hugepage/shmem_enabled", "deny");
	add_parents(self->pool, touch_pages(must_alloc(self->pool, size), size), scaled(200000));
	EXPECT_EQ(0, status_of(require(poolmem_fd(self->pool) >= 0)));
}

static uint64_t queue_walks_in_free_all(struct poolmem *pool)
{
	uint64_t walks;

	require(!write_text("p:walk poolmem_waiters_serve", TRACING "/kprobe_events"));
	require(!write_text("1", TRACING "/events/kprobes/walk/enable"));
	require(!poolmem_free_all(pool));
	require(!write_text("0", TRACING "/events/kprobes/walk/enable"));
	walks = number_after("walk", read_text(TRACING "/kprobe_profile"));
	require(!write_text("-:walk", TRACING "/kprobe_events"));
	return walks;
}

TEST_F(teardown, does_not_walk_the_waiters_for_each_buffer)
{
	struct poolmem *producers[] = {
		guest_of(self->pool, .limit = MIB), guest_of(self->pool, .limit = MIB),
	};
	uint64_t walks;
	int ends[2];

	if (!in_test_vm() || access(TRACING "/kprobe_events", F_OK))
		SKIP(return, "it needs the guest and a kernel with kprobes: KERNEL=6.1 or 6.12");

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	for (int i = 0; i < 1000; i++) {
		send_buffer(producers[i % 2], ends[1], must_alloc(producers[i % 2], 16));
		ASSERT_NE(NULL, receive_buffer(self->pool, ends[0]));
	}
	ASSERT_EQ(0, poolmem_watch(self->pool, 256 * MIB));
	ASSERT_EQ(1, stats_of(self->pool).waiters);

	walks = queue_walks_in_free_all(self->pool);
	EXPECT_LT(0, walks);
	EXPECT_GT(10, walks);
	EXPECT_EQ(0, stats_of(self->pool).waiters);
}

TEST_HARNESS_MAIN
