// SPDX-License-Identifier: GPL-2.0-only
/* No crash leaks a buffer, spoils one or hangs the others. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/lanes.h"

#define WORKERS	4	/* the even ones produce */
#define HELD	4
#define WARM	8	/* messages after which a worker holds some and has caches */

FIXTURE(crash) {
	struct place place;
	struct poolmem *pool;
	int sender, receiver;
};

/* With lanes, the channel starts on one and soon gets another. The long tests are then shorter. */
FIXTURE_VARIANT(crash) {
	bool has_lanes;
	unsigned int kills, restarts;
};

FIXTURE_VARIANT_ADD(crash, ioctls) { false, 2000, 1000 };
FIXTURE_VARIANT_ADD(crash, lanes) { true, 200, 100 };

FIXTURE_SETUP(crash)
{
	allow_lanes(variant->has_lanes);
	make_place(&self->place);
	self->pool = open_pool_at(self->place.path, &(struct poolmem_options){ .budget = 64 * MIB });
	self->receiver = open_end(self->pool, "frames", O_RDONLY, .depth = 16,
				  .flags = POOLMEM_PERSIST);
	self->sender = open_end(self->pool, "frames", O_WRONLY);
	if (variant->has_lanes)
		start_lane_between(self->pool, self->sender, self->pool, self->receiver);
}

FIXTURE_TEARDOWN(crash)
{
	knobs_restore();
	EXPECT_TRUE(!self->pool || lanes_were_as_allowed(self->pool, variant->has_lanes));
	remove_place(&self->place);
}

struct worker {
	pid_t pid;
	unsigned int messages;
};

static unsigned int progress_of(const struct worker *worker)
{
	return __atomic_load_n(&worker->messages, __ATOMIC_RELAXED);
}

/* Holds on to a message for a few rounds, to see that it does not change meanwhile. */
static void hold_for_a_while(struct poolmem *pool, struct worker *worker,
			     struct poolmem_message message)
{
	static struct poolmem_message held[HELD];
	const unsigned int slot = __atomic_fetch_add(&worker->messages, 1, __ATOMIC_RELAXED) % HELD;

	check_and_free(pool, held[slot]);
	held[slot] = message;
}

static size_t random_size(uint64_t *random)
{
	return (16 << next_random(random) % 11) - next_random(random) % 16;
}

/* Sends a buffer with a child, and either keeps a reference or holds another buffer instead. */
static void produce(struct poolmem *pool, int sender, struct worker *worker, uint64_t random)
{
	for (;;) {
		const uint64_t tag = next_random(&random);
		const int flags = tag & POOLMEM_KEEP;
		struct poolmem_message message = make_message(pool, random_size(&random), tag);
		void *child = must_alloc(pool, 64);

		require(!poolmem_link(pool, message.buffer, child) && !poolmem_free(pool, child));
		require(!send_error(pool, sender, message, flags));
		if (!flags)
			message = make_message(pool, random_size(&random), ~tag);
		hold_for_a_while(pool, worker, message);
	}
}

static void consume_for_ever(struct poolmem *pool, int receiver, struct worker *worker)
{
	for (;;) {
		const struct poolmem_message message = receive(pool, receiver);

		check_and_free(pool, make_message(pool, 256, ~message.tag));
		require(is_intact(message));
		hold_for_a_while(pool, worker, message);
	}
}

static void start_worker(FIXTURE_DATA(crash) * self, struct worker *workers, int index,
			 uint64_t seed)
{
	struct worker *worker = &workers[index];

	worker->messages = 0;
	worker->pid = spawn(index % 2 ? consume_for_ever(self->pool, self->receiver, worker) :
					produce(self->pool, self->sender, worker, seed));
}

/* A producer and a consumer die in each round. One that found a fault has aborted instead. */
TEST_F_TIMEOUT(crash, producers_and_consumers_are_killed, 280)
{
	struct worker *workers = shared_memory(WORKERS * sizeof(*workers));
	struct poolmem_message message;
	uint64_t random = test_seed();

	for (int i = 0; i < WORKERS; i++)
		start_worker(self, workers, i, next_random(&random));
	for (unsigned int round = 0; round < scaled(variant->kills) / 2; round++) {
		const int first = next_random(&random) % WORKERS, second = (first + 1) % WORKERS;

		/* In every fourth round, they may still be starting up. */
		if (round % 4)
			ASSERT_TRUE(eventually(progress_of(&workers[first]) >= WARM &&
					       progress_of(&workers[second]) >= WARM));
		usleep(next_random(&random) % 300);
		ASSERT_EQ(0, kill(workers[first].pid, SIGKILL));
		kill_and_wait(workers[second].pid);
		ASSERT_EQ(128 + SIGKILL, wait_for(workers[first].pid));
		start_worker(self, workers, first, next_random(&random));
		start_worker(self, workers, second, next_random(&random));
	}
	for (int i = 0; i < WORKERS; i++) {
		const unsigned int before = progress_of(&workers[i]);

		EXPECT_TRUE(eventually(progress_of(&workers[i]) > before));
	}
	for (int i = 0; i < WORKERS; i++)
		kill_and_wait(workers[i].pid);

	while (poolmem_recv(self->pool, self->receiver, &message, 1, POOLMEM_DONTWAIT) > 0)
		check_and_free(self->pool, message);
	EXPECT_TRUE(ends_up_empty(self->pool));
	EXPECT_EQ(0, stats_of(self->pool).cached_bytes);
	EXPECT_EQ(1, stats_of(self->pool).clients);
	EXPECT_GT(stats_of(self->pool).reclaimed_buffers, scaled(variant->kills));
}

