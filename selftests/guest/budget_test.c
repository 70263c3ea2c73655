// SPDX-License-Identifier: GPL-2.0-only
/* The pool's budget, accounts and reservations. */

#include "kselftest_harness.h"
#include "lib/budgets.h"

#define BUDGET	(32 * MIB)

FIXTURE(budget) {
	struct poolmem *pool;
};

FIXTURE_SETUP(budget)
{
	self->pool = open_pool(.budget = BUDGET);
}

FIXTURE_TEARDOWN(budget)
{
	EXPECT_TRUE(books_are_right(self->pool));
	poolmem_close(self->pool);
}

static uint64_t alloc_until_refused(struct poolmem *pool, size_t size)
{
	uint64_t bytes = 0;

	while (poolmem_alloc(pool, size))
		bytes += size;
	require(errno == ENOMEM);
	return bytes;
}

static int invite_error(struct poolmem *pool, uint64_t limit, uint64_t guarantee)
{
	const struct poolmem_invite_options options = { .limit = limit, .guarantee = guarantee };

	return error_of(poolmem_invite(pool, O_RDWR, &options));
}

TEST_F(budget, all_of_it_fits_and_not_a_byte_more)
{
	static const size_t sizes[] = { 2 * KIB, 64 * KIB, MIB, 16 * MIB, BUDGET };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct poolmem_stats before;

		ASSERT_EQ(BUDGET, alloc_until_refused(self->pool, sizes[i]));
		before = stats_of(self->pool);
		EXPECT_EQ(BUDGET, before.used_bytes);

		EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(self->pool, 1)));
		EXPECT_EQ(BUDGET, stats_of(self->pool).used_bytes);
		EXPECT_EQ(before.failures + 1, stats_of(self->pool).failures);
		ASSERT_EQ(0, poolmem_free_all(self->pool));
	}
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(self->pool, BUDGET + 1)));
	EXPECT_EQ(BUDGET, stats_of(self->pool).peak_bytes);
}

TEST_F(budget, buffers_are_charged_by_class)
{
	const size_t usable = poolmem_usable_size(self->pool, must_alloc(self->pool, MIB + 1));

	EXPECT_GT(usable, MIB + 1);
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - usable));
}

TEST_F(budget, refused_batch_takes_nothing)
{
	void *buffers[BUDGET / MIB + 1];

	EXPECT_EQ(ENOMEM, error_of(poolmem_alloc_batch(self->pool, MIB, buffers,
						       ARRAY_SIZE(buffers), NULL)));
	EXPECT_EQ(0, poolmem_alloc_batch(self->pool, MIB, buffers, BUDGET / MIB, NULL));
}

TEST_F(budget, reservations_count_like_buffers)
{
	ASSERT_EQ(0, poolmem_reserve(self->pool, BUDGET - MIB, 0));
	EXPECT_EQ(BUDGET - MIB, stats_of(self->pool).reserved_bytes);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	EXPECT_EQ(0, stats_of(self->pool).resident_bytes);
	EXPECT_EQ(MIB, alloc_until_refused(self->pool, 64 * KIB));
	EXPECT_EQ(ENOMEM, error_of(poolmem_reserve(self->pool, 1, 0)));

	ASSERT_EQ(0, poolmem_unreserve(self->pool, 2 * MIB));
	EXPECT_EQ(2 * MIB, alloc_until_refused(self->pool, 64 * KIB));
}

TEST_F(budget, vast_reservations_do_not_wrap)
{
	ASSERT_EQ(0, poolmem_reserve(self->pool, 1, 0));
	EXPECT_EQ(ENOMEM, error_of(poolmem_reserve(self->pool, UINT64_MAX, 0)));
	EXPECT_EQ(ENOMEM, error_of(poolmem_reserve(self->pool, INT64_MAX, FOR_EVER)));
	EXPECT_EQ(ENOMEM, invite_error(self->pool, 0, UINT64_MAX));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - 1));
}

