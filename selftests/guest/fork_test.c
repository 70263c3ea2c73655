// SPDX-License-Identifier: GPL-2.0-only
/* A fork's child is a client of its own. */

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define SIZE	1024
#define THREADS	2
#define HANDFUL	40

FIXTURE(forking) {
	struct poolmem *pool;
	struct poolmem_message message;
};

FIXTURE_SETUP(forking)
{
	self->pool = open_pool(.budget = 64 * MIB);
	churn(self->pool, SIZE);
	self->message = make_message(self->pool, SIZE, 1);
}

FIXTURE_TEARDOWN(forking)
{
	EXPECT_EQ(0, poolmem_free_all(self->pool));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

static void resume_and_wait(pid_t pid)
{
	require(!kill(pid, SIGCONT) && !wait_for(pid));
}

static void answer_and_free(struct poolmem *pool, struct poolmem_message message)
{
	require(is_intact(message));
	fill_pattern(message.buffer, message.length, ++message.tag);
	check_and_free(pool, message);
	require(error_of(poolmem_free(pool, message.buffer)) == EINVAL);
	churn(pool, message.length);
}

TEST_F(forking, a_buffer_from_before_works_in_both)
{
	ASSERT_EQ(0, status_of(answer_and_free(self->pool, self->message)));
	self->message.tag++;
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	check_and_free(self->pool, self->message);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

static void free_when_resumed(struct poolmem *pool, struct poolmem_message message, int references)
{
	raise(SIGSTOP);
	while (references--)
		check_and_free(pool, message);
	require(error_of(poolmem_free(pool, message.buffer)) == EINVAL);
	require(!stats_of(pool).used_bytes);
}

TEST_F(forking, the_child_has_its_own_copy_of_every_reference)
{
	static const int counts[] = { 1, 3, 150 };

	check_and_free(self->pool, self->message);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const struct poolmem_message message = make_message(self->pool, SIZE, i);
		pid_t child;

		for (int held = 1; held < counts[i]; held++)
			ASSERT_EQ(0, poolmem_retain(self->pool, message.buffer));
		child = spawn(free_when_resumed(self->pool, message, counts[i]));
		ASSERT_TRUE(has_stopped(child));
		EXPECT_EQ(2, stats_of(self->pool).clients);
		for (int held = counts[i]; held; held--)
			check_and_free(self->pool, message);
		churn(self->pool, SIZE);
		resume_and_wait(child);
	}
}

static void start_empty(struct poolmem *pool, void *inherited)
{
	require(!poolmem_free_all(pool) && !can_reach(pool, inherited));
	require(error_of(poolmem_free(pool, inherited)) == EINVAL);
	churn(pool, SIZE);
	raise(SIGSTOP);
}

TEST_F(forking, free_all_lets_a_worker_start_empty)
{
	const pid_t worker = spawn(start_empty(self->pool, self->message.buffer));

	ASSERT_TRUE(has_stopped(worker));
	check_and_free(self->pool, self->message);
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	resume_and_wait(worker);
}

TEST_F(forking, a_readers_child_is_a_reader)
{
	struct poolmem *reader = reader_of(self->pool);

	EXPECT_EQ(0, status_of(require(null_error_of(poolmem_alloc(reader, SIZE)) == EACCES)));
}

TEST_F(forking, exec_ends_the_childs_client)
{
	const pid_t child = spawn(execlp("sleep", "sleep", "60", NULL));

	check_and_free(self->pool, self->message);
	EXPECT_TRUE(ends_up_empty(self->pool));
	EXPECT_TRUE(eventually(stats_of(self->pool).clients == 1));
	kill_and_wait(child);
}

/* The daemon answers a request with a buffer that it allocated before it became one. */
static void daemonize(struct poolmem *pool, int requests[2], int answers)
{
	struct poolmem_message kept;

	close(requests[1]);
	require(!poolmem_free_all(pool));
	kept = make_message(pool, SIZE, 7);
	require(!daemon(0, 1) && !daemon(0, 1));
	consume(pool, requests[0]);
	require(!send_error(pool, answers, kept, 0));
}

TEST_F(forking, a_daemon_keeps_its_buffers)
{
	int requests[2], answers[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, requests, 0, NULL));
	ASSERT_EQ(0, poolmem_channel_pair(self->pool, answers, 0, NULL));
	ASSERT_EQ(0, status_of(daemonize(self->pool, requests, answers[1])));
	close(answers[1]);
	EXPECT_TRUE(eventually(stats_of(self->pool).clients == 2));
	EXPECT_EQ(2 * SIZE, stats_of(self->pool).used_bytes);
	churn(self->pool, SIZE);
	send_new(self->pool, requests[1], SIZE, 0);
	EXPECT_EQ(7, consume(self->pool, answers[0]));
}

