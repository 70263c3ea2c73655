// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the idle timer does and does not do, with the default parameters.
 *
 * Every case has to sit out the timer, so they run side by side, each in a
 * process of its own. One that passes stops with its pool open, and then the
 * module must fall silent.
 *
 * The gibibyte comes last and alone. It can leave the guest short of memory,
 * and then every pool is trimmed, whatever its timer says.
 */

#include <sys/mman.h>
#include <sys/stat.h>

#include "kselftest.h"
#include "lib/budgets.h"
#include "lib/fixed_buffer.h"

#define IDLE_MS		3000
#define PROMISED_S	10
#define MOST_RESIDENT	(4 * MIB)
#define TRACE		"/sys/kernel/tracing/instances/poolmem-idle"

/* The promise is not made for a kernel that checks every access. */
static void sit_out_the_promise(void)
{
	sleep(strcmp(getenv("KERNEL") ?: "", "debug") ? PROMISED_S : 2 * PROMISED_S);
}

/* Reading the statistics trims nothing by itself. */
static void expect_ram_back(struct poolmem *pool)
{
	sit_out_the_promise();
	require(stats_of(pool).resident_bytes <= MOST_RESIDENT);
	require(stats_of(pool).trims && !stats_of(pool).cached_bytes);
}

struct burst {
	struct poolmem *pool;
	pthread_barrier_t *barrier;
	size_t size;
};

static __attribute__((noreturn)) void *burst_and_idle(void *argument)
{
	const struct burst *burst = argument;
	const size_t count = GIB / 4 / burst->size;
	void **buffers = alloc_burst(burst->pool, burst->size, count);

	pthread_barrier_wait(burst->barrier);
	pthread_barrier_wait(burst->barrier);
	free_burst(burst->pool, buffers, count);
	pthread_barrier_wait(burst->barrier);
	for (;;)
		pause();
}

static void gibibyte_burst_returns(void)
{
	static const size_t sizes[] = { 16 * KIB, 256 * KIB, 4 * MIB, 32 * MIB };
	static struct burst bursts[ARRAY_SIZE(sizes)];
	static pthread_barrier_t barrier;
	struct poolmem *pool = open_pool(.budget = GIB);
	pthread_t thread;

	require(!pthread_barrier_init(&barrier, NULL, ARRAY_SIZE(sizes) + 1));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		bursts[i] = (struct burst){ pool, &barrier, sizes[i] };
		require(!pthread_create(&thread, NULL, burst_and_idle, &bursts[i]));
	}
	pthread_barrier_wait(&barrier);
	require(stats_of(pool).resident_bytes >= GIB);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	expect_ram_back(pool);
}

static void slabs_return(void)
{
	struct poolmem *pool = open_pool();

	for (size_t size = 256; size < 8 * KIB; size += size / 4)
		run_burst(pool, size, MIB / size);
	expect_ram_back(pool);
}

static void received_buffers_return(void)
{
	struct poolmem *pool = open_pool(), *consumer = guest_of(pool);
	void **buffers = alloc_burst(pool, MIB, 16);

	for (int i = 0; i < 16; i++)
		buffers[i] = hand_over(pool, buffers[i], consumer);
	free_burst(consumer, buffers, 16);
	expect_ram_back(pool);
}

static void busy_thread_returns_what_it_no_longer_uses(void)
{
	struct poolmem *pool = open_pool();

	run_burst(pool, 64, 1);
	run_burst(pool, MIB, 16);
	for (int step = 0; stats_of(pool).resident_bytes > MOST_RESIDENT; step++) {
		require(step < 250);
		run_burst(pool, 64, 1);
		usleep(100000);
	}
}

static void live_and_registered_pages_stay(void)
{
	struct poolmem *pool = open_pool();
	void **buffers = alloc_burst(pool, MIB, 16);
	char *live = buffers[3], *fixed = buffers[12];
	struct io_uring ring;

	fill_pattern(live, MIB, 1);
	buffers[3] = NULL;
	register_fixed(&ring, fixed, MIB);
	free_burst(pool, buffers, 16);
	expect_ram_back(pool);
	require(has_pattern(live, MIB, 1) && fixed_read_arrives(&ring, fixed));
	require(!io_uring_unregister_buffers(&ring));
}

static void frozen_thread_keeps_its_cache(void)
{
	struct poolmem *pool = open_pool();
	const struct frozen frozen = freeze_in_cache(pool, MIB);

	sit_out_the_promise();
	require(frozen.area->stop && stats_of(pool).cached_bytes == MIB);
}

static void preallocated_pool_stays(void)
{
	struct poolmem *pool = open_pool(.budget = 16 * MIB, .flags = POOLMEM_PREALLOCATE);

	run_burst(pool, MIB, 16);
	sit_out_the_promise();
	require(stats_of(pool).resident_bytes == 16 * MIB);
}

