// SPDX-License-Identifier: GPL-2.0-only
/* Who holds what: counting references, dropping them all, and tables that are full. */

#include <kselftest_harness.h>

#include "lib/knobs.h"
#include "lib/sharing.h"

#define SIZE		1024
#define ONLY_IN_GUEST	"it changes a module parameter, so only in the guest"

FIXTURE(holder) {
	struct poolmem *pool, *other;
	struct poolmem_message message;
	int sender, receiver;
};

FIXTURE_VARIANT(holder) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(holder, cached) {};
FIXTURE_VARIANT_ADD(holder, plain) { POOLMEM_NO_CACHE };

FIXTURE_SETUP(holder)
{
	self->pool = open_pool(.budget = 32 * MIB, .arenas = 1, .flags = variant->flags);
	self->other = guest_of(self->pool);
	self->message = make_message(self->pool, SIZE, 1);
	self->sender = open_end(self->pool, "frames", O_WRONLY);
	self->receiver = open_end(self->other, "frames", O_RDONLY);
}

FIXTURE_TEARDOWN(holder)
{
	knobs_restore();
	EXPECT_TRUE(books_are_right(self->pool));
}

/* The library counts up to 94 references itself, and then leaves it to the kernel. */
TEST_F(holder, every_retain_takes_one_free)
{
	static const unsigned int counts[] = { 1, 2, 93, 94, 95, 96, 101, 1000, 1 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const struct poolmem_message message = make_message(self->pool, SIZE, i);

		for (unsigned int held = 1; held < counts[i]; held++)
			ASSERT_EQ(0, poolmem_retain(self->pool, message.buffer));
		for (unsigned int held = counts[i]; held > 1; held--)
			ASSERT_EQ(0, poolmem_free(self->pool, message.buffer));
		churn(self->pool, SIZE);
		EXPECT_EQ(2 * SIZE, stats_of(self->pool).used_bytes);
		check_and_free(self->pool, message);
		EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, message.buffer)));
		EXPECT_EQ(EINVAL, error_of(poolmem_retain(self->pool, message.buffer)));
		EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	}
}

TEST_F(holder, every_receipt_takes_one_free)
{
	struct poolmem_message got;

	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(0, send_error(self->pool, self->sender, self->message, POOLMEM_KEEP));
		got = receive(self->other, self->receiver);
	}
	check_and_free(self->pool, self->message);
	for (int i = 0; i < 200; i++) {
		ASSERT_EQ(SIZE, stats_of(self->pool).used_bytes);
		check_and_free(self->other, got);
	}
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->other, got.buffer)));
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(holder, a_stranger_can_neither_free_nor_retain)
{
	const uint64_t offset = poolmem_offset(self->pool, self->message.buffer);
	void *buffer = poolmem_address(self->other, offset);
	const int fd = poolmem_fd(self->other);

	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->other, buffer)));
	EXPECT_EQ(EINVAL, error_of(poolmem_retain(self->other, buffer)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = offset)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, RETAIN, buffer, .offset = offset)));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	check_and_free(self->pool, self->message);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(holder, free_all_drops_only_the_callers_references)
{
	void *parent = must_alloc(self->pool, 100), *child = must_alloc(self->pool, 20 * MIB);

	ASSERT_EQ(0, send_error(self->pool, self->sender, self->message, POOLMEM_KEEP));
	ASSERT_EQ(0, poolmem_link(self->pool, parent, child));
	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, poolmem_retain(self->pool, parent));
	ASSERT_EQ(0, poolmem_reserve(self->pool, MIB, 0));
	churn(self->pool, SIZE);

	ASSERT_EQ(0, poolmem_free_all(self->pool));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	EXPECT_EQ(0, stats_of(self->pool).cached_bytes);
	EXPECT_EQ(0, stats_of(self->pool).reserved_bytes);
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, parent)));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, self->message.buffer)));
	churn(self->pool, SIZE);
	EXPECT_EQ(1, consume(self->other, self->receiver));
}

static void checksum_until_the_end(struct poolmem *pool, int receiver, int sender)
{
	struct poolmem_message held = {}, next;

	close(sender);
	for (;;) {
		const ssize_t count = poolmem_recv(pool, receiver, &next, 1, 0);

		require(count >= 0);
		check_and_free(pool, held);
		if (!count)
			return;
		held = next;
		require(is_intact(held));
	}
}