static void go_without_a_client(struct poolmem *pool, void *inherited)
{
	require(null_error_of(poolmem_alloc(pool, SIZE)) == EBADF);
	require(error_of(poolmem_free(pool, inherited)) == EBADF);
	raise(SIGSTOP);
	poolmem_close(pool);
}

TEST_F(forking, a_child_that_gets_no_client_leaves_its_parents_alone)
{
	struct poolmem *parent = guest_of(self->pool);
	const struct poolmem_message message = make_message(parent, SIZE, 2);
	struct rlimit usual, none = {};
	pid_t child;

	churn(parent, SIZE);
	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &usual));
	none.rlim_max = usual.rlim_max;
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	child = spawn(go_without_a_client(parent, message.buffer));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &usual));
	ASSERT_TRUE(has_stopped(child));

	churn(parent, SIZE);
	EXPECT_TRUE(is_intact(message));
	EXPECT_EQ(2 * SIZE, stats_of(self->pool).used_bytes);
	poolmem_close(parent);
	EXPECT_EQ(1, stats_of(self->pool).clients);
	EXPECT_TRUE(eventually(stats_of(self->pool).used_bytes == SIZE));
	resume_and_wait(child);
}

/* One owner for each offset, in memory that all the processes share. */
struct ledger {
	struct poolmem *pool;
	bool is_over;
	unsigned int rounds;
	bool is_taken[];
};

static bool set_taken(struct ledger *ledger, const void *buffer, bool is_taken)
{
	return __atomic_exchange_n(&ledger->is_taken[poolmem_offset(ledger->pool, buffer) / SIZE],
				   is_taken, __ATOMIC_SEQ_CST);
}

static void take_a_handful(struct ledger *ledger)
{
	void *buffers[HANDFUL];

	for (int i = 0; i < HANDFUL; i++) {
		buffers[i] = must_alloc(ledger->pool, SIZE << i % 4);
		require(!set_taken(ledger, buffers[i], true));
	}
	for (int i = 0; i < HANDFUL; i++) {
		set_taken(ledger, buffers[i], false);
		require(!poolmem_free(ledger->pool, buffers[i]));
	}
}

static void *take_until_over(void *argument)
{
	struct ledger *ledger = argument;

	while (!__atomic_load_n(&ledger->is_over, __ATOMIC_RELAXED)) {
		take_a_handful(ledger);
		__atomic_add_fetch(&ledger->rounds, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void take_in_child(struct ledger *ledger)
{
	for (int round = 0; round < 5; round++)
		take_a_handful(ledger);
}

TEST_F_TIMEOUT(forking, no_buffer_is_handed_out_twice_while_threads_allocate, 120)
{
	struct ledger *ledger = shared_memory(sizeof(*ledger) + poolmem_length(self->pool) / SIZE);
	pthread_t threads[THREADS];

	ledger->pool = self->pool;
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, take_until_over, ledger));
	for (unsigned int round = 0; round < scaled(100); round++) {
		const unsigned int before = __atomic_load_n(&ledger->rounds, __ATOMIC_RELAXED);
		pid_t child;

		take_a_handful(ledger);
		child = spawn(take_in_child(ledger));
		take_a_handful(ledger);
		EXPECT_EQ(0, wait_for(child));
		EXPECT_TRUE(eventually(__atomic_load_n(&ledger->rounds, __ATOMIC_RELAXED) > before));
	}
	__atomic_store_n(&ledger->is_over, true, __ATOMIC_RELAXED);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	EXPECT_TRUE(eventually(stats_of(self->pool).used_bytes == SIZE));
}

TEST_HARNESS_MAIN