TEST_F(budget, releasing_too_much_credits_nothing)
{
	struct poolmem *sharer = guest_of(self->pool);
	void *buffer = must_alloc(self->pool, MIB);

	ASSERT_EQ(0, poolmem_reserve(self->pool, MIB, 0));
	EXPECT_EQ(ERANGE, error_of(poolmem_unreserve(self->pool, MIB + 1)));
	EXPECT_EQ(ERANGE, error_of(poolmem_unreserve(self->pool, UINT64_MAX)));
	EXPECT_EQ(ERANGE, error_of(poolmem_unreserve(sharer, 1)));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - 2 * MIB));

	EXPECT_EQ(0, poolmem_free(self->pool, buffer));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->pool, buffer)));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - MIB));
}

TEST_F(budget, releasing_one_owner_leaves_the_others)
{
	struct poolmem *owners[] = { self->pool, guest_of(self->pool), guest_of(self->pool) };
	void *buffers[ARRAY_SIZE(owners)];

	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		buffers[i] = must_alloc(owners[i], MIB);
		fill_pattern(buffers[i], MIB, i);
		ASSERT_EQ(0, poolmem_reserve(owners[i], 2 * MIB, 0));
	}

	ASSERT_EQ(0, poolmem_free_all(owners[1]));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - 6 * MIB));
	poolmem_close(owners[2]);
	EXPECT_TRUE(eventually(has_room_for_exactly(self->pool, BUDGET - 3 * MIB)));

	EXPECT_EQ(2 * MIB, stats_of(self->pool).reserved_bytes);
	EXPECT_TRUE(has_pattern(buffers[0], MIB, 0));
	EXPECT_EQ(0, poolmem_free(self->pool, buffers[0]));
}

TEST_F(budget, limit_binds_only_its_account)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 4 * MIB);

	EXPECT_EQ(4 * MIB, alloc_until_refused(limited, 4 * KIB));
	EXPECT_EQ(ENOMEM, error_of(poolmem_reserve(limited, 1, 0)));
	EXPECT_EQ(BUDGET - 4 * MIB, alloc_until_refused(self->pool, MIB));
}

TEST(limit_and_guarantee_at_open)
{
	char path[] = "/tmp/poolmem-budget-XXXXXX";
	const struct poolmem_options too_much = { .guarantee = BUDGET - MIB + 1 };
	struct poolmem *first, *second;

	ASSERT_EQ(0, close(mkstemp(path)));
	first = open_pool_at(path, &(struct poolmem_options){
		.budget = BUDGET, .limit = 4 * MIB, .guarantee = MIB });
	second = open_pool_at(path, NULL);
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_open(path, O_RDWR, &too_much)));
	unlink(path);

	EXPECT_TRUE(has_room_for_exactly(first, 4 * MIB));
	EXPECT_TRUE(has_room_for_exactly(second, BUDGET - MIB));
}

TEST_F(budget, guarantee_cannot_be_taken)
{
	struct poolmem *assured = guest_of(self->pool, .guarantee = 4 * MIB);

	EXPECT_TRUE(has_room_for_exactly(assured, BUDGET));
	EXPECT_EQ(BUDGET - 4 * MIB, alloc_until_refused(self->pool, MIB));
	EXPECT_EQ(4 * MIB, alloc_until_refused(assured, 64 * KIB));

	ASSERT_EQ(0, poolmem_free_all(assured));
	EXPECT_TRUE(has_room_for_exactly(self->pool, 0));
	poolmem_close(assured);
	EXPECT_TRUE(eventually(has_room_for_exactly(self->pool, 4 * MIB)));
}

TEST_F(budget, guarantee_must_fit)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 4 * MIB);

	must_alloc(self->pool, MIB);
	EXPECT_EQ(ENOMEM, invite_error(self->pool, 0, BUDGET - MIB + 1));
	EXPECT_EQ(ENOMEM, invite_error(limited, 0, 4 * MIB + 1));
	EXPECT_EQ(EINVAL, invite_error(self->pool, MIB, MIB + 1));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - MIB));
}

