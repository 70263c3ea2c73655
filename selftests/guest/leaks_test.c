// SPDX-License-Identifier: GPL-2.0-only
/* POOLMEM_LEAKS and its reports. */

#include <pthread.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "lib/common.h"

static struct poolmem *pool;
static char text[1 << 16];

static void open_with(const char *mode)
{
	require(!setenv("POOLMEM_LEAKS", mode, 1));
	pool = open_pool(.budget = 64 * MIB);
}

static void read_into_text(int file)
{
	const ssize_t length = pread(file, text, sizeof(text) - 1, 0);

	require(length >= 0);
	text[length] = '\0';
	close(file);
}

static ssize_t report(void)
{
	const int file = memfd_create("report", 0);
	const ssize_t count = poolmem_report_leaks(pool, file);

	read_into_text(file);
	return count;
}

static int occurrences(const char *words)
{
	int count = 0;

	for (const char *next = text; (next = strstr(next, words)); next++)
		count++;
	return count;
}

static void capture_stderr_of(void (*program)(void))
{
	const int file = memfd_create("stderr", 0);
	pid_t child;
	int status;

	fflush(NULL);
	child = fork();
	if (!child) {
		dup2(file, STDERR_FILENO);
		program();
		exit(0);
	}
	status = wait_for(child);
	read_into_text(file);
	if (status)
		fprintf(stderr, "# a child ended with status %d, and said: %s\n", status, text);
	require(!status);
}

/* One call stack for all of them, however the compiler feels about the loop. */
static __attribute__((noipa)) void leak(int count, size_t size)
{
	while (count--)
		require(poolmem_alloc(pool, size));
}

TEST(off_by_default)
{
	static const char * const modes[] = { "", "off", "OFF" };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		open_with(modes[i]);
		EXPECT_EQ(ENOTSUP, error_of(poolmem_report_leaks(pool, STDERR_FILENO)));
	}
}

static void misspell_the_mode(void)
{
	open_with("paranoid");
	open_with("paranoid");
	leak(1, 100);
}

TEST(a_bad_value_is_named_once)
{
	capture_stderr_of(misspell_the_mode);
	EXPECT_STREQ("poolmem: POOLMEM_LEAKS is \"paranoid\", not off, sampled or all; using off\n",
		     text);
}

TEST(groups_by_stack_largest_first)
{
#ifndef __GLIBC__
	SKIP(return, "without glibc, a call stack has only its innermost frame");
#endif
	open_with("all");
	EXPECT_EQ(0, report());
	leak(5, 100);
	leak(3, 1000);
	leak(1, 20 * MIB);
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, poolmem_free(pool, poolmem_alloc(pool, 100)));

	ASSERT_EQ(9, report());
	EXPECT_EQ(1, occurrences(": 9 buffers, 20975020 bytes still held\n"));
	EXPECT_EQ(3, occurrences("allocated at:\n    #0 "));
	ASSERT_EQ(1, occurrences("  1 buffer, 20971520 bytes;"));
	EXPECT_LT(strstr(text, "  1 buffer, 20971520"), strstr(text, "  3 buffers, 3000 bytes;"));
	EXPECT_LT(strstr(text, "  3 buffers, 3000"), strstr(text, "  5 buffers, 500 bytes;"));
	EXPECT_EQ(EBADF, error_of(poolmem_report_leaks(pool, -1)));
}

TEST(the_first_frame_is_the_caller)
{
	char command[512], program[256], address[32], function[64];
	FILE *answer;

	open_with("all");
	leak(1, 100);
	ASSERT_EQ(1, report());
	require(sscanf(strstr(text, "#0"), "#0 %255s %31s", program, address) == 2);
	snprintf(command, sizeof(command), "addr2line -f -e %s %s", program, address);
	answer = popen(command, "r");
	ASSERT_EQ(1, fscanf(answer, "%63s", function));
	EXPECT_STREQ("leak", function);
	pclose(answer);
}

static __attribute__((noipa)) void leak_slowly(int count)
{
	while (count--) {
		usleep(100000);
		leak(1, 100);
	}
}

TEST(ages)
{
	const uint64_t start = now_ms();
	double oldest, median, newest;

	open_with("all");
	leak_slowly(3);
	ASSERT_EQ(3, report());
	require(sscanf(strstr(text, "oldest"), "oldest %lf s, median %lf s, newest %lf s",
		       &oldest, &median, &newest) == 3);
	EXPECT_TRUE(median - newest > 0.098 && oldest - median > 0.098);
	EXPECT_TRUE(oldest * 1000 <= now_ms() - start);
}

TEST(every_way_in_and_out_counts)
{
	void *buffers[12];

	open_with("all");
	ASSERT_EQ(0, poolmem_alloc_batch(pool, 100, buffers, 10, NULL));
	buffers[10] = poolmem_calloc(pool, 10, 10);
	buffers[11] = poolmem_aligned_alloc(pool, MIB, 100);
	EXPECT_EQ(12, report());

	ASSERT_EQ(buffers[0], poolmem_realloc(pool, buffers[0], 90));
	buffers[1] = poolmem_realloc(pool, buffers[1], 5000);
	ASSERT_EQ(0, poolmem_retain(pool, buffers[2]));
	EXPECT_EQ(12, report());
	EXPECT_EQ(1, occurrences("12 buffers, 6090 bytes"));

	EXPECT_EQ(EINVAL, error_of(poolmem_free(pool, (char *)buffers[0] + 16)));
	ASSERT_EQ(12, poolmem_free_batch(pool, buffers, 12));
	EXPECT_EQ(1, report());
	ASSERT_EQ(0, poolmem_free_all(pool));
	EXPECT_EQ(0, report());
}

