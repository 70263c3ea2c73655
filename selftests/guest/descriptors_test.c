// SPDX-License-Identifier: GPL-2.0-only
/* The library leaves its descriptor's number alone once the program has reused it. */

#include <sys/eventfd.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define SIZE	1024

/* What the program puts in the descriptor's place. */
enum newcomer { PLAIN_FILE, EVENTFD, CLIENT_OF_THE_SAME_POOL, CLIENT_OF_ANOTHER_POOL };

struct scene {
	struct poolmem *host, *pool;
	int number, newcomer;
};

FIXTURE(reuse) {
	struct scene scene;
};

FIXTURE_VARIANT(reuse) {
	enum newcomer newcomer;
};

FIXTURE_VARIANT_ADD(reuse, by_a_file) { PLAIN_FILE };
FIXTURE_VARIANT_ADD(reuse, by_an_eventfd) { EVENTFD };
FIXTURE_VARIANT_ADD(reuse, by_a_client_of_the_same_pool) { CLIENT_OF_THE_SAME_POOL };
FIXTURE_VARIANT_ADD(reuse, by_a_client_of_another_pool) { CLIENT_OF_ANOTHER_POOL };

/* Clients get a cache 1, like the one that the library made first. */
static int open_newcomer(enum newcomer newcomer, struct poolmem *host)
{
	struct poolmem *client;

	if (newcomer == PLAIN_FILE)
		return fileno(tmpfile());
	if (newcomer == EVENTFD)
		return eventfd(0, 0);

	/* The second client of another pool has the same id as the handle under test. */
	client = guest_of(newcomer == CLIENT_OF_THE_SAME_POOL ? host : open_pool());
	require(raw(poolmem_fd(client), CACHE_CREATE, cache, .cache = 1) >= 0);
	return dup(poolmem_fd(client));
}

FIXTURE_SETUP(reuse)
{
	struct scene *scene = &self->scene;

	scene->host = open_pool();
	scene->pool = guest_of(scene->host);
	scene->number = poolmem_fd(scene->pool);
	scene->newcomer = open_newcomer(variant->newcomer, scene->host);
	ASSERT_LE(0, scene->newcomer);
}

FIXTURE_TEARDOWN(reuse)
{
	struct scene *scene = &self->scene;

	poolmem_close(scene->host);
}

static void reuse_number(const struct scene *scene)
{
	require(dup2(scene->newcomer, scene->number) == scene->number);
}

/* Descriptors of one open file share their status flags, and no others do. */
static bool is_still_the_newcomer(const struct scene *scene)
{
	for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
		require(!fcntl(scene->newcomer, F_SETFL, flags));
		if (fcntl(scene->number, F_GETFL) != fcntl(scene->newcomer, F_GETFL))
			return false;
	}
	return true;
}

static void look_in_child(const struct scene *scene)
{
	require(is_still_the_newcomer(scene));
	require(null_error_of(poolmem_alloc(scene->pool, SIZE)) == EBADF);
	poolmem_close(scene->pool);
	require(is_still_the_newcomer(scene));
}

TEST_F(reuse, fork)
{
	struct scene *scene = &self->scene;

	churn(scene->pool, SIZE);
	reuse_number(scene);
	EXPECT_EQ(0, status_of(look_in_child(scene)));
	EXPECT_TRUE(is_still_the_newcomer(scene));
}

static void reuse_and_fork(const struct scene *scene)
{
	churn(scene->pool, SIZE);
	reuse_number(scene);
	require(!status_of(look_in_child(scene)));
}

TEST_F(reuse, fork_in_a_child)
{
	struct scene *scene = &self->scene;

	EXPECT_EQ(0, status_of(reuse_and_fork(scene)));
	churn(scene->pool, SIZE);
}

static const struct scene *reuse_in_child;

static void early_child_handler(void)
{
	if (reuse_in_child)
		reuse_number(reuse_in_child);
}

/* Ahead of the library's constructor, which has the same priority but is linked later. */
static void __attribute__((constructor(101))) register_early(void)
{
	pthread_atfork(NULL, NULL, early_child_handler);
}

TEST_F(reuse, an_earlier_fork_handler)
{
	struct scene *scene = &self->scene;

	reuse_in_child = scene;
	EXPECT_EQ(0, status_of(look_in_child(scene)));
	churn(scene->pool, SIZE);
}

TEST_F(reuse, close)
{
	struct scene *scene = &self->scene;

	churn(scene->pool, SIZE);
	reuse_number(scene);
	poolmem_close(scene->pool);
	EXPECT_TRUE(is_still_the_newcomer(scene));
}

static void *cache_and_reuse(void *argument)
{
	const struct scene *scene = argument;

	churn(scene->pool, SIZE);
	reuse_number(scene);
	return NULL;
}

TEST_F(reuse, thread_exit)
{
	struct scene *scene = &self->scene;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, cache_and_reuse, scene));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(is_still_the_newcomer(scene));
	EXPECT_EQ(EBADF, error_of(poolmem_fd(scene->pool)));
	if (variant->newcomer >= CLIENT_OF_THE_SAME_POOL)
		EXPECT_EQ(0, raw(scene->newcomer, CACHE_DESTROY, cache, .cache = 1));
}

TEST_HARNESS_MAIN