TEST_F(budget, nested_limits_all_bind)
{
	struct poolmem *outer = guest_of(self->pool, .limit = 8 * MIB);
	struct poolmem *left = guest_of(outer, .limit = 6 * MIB);
	struct poolmem *right = guest_of(outer, .limit = 6 * MIB);

	EXPECT_EQ(6 * MIB, alloc_until_refused(left, MIB));
	EXPECT_EQ(2 * MIB, alloc_until_refused(right, MIB));
	EXPECT_TRUE(has_room_for_exactly(outer, 0));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - 8 * MIB));

	ASSERT_EQ(0, poolmem_free_all(left));
	EXPECT_TRUE(has_room_for_exactly(right, 4 * MIB));
}

TEST_F(budget, nested_guarantees_count_once)
{
	struct poolmem *outer = guest_of(self->pool, .guarantee = 8 * MIB);
	struct poolmem *inner = guest_of(outer, .guarantee = 3 * MIB);

	EXPECT_EQ(BUDGET - 8 * MIB, alloc_until_refused(self->pool, MIB));
	EXPECT_TRUE(has_room_for_exactly(outer, 5 * MIB));
	EXPECT_TRUE(has_room_for_exactly(inner, 8 * MIB));

	/* The outer account lasts as long as one inside it has a client. */
	poolmem_close(outer);
	EXPECT_TRUE(has_room_for_exactly(self->pool, 0));
	EXPECT_TRUE(has_room_for_exactly(inner, 8 * MIB));
	poolmem_close(inner);
	EXPECT_TRUE(eventually(has_room_for_exactly(self->pool, 8 * MIB)));
}

TEST_F(budget, nesting_is_capped)
{
	struct poolmem *innermost = self->pool;

	for (int depth = 1; depth < POOLMEM_MAX_NESTING; depth++)
		innermost = guest_of(innermost, .limit = BUDGET - depth * MIB);
	EXPECT_EQ(ENOSPC, invite_error(innermost, MIB, MIB));
	EXPECT_TRUE(has_room_for_exactly(innermost, BUDGET - (POOLMEM_MAX_NESTING - 1) * MIB));
}

TEST_F(budget, inviting_does_not_escape_a_limit)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 4 * MIB);

	must_alloc(limited, MIB);
	EXPECT_TRUE(has_room_for_exactly(guest_of(limited), 3 * MIB));
	EXPECT_TRUE(has_room_for_exactly(guest_of(limited, .limit = BUDGET), 3 * MIB));
	EXPECT_TRUE(has_room_for_exactly(guest_of(limited, .guarantee = MIB), 3 * MIB));
}

TEST_F(budget, forking_does_not_escape_a_limit)
{
	struct poolmem *limited = guest_of(self->pool, .limit = 4 * MIB);
	pid_t child;

	must_alloc(limited, MIB);
	ASSERT_EQ(0, poolmem_reserve(limited, MIB, 0));
	child = fork_tied();
	if (!child) {
		require(error_of(poolmem_unreserve(limited, 1)) == ERANGE);
		require(!poolmem_free_all(limited));
		require(alloc_until_refused(limited, MIB) == 2 * MIB);
		raise(SIGSTOP);
	}
	ASSERT_TRUE(has_stopped(child));
	EXPECT_TRUE(has_room_for_exactly(limited, 0));
	kill_and_wait(child);
	EXPECT_TRUE(eventually(has_room_for_exactly(limited, 2 * MIB)));
}

