// SPDX-License-Identifier: GPL-2.0-only
/* A program whose malloc(), like jemalloc, asks on first use to be locked across forks. */

#include <pthread.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");

static bool has_started, is_locked, would_have_hung;

static void lock(void)
{
	is_locked = true;
}

static void unlock(void)
{
	is_locked = false;
}

static void enter(void)
{
	would_have_hung |= is_locked;
	if (!has_started) {
		has_started = true;
		pthread_atfork(lock, unlock, unlock);
	}
}

void *malloc(size_t size)
{
	enter();
	return libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	enter();
	return libc_calloc(count, size);
}

TEST(the_library_prepares_for_a_fork_before_malloc_is_locked)
{
	struct poolmem *pool = open_pool();
	void *buffer = must_alloc(pool, 100);

	EXPECT_EQ(0, status_of(require(!poolmem_free(pool, buffer))));
	EXPECT_TRUE(has_started);
	EXPECT_FALSE(would_have_hung);
}

TEST_HARNESS_MAIN
