// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library and the core under ThreadSanitizer: short-lived threads of two
 * clients allocate, wait, share and free in a small pool that is being trimmed.
 * Meanwhile two more stream through lanes, and the others free what they borrow.
 */

#include <pthread.h>
#include <stdatomic.h>

#include "util/settings.h"
#include "lib/common.h"

#define WORKERS		4
#define GENERATIONS	6
#define STEPS		3000
#define SLOTS		32
#define STAMP		64
#define MESSAGES	1500

struct worker {
	pthread_t thread;
	int side;
	uint64_t random;
};

static struct poolmem *pools[2];
static void *_Atomic slots[2][SLOTS];
static int ends[2];
static atomic_bool is_over;

static void check_and_free(struct poolmem *pool, void *buffer)
{
	require(!buffer || has_pattern(buffer, STAMP, poolmem_offset(pool, buffer)));
	require(!poolmem_free(pool, buffer));
}

static void *get(struct worker *worker)
{
	const uint64_t dice = next_random(&worker->random);
	const struct poolmem_alloc_options options = { .timeout_ms = dice >> 60 ? 0 : 2 };
	const size_t size = STAMP << (dice % 4 ? dice / 4 % 4 : dice / 4 % 16);
	struct poolmem *pool = pools[worker->side];
	void *buffer = options.timeout_ms ? poolmem_alloc_with(pool, size, &options) :
					    poolmem_alloc(pool, size);

	require(buffer || errno == ENOMEM || errno == ETIMEDOUT);
	if (buffer)
		fill_pattern(buffer, STAMP, poolmem_offset(pool, buffer));
	return buffer;
}

static void share(struct worker *worker, void *buffer, uint64_t dice)
{
	struct poolmem_message message = { .buffer = buffer };
	struct poolmem *pool = pools[worker->side];
	void *child = dice % 3 ? NULL : get(worker);

	require(!child || !poolmem_link(pool, buffer, child));
	check_and_free(pool, child);
	require(poolmem_send(pool, ends[1], &message, 1, POOLMEM_KEEP) == 1);
	if (dice % 2 && poolmem_recv(pool, ends[0], &message, 1, 0) == 1)
		check_and_free(pool, message.buffer);
}

static void *work(void *context)
{
	struct worker *worker = context;
	int step;

	for (step = 0; step < STEPS; step++) {
		const uint64_t dice = next_random(&worker->random);
		void *buffer = get(worker);

		if (buffer && dice % 8 == 0)
			share(worker, buffer, dice / 8);
		check_and_free(pools[worker->side],
			       atomic_exchange(&slots[worker->side][(dice >> 32) % SLOTS], buffer));
	}
	return NULL;
}

static void *stream_out(void *end)
{
	for (uint64_t tag = 0; tag < MESSAGES; tag++) {
		struct poolmem_message message = { .tag = tag };

		while (!(message.buffer = poolmem_alloc(pools[0], STAMP)))
			require(errno == ENOMEM);
		fill_pattern(message.buffer, STAMP, poolmem_offset(pools[0], message.buffer));
		require(poolmem_send(pools[0], *(int *)end, &message, 1, 0) == 1);
	}
	return NULL;
}

static void stream_in(int end)
{
	struct poolmem_message message;

	for (uint64_t tag = 0; tag < MESSAGES; tag++) {
		require(poolmem_recv(pools[1], end, &message, 1, 0) == 1 && message.tag == tag);
		check_and_free(pools[1], atomic_exchange(&slots[1][tag % SLOTS], message.buffer));
	}
}

/* Each trim seals the lane, and the channel then grows slow to offer another. */
static void stream(void)
{
	const struct poolmem_channel_options options = { .depth = 8 };
	pthread_t sender;
	int pair[2];

	require(!poolmem_channel_pair(pools[0], pair, 0, &options));
	require(!pthread_create(&sender, NULL, stream_out, &pair[1]));
	stream_in(pair[0]);
	require(!pthread_join(sender, NULL));
	close(pair[0]);
	close(pair[1]);
}

static void *disturb(void *unused)
{
	size_t length;

	while (!is_over) {
		free(poolmem_report(pools[0], BIT(POOLMEM_RECORD_TYPES) - 1, &length));
		require(!poolmem_trim(pools[1]));
		poolmem_close(poolmem_accept(poolmem_invite(pools[0], O_RDWR, NULL), NULL));
		usleep(2000);
	}
	return unused;
}

int main(void)
{
	const struct poolmem_channel_options channel = { .depth = 4, .flags = POOLMEM_DROP_OLDEST };
	const struct poolmem_invite_options guest = { .limit = 3 * MIB };
	struct worker workers[WORKERS];
	uint64_t random = test_seed();
	pthread_t disturber;
	int generation, i;

	printf("TAP version 13\n1..1\n");
	poolmem_settings.idle_ms = 15;
	poolmem_settings.lane_after = 1;
	pools[0] = open_pool(.budget = 6 * MIB);
	pools[1] = poolmem_accept(poolmem_invite(pools[0], O_RDWR, &guest), NULL);
	require(pools[1] && !poolmem_channel_pair(pools[0], ends, O_NONBLOCK, &channel));
	require(!pthread_create(&disturber, NULL, disturb, NULL));

	for (generation = 0; generation < GENERATIONS; generation++) {
		for (i = 0; i < WORKERS; i++) {
			workers[i].side = i % 2;
			workers[i].random = next_random(&random);
			require(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
		}
		stream();
		for (i = 0; i < WORKERS; i++)
			require(!pthread_join(workers[i].thread, NULL));
	}
	is_over = true;
	require(!pthread_join(disturber, NULL));

	close(ends[0]);
	close(ends[1]);
	for (i = 0; i < 2 * SLOTS; i++)
		check_and_free(pools[i % 2], slots[i % 2][i / 2]);
	require(stats_of(pools[0]).failures && stats_of(pools[0]).recalls);
	require(!stats_of(pools[0]).used_bytes && stats_of(pools[0]).lane_messages);
	printf("# %ju messages through lanes\n", (uintmax_t)stats_of(pools[0]).lane_messages);
	poolmem_close(pools[0]);
	poolmem_close(pools[1]);
	require(eventually(!READ_ONCE(shim_live_allocations)));
	printf("ok 1 no race, no buffer handed out twice and no leak\n");
	return 0;
}
