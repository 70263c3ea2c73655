// SPDX-License-Identifier: GPL-2.0-only
/*
 * report SEED: milliseconds for a report with retained sizes, and for the longest wait that it
 * gives a user of the same client and arena. The buffers form random trees.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <linux/poolmem.h>
#include <poolmem.h>

#include "measure.h"

#define GRAPH	(1U << POOLMEM_RECORD_NODE | 1U << POOLMEM_RECORD_EDGE)
#define ROUNDS	3

struct user {
	struct poolmem *pool;
	atomic_bool must_stop;
	uint64_t longest_ns;
};

static void *keep_allocating(void *argument)
{
	struct user *user = argument;

	pin_to_cpu(1);
	while (!user->must_stop) {
		const uint64_t began = now_ns();
		uint64_t took;

		must(!poolmem_free(user->pool, poolmem_alloc(user->pool, 16)));
		took = now_ns() - began;
		user->longest_ns = MAX(user->longest_ns, took);
	}
	return NULL;
}

static void take_report(struct poolmem *pool)
{
	size_t length;
	void *records = poolmem_report(pool, GRAPH, &length);

	must(records);
	free(records);
}

static void stand_by(struct poolmem *pool __attribute__((unused)))
{
	sleep(1);
}

static void time_beside_a_user(struct poolmem *pool, void (*act)(struct poolmem *),
			       const char *scene)
{
	double times[ROUNDS], waits[ROUNDS];

	for (size_t i = 0; i < ROUNDS; i++) {
		const uint64_t began = now_ns();
		struct user user = { .pool = pool };
		pthread_t thread;

		must(!pthread_create(&thread, NULL, keep_allocating, &user));
		act(pool);
		user.must_stop = true;
		must(!pthread_join(thread, NULL));
		times[i] = (now_ns() - began) / 1e6;
		waits[i] = user.longest_ns / 1e6;
	}
	figure(percentile(times, ROUNDS, 50), "%s|time", scene);
	figure(percentile(waits, ROUNDS, 50), "%s|a user's longest wait", scene);
}

/* From the leaves up, since a buffer that is linked can get no more children. */
static void add_tree(struct poolmem *pool, size_t count)
{
	void **buffers = calloc(count, sizeof(*buffers));

	must(buffers);
	for (size_t i = 0; i < count; i++) {
		buffers[i] = poolmem_alloc(pool, 16);
		must(buffers[i]);
	}
	while (--count)
		must(!poolmem_link(pool, buffers[random_below(count)], buffers[count]));
	free(buffers);
}

int main(int argc __attribute__((unused)), char **argv)
{
	struct poolmem *pool = poolmem_open(NULL, O_RDWR,
					    &(struct poolmem_options){ .flags = POOLMEM_NO_CACHE });

	must(pool);
	seed_random(argv[1]);
	pin_to_cpu(0);
	time_beside_a_user(pool, stand_by, "no report");
	add_tree(pool, 100000);
	time_beside_a_user(pool, take_report, "100,000 buffers");
	add_tree(pool, 900000);
	time_beside_a_user(pool, take_report, "1,000,000 buffers");
	return 0;
}