TEST(sending_ends_a_leak_and_receiving_begins_one)
{
	const struct poolmem_channel_options options = { .depth = 2 };
	struct poolmem_message m[2] = {};
	int ends[2];

	open_with("all");
	ASSERT_EQ(0, poolmem_channel_pair(pool, ends, O_NONBLOCK, &options));
	m[0].buffer = poolmem_alloc(pool, 64);
	m[1].buffer = poolmem_alloc(pool, 1000);
	ASSERT_EQ(1, poolmem_send(pool, ends[1], m, 1, POOLMEM_KEEP));
	EXPECT_EQ(2, report());

	ASSERT_EQ(1, poolmem_send(pool, ends[1], m, 2, 0));
	EXPECT_EQ(EAGAIN, error_of(poolmem_send(pool, ends[1], &m[1], 1, 0)));
	EXPECT_EQ(1, report());
	EXPECT_EQ(1, occurrences("  1 buffer, 1000 bytes;"));
	EXPECT_EQ(1, occurrences("allocated at"));

	ASSERT_EQ(2, poolmem_recv(pool, ends[0], m, 2, 0));
	ASSERT_EQ(0, poolmem_free(pool, m[0].buffer));
	EXPECT_EQ(2, report());
	EXPECT_EQ(1, occurrences("received at"));
	ASSERT_EQ(0, poolmem_free(pool, m[0].buffer));
	EXPECT_EQ(1, report());
}

TEST(a_child_is_its_parents_until_it_is_retained)
{
	void *parent, *child;

	open_with("all");
	parent = poolmem_alloc(pool, 64);
	child = poolmem_alloc(pool, 64);
	ASSERT_EQ(0, poolmem_link(pool, parent, child));
	ASSERT_EQ(0, poolmem_free(pool, child));
	EXPECT_EQ(1, report());
	ASSERT_EQ(0, poolmem_retain(pool, child));
	EXPECT_EQ(2, report());
	EXPECT_EQ(1, occurrences("retained at"));
}

/* 200 are expected, and the bounds are over six standard deviations away. */
TEST(sampling_takes_1_in_128_whatever_the_rhythm)
{
	open_with("sampled");
	for (int i = 0; i < 128 * 200; i++) {
		ASSERT_EQ(0, poolmem_free(pool, poolmem_alloc(pool, 16)));
		leak(1, 16);
	}
	EXPECT_LT(110, report());
	EXPECT_GT(300, report());
	EXPECT_EQ(1, occurrences("still held, in a sample of 1 in 128\n"));
	EXPECT_EQ(1, occurrences("allocated at"));
}

static void *freed_late;

static void free_late(void)
{
	require(!poolmem_free(pool, freed_late));
}

static void leak_at_close_and_exit(void)
{
	atexit(free_late);
	open_with("all");
	poolmem_close(pool);
	open_with("all");
	leak(2, 100);
	poolmem_close(pool);
	open_with("all");
	leak(3, 100);
	freed_late = poolmem_alloc(pool, 100);
}

TEST(reports_at_close_and_at_exit)
{
	capture_stderr_of(leak_at_close_and_exit);
	EXPECT_EQ(2, occurrences("poolmem: "));
	EXPECT_EQ(1, occurrences("2 buffers, 200 bytes still held at close\n"));
	EXPECT_EQ(1, occurrences("3 buffers, 300 bytes still held at exit\n"));
}

static void leak_one(void)
{
	leak(1, 7);
}

static void start_empty(void)
{
	require(!poolmem_free_all(pool));
}

TEST(a_child_tells_its_own_from_the_inherited)
{
	open_with("all");
	leak(2, 100);
	capture_stderr_of(leak_one);
	EXPECT_EQ(1, occurrences("3 buffers, 207 bytes still held at exit"));
	EXPECT_EQ(1, occurrences("inherited through fork, allocated at"));
	capture_stderr_of(start_empty);
	EXPECT_STREQ("", text);
	EXPECT_EQ(2, report());
	EXPECT_EQ(0, occurrences("inherited"));
}

static void *churn(void *stop)
{
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
		require(!poolmem_free(pool, poolmem_alloc(pool, 100)));
	return NULL;
}

TEST(forks_and_reports_while_threads_allocate)
{
	pthread_t threads[2];
	bool stop = false;

	open_with("all");
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, churn, &stop));
	for (int i = 0; i < 10; i++) {
		capture_stderr_of(leak_one);
		EXPECT_EQ(1, occurrences("  1 buffer, 7 bytes;"));
		EXPECT_GE(2, report());
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, report());
}

static unsigned int head_start_us;

static void leak_one_in_time(void)
{
	alarm(10);
	leak_one();
}

static void fork_beside_a_new_thread(void)
{
	pthread_t thread;
	bool stop = false;

	open_with("all");
	require(!pthread_create(&thread, NULL, churn, &stop));
	usleep(head_start_us);
	capture_stderr_of(leak_one_in_time);
	require(occurrences("  1 buffer, 7 bytes;") == 1);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
}

/* An unwinder that is loaded on first use would reach the child half loaded. */
TEST(forks_during_the_first_allocation)
{
	for (head_start_us = 0; head_start_us < 3000; head_start_us += 100)
		capture_stderr_of(fork_beside_a_new_thread);
}

TEST_HARNESS_MAIN