static const size_t sizes[] = { 1, 100, 8 * KIB, 100 * KIB, 3110400, 17 * MIB };

static void send_each_size(struct poolmem *pool, int sender)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		send_new(pool, sender, sizes[i], i);
	raise(SIGSTOP);
}

static void consume_each_size(struct poolmem *pool, int receiver)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		require(consume(pool, receiver) == i);
}

TEST_F_TIMEOUT(crash, data_outlives_its_sender_while_the_receiver_is_stopped, 120)
{
	const pid_t receiver = spawn(consume_each_size(self->pool, self->receiver));
	pid_t sender;

	ASSERT_TRUE(falls_asleep(receiver));
	ASSERT_EQ(0, kill(receiver, SIGSTOP));
	ASSERT_TRUE(has_stopped(receiver));
	sender = spawn(send_each_size(self->pool, self->sender));
	ASSERT_TRUE(has_stopped(sender));
	kill_and_wait(sender);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		churn(self->pool, sizes[i]);
	ASSERT_EQ(0, poolmem_trim(self->pool));
	ASSERT_EQ(0, kill(receiver, SIGCONT));
	EXPECT_EQ(0, wait_for(receiver));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

static void leave_pool(FIXTURE_DATA(crash) * self)
{
	close(self->sender);
	close(self->receiver);
	poolmem_close(self->pool);
	self->pool = NULL;
}

/* As a separate program would, with nothing inherited. */
static struct poolmem *start_afresh(FIXTURE_DATA(crash) * self, int flags)
{
	leave_pool(self);
	return join(self->place.path, flags);
}

TEST_F(crash, a_reader_comes_and_goes)
{
	const struct poolmem_message message = make_message(self->pool, MIB, 1);

	send_new(self->pool, self->sender, MIB, 2);
	EXPECT_EQ(0, status_of(start_afresh(self, O_RDONLY)));
	EXPECT_EQ(0, status_of(poolmem_close(start_afresh(self, O_RDONLY))));
	EXPECT_EQ(128 + SIGKILL, status_of((start_afresh(self, O_RDONLY), raise(SIGKILL))));

	EXPECT_EQ(pool_id(self->pool), pool_id(join(self->place.path, O_RDWR)));
	churn(self->pool, MIB);
	check_and_free(self->pool, message);
	EXPECT_EQ(2, consume(self->pool, self->receiver));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

static uint64_t shmem_bytes(void)
{
	return number_after("\nShmem:", read_text("/proc/meminfo")) * KIB;
}

static void hoard(const char *path)
{
	struct poolmem *pool = join(path, O_RDWR | O_CREAT);

	send_new(pool, open_end(pool, "frames", O_WRONLY), 8 * MIB, 1);
	make_message(pool, 8 * MIB, 2);
	raise(SIGSTOP);
}

TEST_F(crash, when_everyone_is_killed_nothing_remains)
{
	const uint64_t before = shmem_bytes();
	struct poolmem *pool;
	pid_t hoarders[3];

	leave_pool(self);
	for (int i = 0; i < 3; i++) {
		hoarders[i] = spawn(hoard(self->place.path));
		ASSERT_TRUE(has_stopped(hoarders[i]));
	}
	/* Elsewhere, other programs move this figure too. */
	EXPECT_TRUE(!in_test_vm() || shmem_bytes() > before + 40 * MIB);
	for (int i = 0; i < 3; i++)
		kill_and_wait(hoarders[i]);
	EXPECT_TRUE(!in_test_vm() || eventually(shmem_bytes() < before + MIB));
	ASSERT_TRUE(eventually(open_error(self->place.path, O_RDWR) == ENOENT));

	pool = join(self->place.path, O_RDWR | O_CREAT | O_EXCL);
	EXPECT_EQ(0, stats_of(pool).resident_bytes);
	EXPECT_EQ(0, stats_of(pool).channels);
	EXPECT_TRUE(is_all_zero(must_alloc(pool, 8 * MIB), 8 * MIB));
	EXPECT_EQ(8 * MIB, stats_of(pool).used_bytes);
}

static void run_once(struct poolmem *pool, uint64_t run)
{
	must_alloc(pool, 20 * KIB);
	send_new(pool, open_end(pool, "frames", O_WRONLY), 20 * KIB, run);
	if (run % 2)
		raise(SIGKILL);
}

static uint64_t own_bytes(const char *file, const char *name)
{
	return number_after(name, read_text("/proc/self/%s", file)) * KIB;
}

static void restart_producer(FIXTURE_DATA(crash) * self, unsigned int runs)
{
	leave_pool(self);
	for (unsigned int run = 0; run < runs; run++)
		require(status_of(run_once(join(self->place.path, O_RDWR), run)) ==
			(run % 2 ? 128 + SIGKILL : 0));
}

static void consume_restarts(FIXTURE_DATA(crash) * self, unsigned int runs)
{
	const pid_t supervisor = spawn(restart_producer(self, runs));

	for (unsigned int run = 0; run < runs; run++)
		require(consume(self->pool, self->receiver) == run);
	require(!wait_for(supervisor) && ends_up_empty(self->pool));
}

/* An empty slab and its chunk may or may not be waiting for the idle timer. */
static uint64_t metadata_at_rest(struct poolmem *pool)
{
	require(!poolmem_trim(pool));
	return stats_of(pool).metadata_bytes;
}

TEST_F_TIMEOUT(crash, memory_stays_flat_over_restarts, 280)
{
	uint64_t anonymous, mapped, metadata;

	consume_restarts(self, 20);
	anonymous = own_bytes("smaps_rollup", "Anonymous:");
	mapped = own_bytes("status", "VmSize:");
	metadata = metadata_at_rest(self->pool);
	consume_restarts(self, scaled(variant->restarts));

	/* In 1,000 runs, a leak of 32 bytes each would show. */
	EXPECT_LE(own_bytes("smaps_rollup", "Anonymous:"), anonymous + 24 * KIB);
	/* A thread unmaps a sealed lane only at its next call. */
	EXPECT_LE(own_bytes("status", "VmSize:"), mapped + variant->has_lanes * 256 * KIB);
	EXPECT_LE(own_bytes("status", "RssShmem:"), 8 * MIB);
	EXPECT_LE(stats_of(self->pool).resident_bytes, 8 * MIB);
	EXPECT_LE(metadata_at_rest(self->pool), metadata + 16 * KIB);
}

static void scribble(struct poolmem *pool, uint64_t *random)
{
	size_t length;
	struct poolmem_pool_record *record = poolmem_report(pool, 1 << POOLMEM_RECORD_POOL,
							    &length);
	uint64_t *words = poolmem_base(pool);

	require(record && record->extent);
	for (size_t i = 0; i < record->extent / sizeof(*words); i++)
		words[i] = next_random(random);
	free(record);
}

TEST_F_TIMEOUT(crash, random_bytes_over_the_whole_pool_spoil_no_books, 120)
{
	static struct poolmem_message messages[600];
	uint64_t random = test_seed(), used = 0;
	struct poolmem *pool = self->pool;
	void *parent = must_alloc(pool, 17 * MIB), *child = must_alloc(pool, 64);
	struct poolmem_message queued = { parent, 100, 7 };

	require(!poolmem_link(pool, parent, child) && !poolmem_free(pool, child));
	ASSERT_EQ(0, send_error(pool, self->sender, queued, 0));
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		messages[i] = make_message(pool, random_size(&random), i);
	for (size_t i = 0; i < ARRAY_SIZE(messages); i += 2)
		check_and_free(pool, messages[i]);

	scribble(pool, &random);
	EXPECT_TRUE(books_are_right(pool));
	queued = receive(pool, self->receiver);
	EXPECT_TRUE(queued.buffer == parent && queued.length == 100 && queued.tag == 7);
	EXPECT_EQ(0, poolmem_free(pool, parent));

	/* If a new buffer overlapped another, one of their patterns would not last. */
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		if (i % 2)
			fill_pattern(messages[i].buffer, messages[i].length, i);
		else
			messages[i] = make_message(pool, random_size(&random), i);
		used += poolmem_usable_size(pool, messages[i].buffer);
	}
	EXPECT_EQ(used, stats_of(pool).used_bytes);
	EXPECT_EQ(ARRAY_SIZE(messages), stats_of(pool).buffers);
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++)
		check_and_free(pool, messages[i]);
	EXPECT_TRUE(ends_up_empty(pool));
}

TEST_HARNESS_MAIN
