// SPDX-License-Identifier: GPL-2.0-only
/* A thread that is cancelled leaves no call of the library half done. */

#include <pthread.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

static struct place place;
static struct poolmem *pool;

/* The first cancellation point that the call meets will act. */
static void *call_when_cancelled(void *call)
{
	pthread_cancel(pthread_self());
	((void (*)(void))call)();
	return NULL;
}

static bool is_cancelled_in(void (*call)(void))
{
	pthread_t thread;
	void *result;

	require(!pthread_create(&thread, NULL, call_when_cancelled, call));
	require(!pthread_join(thread, &result));
	return result == PTHREAD_CANCELED;
}

static int lowest_free_descriptor(void)
{
	const int fd = dup(STDERR_FILENO);

	close(fd);
	return fd;
}

FIXTURE(cancel) {
	int first_free;
};

FIXTURE_SETUP(cancel)
{
	make_place(&place);
	self->first_free = lowest_free_descriptor();
}

FIXTURE_TEARDOWN(cancel)
{
	remove_place(&place);
	EXPECT_EQ(self->first_free, lowest_free_descriptor());
}

static void wait_for_the_pool(void)
{
	poolmem_open(place.path, O_RDWR, &(struct poolmem_options){ .wait_ms = -1 });
}

TEST_F(cancel, ends_the_wait_for_a_pool)
{
	EXPECT_TRUE(is_cancelled_in(wait_for_the_pool));
}

static void create_the_pool(void)
{
	pool = poolmem_open(place.path, O_RDWR | O_CREAT | O_EXCL, NULL);
}

static void report_and_close(void)
{
	require(poolmem_report_leaks(pool, STDERR_FILENO) == 1);
	poolmem_close(pool);
}

TEST_F(cancel, lets_opening_reporting_and_closing_finish)
{
	ASSERT_EQ(0, setenv("POOLMEM_LEAKS", "all", 1));
	ASSERT_FALSE(is_cancelled_in(create_the_pool));
	ASSERT_NE(NULL, pool);
	must_alloc(pool, 100);
	EXPECT_FALSE(is_cancelled_in(report_and_close));
}

TEST_HARNESS_MAIN
