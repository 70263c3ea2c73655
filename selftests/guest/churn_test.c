// SPDX-License-Identifier: GPL-2.0-only
/*
 * A load that stays within the budget is neither killed nor refused in a cgroup of 1.5 times that.
 *
 * Processes and threads come and go. Each thread allocates bursts around a size of its choice,
 * and lets a few buffers outlive each burst, and itself. SEED picks the load, and ROUNDS the
 * number of processes.
 */

#include "kselftest_harness.h"
#include "lib/cgroups.h"

#define BUDGET		(48 * MIB)
#define MIN_SIZE	(4 * KIB)
#define SIZE_DOUBLINGS	13
#define MAX_PROCESSES	3
#define MAX_THREADS	4
#define MAX_BURST	1024
#define SURVIVORS	128

struct buffer {
	uint64_t *memory;
	size_t size;
	uint64_t tag;
};

struct process {
	struct poolmem *pool;
	uint64_t *live_bytes;		/* of all processes */
	pthread_mutex_t lock;
	struct buffer survivors[SURVIVORS];
};

struct worker {
	struct process *process;
	uint64_t random;
	pthread_t thread;
};

static uint64_t below(uint64_t *random, uint64_t bound)
{
	return next_random(random) % bound;
}

static void count_live(const struct process *process, int64_t bytes)
{
	__atomic_add_fetch(process->live_bytes, bytes, __ATOMIC_RELAXED);
}

/* Returns false if the buffer might not fit the budget. A class adds at most an eighth. */
static bool take(const struct process *process, struct buffer *buffer, size_t size, uint64_t tag)
{
	const size_t most = size + size / 8, step = getpagesize() / sizeof(tag);

	if (__atomic_add_fetch(process->live_bytes, most, __ATOMIC_RELAXED) > BUDGET) {
		count_live(process, -most);
		return false;
	}
	*buffer = (struct buffer){ must_alloc(process->pool, size), size, tag };
	count_live(process, poolmem_usable_size(process->pool, buffer->memory) - most);
	for (size_t i = 0; i < size / sizeof(tag); i += step)
		buffer->memory[i] = tag + i;
	return true;
}

static void give(const struct process *process, struct buffer buffer)
{
	const size_t step = getpagesize() / sizeof(buffer.tag);
	size_t usable;

	if (!buffer.memory)
		return;

	for (size_t i = 0; i < buffer.size / sizeof(buffer.tag); i += step)
		require(buffer.memory[i] == buffer.tag + i);
	usable = poolmem_usable_size(process->pool, buffer.memory);
	require(!poolmem_free(process->pool, buffer.memory));
	count_live(process, -usable);
}

/* Returns the survivor that it replaces. */
static struct buffer spare(struct process *process, struct buffer buffer, size_t slot)
{
	struct buffer replaced;

	pthread_mutex_lock(&process->lock);
	replaced = process->survivors[slot];
	process->survivors[slot] = buffer;
	pthread_mutex_unlock(&process->lock);
	return replaced;
}

static void run_one_burst(struct process *process, uint64_t *random)
{
	const size_t scale = MIN_SIZE << below(random, SIZE_DOUBLINGS);
	const size_t spread = below(random, 2) ? scale : 1, one_in = 4 << below(random, 5);
	struct buffer buffers[MAX_BURST];
	size_t count = 0;

	while (count < MAX_BURST &&
	       take(process, &buffers[count], scale + below(random, spread), next_random(random)))
		count++;
	for (size_t i = 0; i < count; i++) {
		if (!below(random, one_in))
			buffers[i] = spare(process, buffers[i], below(random, SURVIVORS));
		give(process, buffers[i]);
	}
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;

	for (int bursts = 1 + below(&worker->random, 4); bursts; bursts--)
		run_one_burst(worker->process, &worker->random);
	return NULL;
}

static void run_process(struct poolmem *pool, uint64_t *live_bytes, uint64_t random)
{
	struct process process = { pool, live_bytes, PTHREAD_MUTEX_INITIALIZER, {} };
	struct worker workers[MAX_THREADS];

	for (int crews = 1 + below(&random, 3); crews; crews--) {
		const int count = 1 + below(&random, MAX_THREADS);

		for (int i = 0; i < count; i++) {
			workers[i] = (struct worker){ &process, next_random(&random), 0 };
			require(!pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]));
		}
		for (int i = 0; i < count; i++)
			require(!pthread_join(workers[i].thread, NULL));
	}
	for (int i = 0; i < SURVIVORS; i++)
		give(&process, process.survivors[i]);
}

static bool one_ends_well(void)
{
	int status;

	return wait(&status) > 0 && !status;
}

FIXTURE(churn) {
};

FIXTURE_SETUP(churn)
{
	if (!make_cgroups(BUDGET * 3 / 2))
		SKIP(return, "this makes cgroups");
}

FIXTURE_TEARDOWN_PARENT(churn)
{
	EXPECT_TRUE(remove_cgroups());
}

TEST_F_TIMEOUT(churn, within_the_budget_nobody_is_killed_or_refused, 280)
{
	uint64_t *live_bytes = mmap(NULL, sizeof(*live_bytes), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const int rounds = atoi(getenv("ROUNDS") ?: "4");
	uint64_t random = test_seed(), running = 0;
	struct poolmem *pool;

	ASSERT_NE(MAP_FAILED, live_bytes);
	enter_cgroup(INNER);
	pool = open_pool(.budget = BUDGET);
	for (int round = 0; round < rounds; round++) {
		const uint64_t seed = next_random(&random), others = below(&random, MAX_PROCESSES);

		for (; running > others; running--)
			ASSERT_TRUE(one_ends_well());
		if (!fork_tied()) {
			enter_cgroup(below(&random, 2) ? INNER : SIBLING);
			run_process(pool, live_bytes, seed);
			_exit(0);
		}
		running++;
	}
	while (running--)
		ASSERT_TRUE(one_ends_well());

	TH_LOG("seed %ju: %ju charges met the limit", test_seed(),
	       number_after("\nmax ", read_text(OUTER "/memory.events")));
	EXPECT_EQ(0, stats_of(pool).failures);
	EXPECT_EQ(0, *live_bytes);
	EXPECT_TRUE(books_are_right(pool));
}

TEST_HARNESS_MAIN
