// SPDX-License-Identifier: GPL-2.0-only
/* Whom holding back spares, and what it costs. late_io_test.c has the disk. */

#include <sys/uio.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/fixed_buffer.h"
#include "lib/knobs.h"
#include "lib/sharing.h"

#define POOL_BYTES	(16 * MIB)

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void do_nothing(char *buffer __attribute__((unused)))
{
}

static void start_a_thread(char *buffer __attribute__((unused)))
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, idle, NULL));
}

static void finish_some_io(char *buffer)
{
	struct io_uring ring;

	register_fixed(&ring, buffer, MIB);
	require(fixed_read_arrives(&ring, buffer));
}

static void run_another_program(char *buffer __attribute__((unused)))
{
	execlp("sh", "sh", "-c", "kill -9 $$", NULL);
}

FIXTURE(registered_pool) {
	struct poolmem *pool;
	struct io_uring ring;
};

FIXTURE_VARIANT(registered_pool) {
	void (*act)(char *buffer);
	bool has_small_pages;
};

FIXTURE_VARIANT_ADD(registered_pool, idle) { do_nothing, false };
FIXTURE_VARIANT_ADD(registered_pool, small_pages) { do_nothing, true };
FIXTURE_VARIANT_ADD(registered_pool, threads) { start_a_thread, false };
FIXTURE_VARIANT_ADD(registered_pool, own_ring) { finish_some_io, false };
FIXTURE_VARIANT_ADD(registered_pool, exec) { run_another_program, false };

FIXTURE_SETUP(registered_pool)
{
	if (!in_test_vm())
		SKIP(return, "it pins a lot and may turn huge pages off, so only in the guest");
	if (variant->has_small_pages)
		knob_set("/sys/kernel/mm/transparent_hugepage/shmem_enabled", "deny");
	self->pool = open_pool(.budget = POOL_BYTES, .range = POOL_BYTES,
			       .flags = POOLMEM_PREALLOCATE);
	register_fixed(&self->ring, poolmem_base(self->pool), POOL_BYTES);
}

FIXTURE_TEARDOWN(registered_pool)
{
	knobs_restore();
}

static void take_all_and_crash(struct poolmem *pool, void (*act)(char *))
{
	char *buffer = alloc_within(pool, POOL_BYTES, HANG_MS);

	require(buffer);
	act(buffer);
	raise(SIGKILL);
}

/* Each worker needs all that the last one had, and the last one is still a zombie. */
TEST_F_TIMEOUT(registered_pool, survives_its_workers, 120)
{
	for (int life = 0; life < 4; life++) {
		const pid_t worker = spawn(take_all_and_crash(self->pool, variant->act));
		siginfo_t end;

		ASSERT_EQ(0, waitid(P_PID, worker, &end, WEXITED | WNOWAIT));
		ASSERT_EQ(SIGKILL, end.si_status);
	}
	EXPECT_TRUE(ends_up_empty(self->pool));
	EXPECT_TRUE(fixed_read_arrives(&self->ring, poolmem_base(self->pool)));
}

/* Until it is read or closed, the pipe has a plain reference to the pages. */
static void splice_out(int pipe_end, void *buffer, size_t size)
{
	require(vmsplice(pipe_end, &(struct iovec){ buffer, size }, 1, 0) == (ssize_t)size);
}

static size_t closed_clients(struct poolmem *pool)
{
	size_t length;

	free(poolmem_report(pool, 1 << POOLMEM_RECORD_CLIENT, &length));
	return length / sizeof(struct poolmem_client_record) - stats_of(pool).clients;
}

static void forward_to_pipe(struct poolmem *reader, int end, int pipe_end)
{
	const struct poolmem_message message = receive(reader, end);

	splice_out(pipe_end, message.buffer, message.length);
	raise(SIGKILL);
}