TEST_F(budget, sending_does_not_escape_a_limit)
{
	struct poolmem *producer = guest_of(self->pool, .limit = 4 * MIB);
	struct poolmem *consumer = guest_of(self->pool, .limit = MIB);
	void *received = hand_over(producer, must_alloc(producer, 3 * MIB), consumer);

	EXPECT_TRUE(has_room_for_exactly(producer, MIB));
	EXPECT_TRUE(has_room_for_exactly(consumer, MIB));
	ASSERT_EQ(0, poolmem_free(consumer, received));
	EXPECT_TRUE(has_room_for_exactly(producer, 4 * MIB));
}

/* Returns whether the pool has an account without clients. */
static bool find_dead_account(struct poolmem *pool, struct poolmem_account_record *found)
{
	size_t length;
	char *report = poolmem_report(pool, 1 << POOLMEM_RECORD_ACCOUNT, &length);
	bool any = false;

	require(report);
	for (size_t at = 0; !any && at < length; at += found->record.length) {
		memcpy(found, report + at, sizeof(*found));
		any = !found->clients;
	}
	free(report);
	return any;
}

TEST_F(budget, account_outlives_its_allocator)
{
	struct poolmem *outer = guest_of(self->pool, .limit = 8 * MIB);
	struct poolmem_account_record account;
	void *orphan;
	pid_t child;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	child = fork_tied();
	if (!child) {
		struct poolmem *producer = guest_of(outer, .guarantee = 4 * MIB);

		send_buffer(producer, ends[1], must_alloc(producer, MIB));
		must_alloc(producer, MIB);
		raise(SIGSTOP);
	}
	ASSERT_TRUE(has_stopped(child));
	orphan = receive_buffer(self->pool, ends[0]);
	EXPECT_TRUE(has_room_for_exactly(outer, 4 * MIB));

	/* The guarantee ends with it. The buffer that it sent still counts. */
	kill_and_wait(child);
	EXPECT_TRUE(eventually(has_room_for_exactly(outer, 7 * MIB)));
	ASSERT_TRUE(find_dead_account(self->pool, &account));
	EXPECT_EQ(MIB, account.charged_bytes);

	ASSERT_EQ(0, poolmem_free(self->pool, orphan));
	EXPECT_TRUE(has_room_for_exactly(outer, 8 * MIB));
	EXPECT_FALSE(find_dead_account(self->pool, &account));
}

static void churn_small_sizes(struct poolmem *pool, uint64_t *random)
{
	static void *buffers[8192];
	size_t count = 0;

	for (int round = 0; round < 3; round++) {
		for (;; count++) {
			const size_t scale = 256 << next_random(random) % 9;

			require(count < ARRAY_SIZE(buffers));
			buffers[count] = poolmem_alloc(pool, 1 + next_random(random) % scale);
			if (!buffers[count])
				break;
		}
		require(errno == ENOMEM && stats_of(pool).used_bytes > BUDGET - 64 * KIB);

		for (size_t keep = round < 2 ? count / 2 : 0; count > keep;) {
			void **victim = &buffers[next_random(random) % count];

			require(!poolmem_free(pool, *victim));
			*victim = buffers[--count];
		}
	}
}

TEST_F(budget, small_sizes_strand_nothing)
{
	struct poolmem *other = guest_of(self->pool);
	uint64_t random = test_seed();

	churn_small_sizes(self->pool, &random);
	EXPECT_EQ(0, poolmem_free(other, must_alloc(other, BUDGET)));
	EXPECT_EQ(BUDGET, alloc_until_refused(other, POOLMEM_CHUNK_SIZE));
}

/* With no range to spare, every empty slab and chunk has to make way. */
TEST(small_sizes_strand_no_range)
{
	struct poolmem *pool = open_pool(.budget = BUDGET, .range = BUDGET);

	for (size_t size = 16; size <= 64 * KIB; size += size / 4)
		run_burst(pool, size, 16);
	EXPECT_EQ(0, poolmem_free(pool, must_alloc(pool, BUDGET)));
	EXPECT_EQ(BUDGET, alloc_until_refused(pool, 8 * KIB));
	EXPECT_TRUE(books_are_right(pool));
}

TEST_HARNESS_MAIN
