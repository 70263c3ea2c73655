// SPDX-License-Identifier: GPL-2.0-only
/*
 * Either side of a busy lane is killed or stopped at random, $SIGNALS times.
 * Nothing is lost, doubled, reordered, changed under its reader or leaked.
 *
 * A tag is a message's number, above its sender's generation. A new sender repeats the
 * number whose send had not returned, so the tags always rise, and the numbers leave no
 * gap, except for the one message that a receiver may have taken as it died.
 */

#include <sched.h>
#include <stdatomic.h>

#include <kselftest_harness.h>

#include "lib/lanes.h"

#define DEPTH		256
#define HELD		8
#define GENERATION_BITS	24
#define PAYS_OFF	1024	/* messages, after which a sealed lane is soon offered again */

enum { SENDER, RECEIVER };

static const size_t sizes[] = { 32, 64, 400 };

/* Shared by all three processes. */
struct trial {
	struct route route;

	_Atomic uint64_t last_sent;		/* a number */
	_Atomic uint64_t last_received;		/* a tag */
	_Atomic unsigned int may_be_taken;	/* by dead receivers, since then */
	_Atomic bool is_receiving, is_ending;

	uint64_t random, generation, carried_before_lane;
	pid_t sides[2];
	unsigned int kills, stops, seals, on_live_lane;
};

static bool must_retry(ssize_t count)
{
	require(count == 1 || errno == EAGAIN);
	if (count != 1)
		sched_yield();
	return count != 1;
}

static void keep_sending(struct trial *trial, uint64_t random, int flags)
{
	const struct route *route = &trial->route;

	while (!trial->is_ending) {
		const uint64_t tag = (trial->last_sent + 1) << GENERATION_BITS | trial->generation;
		const size_t size = sizes[next_random(&random) % ARRAY_SIZE(sizes)];
		const struct poolmem_message message = make_message(route->from, size, tag);

		while (must_retry(poolmem_send(route->from, route->sender, &message, 1, flags)))
			;
		trial->last_sent++;
	}
}

static void keep_receiving(struct trial *trial, uint64_t random, int flags)
{
	const struct route *route = &trial->route;
	struct poolmem_message held[HELD] = {}, message;

	for (;;) {
		struct poolmem_message *place = &held[next_random(&random) % HELD];
		const uint64_t last = trial->last_received;

		do {
			trial->is_receiving = true;
			trial->is_receiving = poolmem_recv(route->to, route->receiver, &message, 1,
							   flags) == 1;
		} while (must_retry(trial->is_receiving));
		require(message.tag > last);
		require(message.tag >> GENERATION_BITS <=
			(last >> GENERATION_BITS) + 1 + trial->may_be_taken);
		trial->last_received = message.tag;
		trial->may_be_taken = 0;
		trial->is_receiving = false;

		require(is_intact(message));
		check_and_free(route->to, *place);
		*place = message;
	}
}

static void start_side(struct trial *trial, int side)
{
	void (*run)(struct trial *, uint64_t, int) = side == SENDER ? keep_sending : keep_receiving;
	const uint64_t seed = next_random(&trial->random);
	const int flags = seed % 4 ? 0 : POOLMEM_DONTWAIT;

	trial->generation += side == SENDER;
	trial->sides[side] = spawn(run(trial, seed, flags));
}

static bool one_in(struct trial *trial, unsigned int cases)
{
	return next_random(&trial->random) % cases == 0;
}

static void note_seal(struct trial *trial)
{
	trial->carried_before_lane = stats_of(trial->route.from).lane_messages;
}

/* A side that has found a fault has aborted instead. */
static void kill_side(struct trial *trial, int side)
{
	kill_and_wait(trial->sides[side]);
	if (side == RECEIVER && atomic_exchange(&trial->is_receiving, false))
		trial->may_be_taken++;
	note_seal(trial);
	start_side(trial, side);
	trial->kills++;
}

static void halt(pid_t pid)
{
	require(!kill(pid, SIGSTOP) && has_stopped(pid));
}

/* With both sides stopped. Each may have one buffer in its hands. */
static bool has_no_leak(struct poolmem *pool)
{
	return eventually(stats_of(pool).clients == 3 &&
			  stats_of(pool).buffers <= DEPTH + HELD + 2) && books_are_right(pool);
}

/* A third party is not blocked meanwhile, and overwrites whatever a seal has freed. */
static void stop_side(struct trial *trial, int side)
{
	struct poolmem *pool = trial->route.from;

	halt(trial->sides[side]);
	if (one_in(trial, 2)) {
		require(!poolmem_trim(pool));
		note_seal(trial);
		trial->seals++;
	}
	churn(pool, sizes[next_random(&trial->random) % ARRAY_SIZE(sizes)]);
	if (one_in(trial, 8)) {
		halt(trial->sides[!side]);
		require(has_no_leak(pool) && !kill(trial->sides[!side], SIGCONT));
	}
	require(!kill(trial->sides[side], SIGCONT));
	trial->stops++;
}

static bool lane_has_paid_off(const struct trial *trial, uint64_t last_received)
{
	const struct poolmem_stats stats = stats_of(trial->route.from);

	return stats.lanes && stats.lane_messages >= trial->carried_before_lane + PAYS_OFF &&
	       trial->last_received > last_received;
}

static void strike(struct trial *trial)
{
	const uint64_t last_received = trial->last_received;
	const int side = one_in(trial, 2);

	/* The others come while a side is starting, or the lane is. */
	if (!one_in(trial, 8))
		require(eventually_within(60, lane_has_paid_off(trial, last_received)));
	usleep(next_random(&trial->random) % 300);
	trial->on_live_lane += stats_of(trial->route.from).lanes;
	(one_in(trial, 2) ? kill_side : stop_side)(trial, side);
}

FIXTURE(lane) {
	struct trial *trial;
};

FIXTURE_SETUP(lane)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB);

	self->trial = shared_memory(sizeof(*self->trial));
	self->trial->route = open_route(pool, pool, .depth = DEPTH);
	self->trial->random = test_seed();
	start_side(self->trial, SENDER);
	start_side(self->trial, RECEIVER);
}

FIXTURE_TEARDOWN(lane)
{
	EXPECT_TRUE(ends_up_empty(self->trial->route.from));
}

TEST_F_TIMEOUT(lane, sides_are_killed_and_stopped_at_random, 3600)
{
	const unsigned int signals = getenv("SIGNALS") ? strtoul(getenv("SIGNALS"), NULL, 0) :
							 scaled(1000);
	struct trial *trial = self->trial;
	struct poolmem *pool = trial->route.from;

	for (unsigned int i = 0; i < signals; i++)
		strike(trial);
	ASSERT_TRUE(eventually(lane_has_paid_off(trial, 0) && !trial->may_be_taken));
	trial->is_ending = true;
	ASSERT_EQ(0, wait_for(trial->sides[SENDER]));
	EXPECT_TRUE(eventually(trial->last_received >> GENERATION_BITS == trial->last_sent));
	kill_and_wait(trial->sides[RECEIVER]);

	TH_LOG("%u kills and %u stops (%u with a trim), %u of them on a live lane", trial->kills,
	       trial->stops, trial->seals, trial->on_live_lane);
	TH_LOG("%ju messages, %ju through lanes", trial->last_sent, stats_of(pool).lane_messages);
	EXPECT_GT(trial->on_live_lane, signals * 3 / 4);
	EXPECT_TRUE(eventually(stats_of(pool).clients == 1));
	EXPECT_EQ(0, stats_of(pool).lanes);
}

TEST_HARNESS_MAIN