/* The holder keeps each buffer until the next comes, so a whole churn falls between its checks. */
TEST_F_TIMEOUT(holder, the_owner_frees_and_churns_under_another_holder, 120)
{
	const pid_t holder = spawn(checksum_until_the_end(self->other, self->receiver,
							  self->sender));

	check_and_free(self->pool, self->message);
	for (unsigned int round = 0; round < scaled(100); round++) {
		const size_t size = 16 << round / 2 % 13;
		const struct poolmem_message message = make_message(self->pool, size, round);

		ASSERT_EQ(0, send_error(self->pool, self->sender, message, POOLMEM_KEEP));
		check_and_free(self->pool, message);
		churn(self->pool, size);
		if (round % 10 == 9)
			ASSERT_EQ(0, poolmem_trim(self->pool));
	}
	close(self->sender);
	EXPECT_EQ(0, wait_for(holder));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

static bool set_cap(const char *path, uint64_t value)
{
	if (in_test_vm())
		knob_set_number(path, value);
	return in_test_vm();
}

TEST_F(holder, a_full_table_of_references)
{
	struct poolmem_message got[3];

	if (!set_cap(MODULE_KNOB("max_references"), 2))
		SKIP(return, ONLY_IN_GUEST);
	ASSERT_EQ(0, poolmem_trim(self->pool));
	ASSERT_EQ(0, poolmem_retain(self->pool, self->message.buffer));
	EXPECT_EQ(ENOSPC, error_of(poolmem_retain(self->pool, self->message.buffer)));
	EXPECT_EQ(ENOSPC, null_error_of(poolmem_alloc(self->pool, SIZE)));

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, send_error(self->pool, self->sender, self->message, POOLMEM_KEEP));
	ASSERT_EQ(2, poolmem_recv(self->other, self->receiver, got, 3, 0));
	EXPECT_EQ(ENOSPC, error_of(poolmem_recv(self->other, self->receiver, got, 1, 0)));
	check_and_free(self->other, got[0]);
	check_and_free(self->other, got[1]);
	EXPECT_EQ(1, consume(self->other, self->receiver));
	check_and_free(self->pool, self->message);
	check_and_free(self->pool, self->message);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(holder, a_full_table_of_links)
{
	void *first = must_alloc(self->pool, SIZE), *second = must_alloc(self->pool, SIZE);

	if (!set_cap(MODULE_KNOB("max_links"), 1))
		SKIP(return, ONLY_IN_GUEST);
	ASSERT_EQ(0, poolmem_link(self->pool, first, self->message.buffer));
	EXPECT_EQ(ENOSPC, error_of(poolmem_link(self->pool, second, self->message.buffer)));
	ASSERT_EQ(0, poolmem_free(self->pool, first));
	EXPECT_EQ(2 * SIZE, stats_of(self->pool).used_bytes);
	EXPECT_EQ(0, poolmem_link(self->pool, second, self->message.buffer));
}

TEST_F(holder, a_full_table_of_channels)
{
	int ends[2];

	if (!set_cap(MODULE_KNOB("max_channels"), 1))
		SKIP(return, ONLY_IN_GUEST);
	EXPECT_EQ(ENOSPC, error_of(poolmem_channel_open(self->pool, "more", O_RDONLY, NULL)));
	EXPECT_EQ(ENOSPC, error_of(poolmem_channel_pair(self->pool, ends, 0, NULL)));
	close(open_end(self->pool, "frames", O_RDONLY));
	close(self->sender);
	close(self->receiver);
	EXPECT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
}

TEST_F(holder, a_full_table_of_clients)
{
	if (!set_cap(MODULE_KNOB("max_clients"), 2))
		SKIP(return, ONLY_IN_GUEST);
	EXPECT_EQ(ENOSPC, error_of(poolmem_invite(self->pool, O_RDWR, NULL)));
	EXPECT_EQ(ENOSPC, error_of(raw(poolmem_fd(self->pool), FORK, plain)));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	poolmem_close(self->other);
	EXPECT_EQ(0, error_of(poolmem_invite(self->pool, O_RDWR, NULL)));
}

TEST_F(holder, a_full_table_of_pools)
{
	if (!set_cap(MODULE_KNOB("max_pools"), 1))
		SKIP(return, ONLY_IN_GUEST);
	EXPECT_EQ(ENOSPC, open_error(NULL, O_RDWR));
	check_and_free(self->pool, self->message);
}

TEST_HARNESS_MAIN
