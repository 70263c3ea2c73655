// SPDX-License-Identifier: GPL-2.0-only
/* A plugin that links the static library can be loaded, used and unloaded. */

#include <dlfcn.h>
#include <malloc.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"
#include "plugin.h"

/* Found through the program's run path. */
#define PLUGIN	"plugin.so"

static const struct poolmem_options small = { .budget = MIB };
static void *library;
static const struct plugin *plugin;
static struct poolmem *pool;
static pthread_barrier_t barrier;

static void load(void)
{
	library = dlopen(PLUGIN, RTLD_NOW);
	if (!library)
		fprintf(stderr, "%s\n", dlerror());
	require(library);
	plugin = dlsym(library, "plugin");
	pool = plugin->open(NULL, O_RDWR, &small);
	require(pool && !plugin->work(pool, 1));
}

static void unload(void)
{
	require(!dlclose(library) && !dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
}

static struct poolmem_stats plugin_stats(void)
{
	struct poolmem_stats stats;

	require(!plugin->get_stats(pool, &stats));
	return stats;
}

/* At each turn it uses the pool, or exits if there is none. */
static void *worker(void *unused __attribute__((unused)))
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		if (!pool)
			return NULL;
		require(!plugin->work(pool, 1));
		pthread_barrier_wait(&barrier);
	}
}

static pthread_t start_worker(void)
{
	pthread_t thread;

	require(!pthread_barrier_init(&barrier, NULL, 2));
	require(!pthread_create(&thread, NULL, worker, NULL));
	return thread;
}

static void let_worker_work(void)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}

static void end_worker(pthread_t thread)
{
	struct poolmem *kept = pool;

	pool = NULL;
	pthread_barrier_wait(&barrier);
	require(!pthread_join(thread, NULL));
	pool = kept;
}

TEST(threads_have_caches_and_give_them_back)
{
	const pthread_t thread = start_worker();
	uint64_t ioctls;

	load();
	ioctls = plugin_stats().ioctls;
	ASSERT_EQ(0, plugin->work(pool, 10000));
	EXPECT_GT(ioctls + 100, plugin_stats().ioctls);

	let_worker_work();
	EXPECT_EQ(2, plugin_stats().caches);
	end_worker(thread);
	EXPECT_EQ(1, plugin_stats().caches);
	EXPECT_EQ(0, status_of(require(!plugin->work(pool, 1) && plugin_stats().clients == 2)));
}

static void exit_and_fork_after_unloading(bool closes)
{
	const pthread_t thread = start_worker();

	load();
	let_worker_work();
	if (closes)
		plugin->close(pool);
	unload();
	end_worker(thread);
	require(!status_of(exit(0)));
}

TEST(a_thread_may_exit_after_unloading)
{
	exit_and_fork_after_unloading(true);
}

TEST(even_if_a_pool_was_left_open)
{
	exit_and_fork_after_unloading(false);
}

static void reload(int times)
{
	while (times--) {
		load();
		let_worker_work();
		plugin->close(pool);
		unload();
	}
}

static pthread_key_t lowest_free_key(void)
{
	pthread_key_t key;

	require(!pthread_key_create(&key, NULL) && !pthread_key_delete(key));
	return key;
}

TEST(reloading_leaks_nothing)
{
	const pthread_t thread = start_worker();
	const pthread_key_t key = lowest_free_key();
	size_t allocated;

	/* The first rounds fill malloc's own thread caches, which count as allocated. */
	setenv("POOLMEM_LEAKS", "all", 1);
	reload(20);
	allocated = mallinfo2().uordblks;
	reload(40);
	EXPECT_GT(allocated + 40 * 16, mallinfo2().uordblks);
	EXPECT_EQ(key, lowest_free_key());
	end_worker(thread);
}

TEST_HARNESS_MAIN
