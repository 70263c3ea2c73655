// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random kills among the publishers and subscribers of a broadcast channel.
 *
 * Two lossless subscribers survive each round. Every victim but the round's last few is replaced
 * by a late joiner. Each round has a new channel, since one whose lanes keep being sealed stops
 * getting them. $ROUNDS sets the number of rounds.
 */

#include <kselftest_harness.h>

#include "lib/lanes.h"

#define KILLS_PER_ROUND	10
#define VICTIMS		4	/* at a time; the first is always a publisher */
#define SURVIVORS	2
#define SENTINEL	UINT64_MAX

enum role { PUBLISHER, LOSSLESS, READ_ONLY, LOSSY, STOPPED, HOARDING, ROLES };

/* A message's tag is its publisher's index in the round, above its number. */
struct board {
	uint32_t sent[KILLS_PER_ROUND];
	uint32_t received[SURVIVORS][KILLS_PER_ROUND];
};

struct round {
	const char *path;
	struct poolmem *pool;
	struct board *board;
	uint64_t random;
	unsigned int started;
};

static void run_publisher(struct round *round, unsigned int index)
{
	static const size_t sizes[] = { 64, 64, 1000, 20 * KIB, 128 * KIB };
	struct poolmem *pool = join(round->path, O_RDWR);
	const int end = open_end(pool, "topic", O_WRONLY);

	for (uint32_t number = 0;; number++) {
		const size_t size = sizes[next_random(&round->random) % ARRAY_SIZE(sizes)];
		struct poolmem_message message = { .tag = (uint64_t)index << 32 | number };

		if (number % 16) {
			message.buffer = poolmem_alloc(pool, size) ?: alloc_within(pool, size, HANG_MS);
			message.length = 64;
			require(message.buffer);
			fill_pattern(message.buffer, message.length, message.tag);
		}
		require(!send_error(pool, end, message, 0));
		__atomic_store_n(&round->board->sent[index], number + 1, __ATOMIC_RELAXED);
	}
}

/* @next is by publisher. A late joiner may start anywhere, and a lossy one may skip. */
static void run_subscriber(struct round *round, enum role role, uint32_t *next, bool is_late)
{
	struct poolmem *pool = join(round->path, role == READ_ONLY ? O_RDONLY : O_RDWR);
	const int end = open_end(pool, "topic", O_RDONLY, .depth = role >= LOSSY ? 0 : 16,
				 .flags = role >= LOSSY ? POOLMEM_DROP_OLDEST : 0);
	const uint64_t stop_after = next_random(&round->random) % 100;

	for (uint64_t count = 0;; count++) {
		const struct poolmem_message message = receive(pool, end);
		const uint32_t index = message.tag >> 32, number = message.tag;

		if (message.tag == SENTINEL)
			return;
		require(index < KILLS_PER_ROUND && is_intact(message));
		require(role >= LOSSY || (is_late && !next[index]) ? number >= next[index] :
								     number == next[index]);
		__atomic_store_n(&next[index], number + 1, __ATOMIC_RELAXED);
		if (role == STOPPED && count == stop_after)
			raise(SIGSTOP);
		if (role != HOARDING)
			check_and_free(pool, message);
	}
}

static pid_t start_victim(struct round *round, unsigned int place)
{
	const enum role role = place ? next_random(&round->random) % ROLES : PUBLISHER;
	const unsigned int index = round->started++;
	uint32_t next[KILLS_PER_ROUND] = {};

	if (role == PUBLISHER)
		return spawn(run_publisher(round, index));
	return spawn(run_subscriber(round, role, next, true));
}

static uint64_t progress(const struct round *round)
{
	uint64_t sum = 0;

	for (int i = 0; i < KILLS_PER_ROUND; i++)
		sum += __atomic_load_n(&round->board->received[0][i], __ATOMIC_RELAXED);
	return sum;
}

/* Returns how many of the kills came while a lane was live. */
static unsigned int kill_victims(struct round *round)
{
	unsigned int on_lanes = 0;
	pid_t victims[VICTIMS];

	for (int place = 0; place < VICTIMS; place++)
		victims[place] = start_victim(round, place);
	for (int left = KILLS_PER_ROUND; left; left--) {
		const uint64_t most = 4 << next_random(&round->random) % 7;
		const uint64_t goal = progress(round) + next_random(&round->random) % most;
		const int chosen = next_random(&round->random) % VICTIMS;
		const int place = left > VICTIMS ? chosen : left - 1;

		/* Neither the dead, the stopped nor the hoarders may hold the stream up. */
		require(eventually(progress(round) >= goal));
		on_lanes += stats_of(round->pool).lanes;
		kill_and_wait(victims[place]);
		if (left > VICTIMS)
			victims[place] = start_victim(round, place);
	}
	return on_lanes;
}

/* A publisher may die between a send and its note of it. */
static bool survivors_have_everything(const struct board *board)
{
	for (int i = 0; i < KILLS_PER_ROUND; i++)
		if (board->received[0][i] - board->sent[i] > 1 ||
		    board->received[0][i] != board->received[1][i])
			return false;
	return true;
}

FIXTURE(kills) {
	struct place place;
};

FIXTURE_SETUP(kills)
{
	make_place(&self->place);
	allow_lanes(true);
}

FIXTURE_TEARDOWN(kills)
{
	knobs_restore();
	remove_place(&self->place);
}

TEST_F_TIMEOUT(kills, lossless_survivors_miss_nothing, 1800)
{
	const unsigned int rounds = strtoul(getenv("ROUNDS") ?: "0", NULL, 0) ?: 2 + scaled(8);
	const struct poolmem_options options = { .budget = 16 * MIB, .flags = POOLMEM_NO_INHERIT };
	struct round round = {
		.path = self->place.path,
		.pool = open_pool_at(self->place.path, &options),
		.board = shared_memory(sizeof(struct board)),
		.random = test_seed(),
	};
	unsigned int on_lanes = 0;
	uint64_t messages = 0;

	for (unsigned int i = 0; i < rounds; i++) {
		const int end = open_end(round.pool, "topic", O_WRONLY, .history = i % 2 * 4,
					 .flags = POOLMEM_BROADCAST);
		pid_t survivors[SURVIVORS];

		*round.board = (struct board){};
		round.started = 0;
		for (int j = 0; j < SURVIVORS; j++)
			survivors[j] = spawn(run_subscriber(&round, LOSSLESS + j,
							    round.board->received[j], false));
		ASSERT_EQ(0, poolmem_channel_await(round.pool, end, SURVIVORS, HANG_MS));
		on_lanes += kill_victims(&round);

		ASSERT_EQ(0, send_error(round.pool, end, (struct poolmem_message){ .tag = SENTINEL },
					0));
		for (int j = 0; j < SURVIVORS; j++)
			ASSERT_EQ(0, wait_for(survivors[j]));
		ASSERT_TRUE(survivors_have_everything(round.board));
		messages += progress(&round);
		close(end);
		ASSERT_TRUE(eventually(!stats_of(round.pool).channels &&
				       stats_of(round.pool).clients == 1));
		ASSERT_TRUE(ends_up_empty(round.pool));
	}
	TH_LOG("%u kills, %u with a lane live; %ju messages, %ju through lanes",
	       rounds * KILLS_PER_ROUND, on_lanes, (uintmax_t)messages,
	       (uintmax_t)stats_of(round.pool).lane_messages);
	EXPECT_GT(stats_of(round.pool).lane_messages, 0);
}

TEST_HARNESS_MAIN