TEST(a_dead_readers_pipe_keeps_its_bytes_and_costs_no_budget)
{
	struct poolmem *pool = open_pool(.budget = 32 * KIB, .arenas = 1);
	static char piped[32 * KIB];
	int ends[2], pipe_ends[2];
	struct io_uring ring;
	pid_t recorder;
	void *next;

	ASSERT_EQ(0, poolmem_channel_pair(pool, ends, 0, NULL) | pipe(pipe_ends));
	recorder = spawn(forward_to_pipe(reader_of(pool), ends[0], pipe_ends[1]));
	send_new(pool, ends[1], sizeof(piped), 7);
	ASSERT_EQ(128 + SIGKILL, wait_for(recorder));

	next = alloc_within(pool, sizeof(piped), HANG_MS);
	ASSERT_NE(NULL, next);
	/* A pin on the same huge page must not hide the pipe's reference. */
	register_fixed(&ring, next, sizeof(piped));
	memset(next, 0xee, sizeof(piped));
	EXPECT_FALSE(eventually_within(1, !stats_of(pool).held_back_bytes));
	EXPECT_TRUE(books_are_right(pool));

	ASSERT_EQ(sizeof(piped), read(pipe_ends[0], piped, sizeof(piped)));
	EXPECT_TRUE(has_pattern(piped, sizeof(piped), 7));
	EXPECT_TRUE(eventually(!stats_of(pool).held_back_bytes));
}

TEST(a_waiter_gets_the_range_when_the_io_ends)
{
	struct poolmem *pool = open_pool(.budget = POOL_BYTES, .range = POOL_BYTES);
	int pipe_ends[2];
	pid_t waiter;
	char byte;

	ASSERT_EQ(0, pipe(pipe_ends));
	ASSERT_EQ(0, status_of(splice_out(pipe_ends[1], must_alloc(pool, POOL_BYTES), 1)));
	ASSERT_TRUE(eventually(stats_of(pool).held_back_bytes == POOL_BYTES));
	EXPECT_EQ(ENOMEM, null_error_of(poolmem_alloc(pool, MIB)));

	waiter = spawn(require(alloc_within(pool, POOL_BYTES, HANG_MS)));
	ASSERT_TRUE(falls_asleep(waiter));
	ASSERT_EQ(1, read(pipe_ends[0], &byte, 1));
	EXPECT_EQ(0, wait_for(waiter));
}

TEST_F_TIMEOUT(registered_pool, holds_a_buffer_back_once_for_any_number_of_clients, 120)
{
	char *busy = must_alloc(self->pool, MIB);
	uint64_t metadata = 0;
	int pipe_ends[2];

	ASSERT_EQ(0, pipe(pipe_ends));
	splice_out(pipe_ends[1], busy, 1);
	for (int life = 0; life < 4; life++) {
		ASSERT_EQ(128 + SIGKILL, status_of((variant->act(busy), raise(SIGKILL))));
		ASSERT_TRUE(eventually(stats_of(self->pool).clients == 1));
		metadata = metadata ?: stats_of(self->pool).metadata_bytes;
	}
	EXPECT_EQ(1, closed_clients(self->pool));
	EXPECT_GE(metadata, stats_of(self->pool).metadata_bytes);

	ASSERT_EQ(0, poolmem_free(self->pool, busy));
	EXPECT_EQ(MIB, stats_of(self->pool).held_back_bytes);
	ASSERT_EQ(0, close(pipe_ends[0]) | close(pipe_ends[1]));
	EXPECT_TRUE(ends_up_empty(self->pool));
	EXPECT_TRUE(eventually(!closed_clients(self->pool)));
}

TEST(closed_clients_do_not_pile_up)
{
	struct poolmem *pool = open_pool(.arenas = 1, .flags = POOLMEM_NO_CACHE);
	const unsigned int count = 400;
	int pipe_ends[2];

	ASSERT_EQ(0, pipe(pipe_ends));
	splice_out(pipe_ends[1], must_alloc(pool, 16), POOLMEM_PAGE_SIZE);
	for (unsigned int i = 0; i < count; i++) {
		const int guest = poolmem_invite(pool, O_RDWR, NULL);

		bare_alloc(guest, 16);
		close(guest);
	}
	EXPECT_EQ(16 * count, stats_of(pool).held_back_bytes);
	EXPECT_EQ(256, closed_clients(pool));
	EXPECT_TRUE(books_are_right(pool));

	/* The pool goes with all of that still waiting. */
	poolmem_close(pool);
}

TEST_HARNESS_MAIN