/* Keeps @depth buffers in flight for three idle times. With @consumer, that one frees them. */
static void expect_no_faults(struct poolmem *pool, struct poolmem *consumer, size_t size,
			     unsigned int depth)
{
	uint64_t faults = 0, last = now_ms(), end = UINT64_MAX;
	bool has_stalled = false;
	void *buffers[4] = {};

	for (unsigned int step = 0; last < end; step++, usleep(100000)) {
		void **buffer = &buffers[step % depth];

		if (step == 4 * depth) {
			end = now_ms() + 3 * IDLE_MS;
			faults = page_faults();
		}
		require(!poolmem_free(consumer ?: pool, *buffer));
		*buffer = must_alloc(pool, size);
		for (size_t at = 0; at < size; at += 64 * KIB)
			touch_pages(*buffer + at, 1);
		if (consumer)
			*buffer = hand_over(pool, *buffer, consumer);

		/* A buffer lies free for a few steps, and a stall can make that an idle time. */
		has_stalled |= step >= 2 * depth && now_ms() - last >= IDLE_MS / 2;
		last = now_ms();
	}
	if (page_faults() != faults && has_stalled)
		exit(KSFT_SKIP);
	if (page_faults() != faults)
		ksft_print_msg("%ju faults with %zu bytes\n", page_faults() - faults, size);
	require(page_faults() == faults);
	if (consumer)
		poolmem_close(consumer);
	poolmem_close(pool);
}

static void steady_frames_never_fault(void)
{
	expect_no_faults(open_pool(), NULL, 3110400, 4);
}

static void steady_batches_never_fault(void)
{
	expect_no_faults(open_pool(), NULL, 38535168, 2);
}

static void steady_pipeline_never_faults(void)
{
	struct poolmem *pool = open_pool();

	expect_no_faults(pool, guest_of(pool, .limit = MIB), 3110400, 4);
}

#define CASE(function) { #function, function }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(slabs_return),
	CASE(received_buffers_return),
	CASE(busy_thread_returns_what_it_no_longer_uses),
	CASE(live_and_registered_pages_stay),
	CASE(frozen_thread_keeps_its_cache),
	CASE(preallocated_pool_stays),
	CASE(steady_frames_never_fault),
	CASE(steady_batches_never_fault),
	CASE(steady_pipeline_never_faults),
	CASE(gibibyte_burst_returns),
};

static pid_t start_case(size_t i)
{
	const pid_t child = fork_tied();

	if (!child) {
		/* Code that runs for the first time must not count as the pool's page fault. */
		require(!mlockall(MCL_CURRENT));
		cases[i].run();
		raise(SIGSTOP);
	}
	return child;
}

/* Returns whether the child is still there. */
static bool judge_case(size_t i, pid_t child)
{
	int status;

	require(waitpid(child, &status, WUNTRACED) == child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP)
		ksft_test_result_skip("%s: the machine stalled, so the load was not steady\n", cases[i].name);
	else
		ksft_test_result(WIFSTOPPED(status), "%s\n", cases[i].name);
	return WIFSTOPPED(status);
}

static void run_side_by_side(size_t first, size_t end, pid_t *children)
{
	for (size_t i = first; i < end; i++)
		children[i] = start_case(i);
	for (size_t i = first; i < end; i++)
		if (!judge_case(i, children[i]))
			children[i] = 0;
}

static void start_tracing(void)
{
	require(!mkdir(TRACE, 0700));
	require(!write_text("workqueue == \"poolmem\"",
			    TRACE "/events/workqueue/workqueue_queue_work/filter"));
	require(!write_text("1", TRACE "/events/workqueue/workqueue_queue_work/enable"));
}

/* Empties the trace too. */
static bool module_has_worked(void)
{
	const bool has_worked = strstr(read_text(TRACE "/trace"), "workqueue_queue_work");

	require(!close(open(TRACE "/trace", O_WRONLY | O_TRUNC)));
	return has_worked;
}

static bool falls_silent(void)
{
	const uint64_t deadline = now_ms() + 10 * IDLE_MS;
	uint64_t last_work = now_ms();

	require(module_has_worked());
	while (now_ms() < deadline) {
		usleep(250000);
		if (module_has_worked())
			last_work = now_ms();
		else if (now_ms() - last_work > IDLE_MS)
			return true;
	}
	return false;
}

int main(void)
{
	const char *idle_ms = read_text("/sys/module/poolmem/parameters/idle_ms");
	pid_t children[ARRAY_SIZE(cases)];

	ksft_print_header();
	if (!in_test_vm())
		ksft_exit_skip("this takes 1.1 GiB, and no other pool may be at work\n");
	if (number_after("", idle_ms) != IDLE_MS)
		ksft_exit_fail_msg("idle_ms is not at its default of %d\n", IDLE_MS);
	ksft_set_plan(ARRAY_SIZE(cases) + 1);

	start_tracing();
	run_side_by_side(0, ARRAY_SIZE(cases) - 1, children);
	run_side_by_side(ARRAY_SIZE(cases) - 1, ARRAY_SIZE(cases), children);
	ksft_test_result(falls_silent(), "idle_pools_cause_no_wake_ups\n");

	require(!rmdir(TRACE));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (children[i])
			kill_and_wait(children[i]);
	ksft_finished();
}
