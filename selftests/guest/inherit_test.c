// SPDX-License-Identifier: GPL-2.0-only
/* A fork's child gets nothing of a handle that has POOLMEM_NO_INHERIT. */

#include <kselftest_harness.h>
#include <poolmem/segment.h>

#include "lib/sharing.h"

#define SIZE	1024

FIXTURE(no_inherit) {
	struct place place;
	struct poolmem *pool;
	struct poolmem_message message;
};

FIXTURE_VARIANT(no_inherit) {
	bool is_invited;
	const char *leaks;
};

FIXTURE_VARIANT_ADD(no_inherit, opened) { false, "off" };
FIXTURE_VARIANT_ADD(no_inherit, accepted) { true, "off" };
FIXTURE_VARIANT_ADD(no_inherit, with_leak_detection) { false, "all" };

FIXTURE_SETUP(no_inherit)
{
	const struct poolmem_options options = { .budget = 64 * MIB, .flags = POOLMEM_NO_INHERIT };

	setenv("POOLMEM_LEAKS", variant->leaks, 1);
	make_place(&self->place);
	if (variant->is_invited) {
		struct poolmem *host = open_pool_at(self->place.path, NULL);

		self->pool = poolmem_accept(poolmem_invite(host, O_RDWR, NULL), &options);
		ASSERT_NE(NULL, self->pool);
		poolmem_close(host);
	} else {
		self->pool = open_pool_at(self->place.path, &options);
	}
	churn(self->pool, SIZE);
	self->message = make_message(self->pool, SIZE, 1);
}

FIXTURE_TEARDOWN(no_inherit)
{
	if (self->pool) {
		check_and_free(self->pool, self->message);
		EXPECT_TRUE(ends_up_empty(self->pool));
	}
	poolmem_close(self->pool);
	remove_place(&self->place);
}

static void fail_every_call(struct poolmem *pool, struct poolmem_message message, int *ends)
{
	struct poolmem_stats stats;
	size_t length;

	require(null_error_of(poolmem_alloc(pool, SIZE)) == EBADF);
	require(null_error_of(poolmem_realloc(pool, message.buffer, SIZE)) == EBADF);
	require(null_error_of(poolmem_usable_size(pool, message.buffer)) == EBADF);
	require(error_of(poolmem_free(pool, message.buffer)) == EBADF);
	require(error_of(poolmem_free(pool, message.buffer)) == EBADF);
	require(error_of(poolmem_retain(pool, message.buffer)) == EBADF);
	require(send_error(pool, ends[1], message, 0) == EBADF);
	require(error_of(poolmem_recv(pool, ends[0], &message, 1, 0)) == EBADF);
	require(error_of(poolmem_invite(pool, O_RDWR, NULL)) == EBADF);
	require(error_of(poolmem_free_all(pool)) == EBADF);
	require(error_of(poolmem_get_stats(pool, &stats)) == EBADF);
	require(null_error_of(poolmem_report(pool, POOLMEM_RECORDS_DERIVED, &length)) == EBADF);
	require(error_of(poolmem_report_leaks(pool, STDERR_FILENO)) == EBADF);
	require(error_of(poolmem_fd(pool)) == EBADF);
}

static void fail_and_close(struct poolmem *pool, struct poolmem_message message, int *ends)
{
	fail_every_call(pool, message, ends);
	require(!status_of(fail_every_call(pool, message, ends)));
	poolmem_close(pool);
	churn(open_pool(), SIZE);
}

TEST_F(no_inherit, calls_fail_in_children_and_grandchildren)
{
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	EXPECT_EQ(0, status_of(fail_and_close(self->pool, self->message, ends)));
	churn(self->pool, SIZE);
}

static bool has_shared_mapping_at(pid_t pid, const void *start)
{
	char prefix[32], access[5] = "";
	const char *line;

	snprintf(prefix, sizeof(prefix), "\n%08jx-", (uintmax_t)(uintptr_t)start);
	line = strstr(read_text("/proc/%d/maps", pid), prefix);
	return line && sscanf(line, "%*s %4s", access) == 1 && access[3] == 's';
}

TEST_F(no_inherit, an_idle_child_keeps_nothing_alive)
{
	const pid_t child = spawn(raise(SIGSTOP));
	const void *base = poolmem_base(self->pool);

	ASSERT_TRUE(has_stopped(child));
	EXPECT_EQ(1, stats_of(self->pool).clients);
	EXPECT_TRUE(has_shared_mapping_at(getpid(), base));
	EXPECT_FALSE(has_shared_mapping_at(child, base));

	check_and_free(self->pool, self->message);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	poolmem_close(self->pool);
	self->pool = NULL;
	EXPECT_TRUE(eventually(open_error(self->place.path, O_RDONLY) == ENOENT));
	kill_and_wait(child);
}

TEST_F(no_inherit, other_handles_are_still_inherited)
{
	struct poolmem *guest = guest_of(self->pool);
	const struct poolmem_message message = make_message(guest, SIZE, 2);

	EXPECT_EQ(0, status_of(check_and_free(guest, message)));
	check_and_free(guest, message);
	poolmem_close(guest);
}

static void wipe(void *memory, size_t size, void *owner __attribute__((unused)))
{
	memset(memory, 0xff, size);
}

TEST_F(no_inherit, a_childs_cleanup_callback_cannot_reach_the_parents_memory)
{
	const struct poolmem_segment_options options = { .cleanup = wipe };
	struct poolmem_segment segment;

	ASSERT_EQ(0, poolmem_segment_alloc(&segment, self->pool, SIZE, &options));
	fill_pattern(poolmem_segment_data(&segment), SIZE, 3);
	EXPECT_EQ(0, status_of(require(!poolmem_segment_free(&segment))));
	EXPECT_TRUE(has_pattern(poolmem_segment_data(&segment), SIZE, 3));
	EXPECT_EQ(0, poolmem_segment_free(&segment));
}

TEST_HARNESS_MAIN
