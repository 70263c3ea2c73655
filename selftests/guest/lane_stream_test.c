// SPDX-License-Identifier: GPL-2.0-only
/* Which system calls two processes make while a lane carries a stream between them. */

#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <kselftest_harness.h>

#include "lib/lanes.h"

#define DEPTH		512
#define SIZE		64
#define MESSAGES	1000000
#define IN_LOCKSTEP	100	/* messages, which is enough for the lane to begin */

FIXTURE(stream) {
	struct route route;
};

FIXTURE_SETUP(stream)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .flags = POOLMEM_NO_TRIM);

	self->route = open_route(pool, pool, .depth = DEPTH);
}

FIXTURE_TEARDOWN(stream)
{
	EXPECT_TRUE(ends_up_empty(self->route.from));
}

/* Neither side calls unless it will succeed, so the count of ioctls does not depend on speed. */
struct progress {
	_Atomic uint64_t sent, received;
};

static void send_without_sleeping(struct route *route, struct progress *progress)
{
	while (route->sent < MESSAGES) {
		while (route->sent - progress->received >= (route->sent < IN_LOCKSTEP ? 1 : DEPTH))
			sched_yield();
		send_next(route, SIZE, 1);
		progress->sent = route->sent;
	}
	/* Its exit would seal the lane, and leave the last messages to the ioctl. */
	while (progress->received < MESSAGES)
		sched_yield();
}

static void receive_without_sleeping(struct route *route, struct progress *progress)
{
	while (route->received < MESSAGES) {
		while (route->received == progress->sent)
			sched_yield();
		consume_next(route, 1);
		progress->received = route->received;
	}
}

TEST_F_TIMEOUT(stream, a_million_messages_take_under_1000_ioctls, 280)
{
	struct progress *progress = shared_memory(sizeof(*progress));
	const pid_t sender = spawn(send_without_sleeping(&self->route, progress));
	struct poolmem_stats stats;

	ASSERT_EQ(0, status_of(receive_without_sleeping(&self->route, progress)));
	ASSERT_EQ(0, wait_for(sender));
	stats = stats_of(self->route.from);
	TH_LOG("%ju messages through lanes, %ju ioctls", stats.lane_messages, stats.ioctls);
	EXPECT_GE(stats.lane_messages, MESSAGES - IN_LOCKSTEP);
	EXPECT_LT(stats.ioctls, 1000);
}

/* To the calls that docs/operations.md lists for an open handle with one thread. */
static void confine(void)
{
	static const unsigned int allowed[] = {
		SYS_ioctl, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_close, SYS_futex, SYS_brk,
		SYS_exit_group,
	};
	const size_t count = ARRAY_SIZE(allowed);
	struct sock_filter rules[ARRAY_SIZE(allowed) + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		[ARRAY_SIZE(allowed) + 1] = BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(rules), rules };

	for (size_t i = 0; i < count; i++)
		rules[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, allowed[i],
							    count - i, 0);
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

TEST_F_TIMEOUT(stream, the_manuals_seccomp_filter_allows_lanes, 120)
{
	const unsigned int count = 20 * DEPTH;
	const pid_t sender = spawn((confine(), send_next(&self->route, SIZE, count)));

	EXPECT_EQ(0, status_of((confine(), consume_next(&self->route, count))));
	EXPECT_EQ(0, wait_for(sender));
	EXPECT_GT(stats_of(self->route.from).lane_messages, count / 2);
	EXPECT_EQ(128 + SIGSYS, status_of((confine(), sched_yield())));
}

TEST_HARNESS_MAIN
