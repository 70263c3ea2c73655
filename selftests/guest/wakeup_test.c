// SPDX-License-Identifier: GPL-2.0-only
/*
 * No wake-up is lost. In each round one release races with the start of one
 * wait, and then nothing else happens: the pool has no idle timer either.
 */

#include "kselftest_harness.h"
#include "lib/events.h"
#include "lib/lanes.h"

#define LIMIT		MIB
#define SIZE		(64 * KIB)
#define RACE_MS		500
#define LEAST_ROUNDS	20
#define MESSAGES	500

enum holding { OWN, RECEIVED, BORROWED, LINKED, LINKED_BY_STRANGER, DYING };

struct race {
	struct poolmem *pool;
	struct poolmem *waiter;		/* wants all of its limit */
	struct poolmem *sharer;		/* allocates from the same account */
	struct poolmem *stranger;	/* has an account of its own */
	struct route route;		/* between those two, if the buffer is borrowed */
	pthread_barrier_t start;
	enum holding holding;
	bool is_over;
};

FIXTURE(race) {
	struct race race;
};

FIXTURE_VARIANT(race) {
	enum holding holding;
};

FIXTURE_VARIANT_ADD(race, cached) { OWN };
FIXTURE_VARIANT_ADD(race, received) { RECEIVED };
FIXTURE_VARIANT_ADD(race, borrowed) { BORROWED };
FIXTURE_VARIANT_ADD(race, linked) { LINKED };
FIXTURE_VARIANT_ADD(race, linked_by_another_account) { LINKED_BY_STRANGER };
FIXTURE_VARIANT_ADD(race, death) { DYING };

FIXTURE_SETUP(race)
{
	struct race *race = &self->race;

	race->pool = open_pool(.budget = 4 * LIMIT, .flags = POOLMEM_NO_TRIM);
	race->waiter = guest_of(race->pool, .limit = LIMIT);
	race->sharer = guest_of(race->waiter);
	race->stranger = guest_of(race->pool, .limit = LIMIT);
	race->holding = variant->holding;
	ASSERT_EQ(0, pthread_barrier_init(&race->start, NULL, 2));
}

FIXTURE_TEARDOWN(race)
{
	EXPECT_EQ(variant->holding == BORROWED, !!stats_of(self->race.pool).lane_messages);
	EXPECT_TRUE(books_are_right(self->race.pool));
}

/* From nothing to well over the time that it takes to start waiting. */
static void dawdle(uint64_t *random)
{
	uint64_t steps = next_random(random) % (16 << next_random(random) % 13);

	while (steps--)
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void *link_under_new_parent(struct poolmem *pool, void *child)
{
	void *parent = must_alloc(pool, 64);

	require(!poolmem_link(pool, parent, child) && !poolmem_free(pool, child));
	return parent;
}

/* Each wait seals the lane, and a new channel is the quickest way to another. */
static void *borrow_through_new_lane(struct race *race)
{
	if (race->route.from)
		close_route(&race->route);
	race->route = open_route(race->sharer, race->stranger);
	start_lane(&race->route);
	return borrow_next(&race->route, SIZE).buffer;
}

/* Returns the buffer whose free ends the shortage. */
static void *take_hold(struct race *race)
{
	void *buffer;

	if (race->holding == BORROWED)
		return borrow_through_new_lane(race);
	buffer = must_alloc(race->sharer, SIZE);
	if (race->holding == LINKED)
		buffer = link_under_new_parent(race->sharer, buffer);
	if (race->holding != OWN)
		buffer = hand_over(race->sharer, buffer, race->stranger);
	if (race->holding == LINKED_BY_STRANGER) {
		buffer = link_under_new_parent(race->stranger, buffer);
		/* A client that has never held a buffer of the waiter's account. */
		buffer = hand_over(race->stranger, buffer, race->pool);
	}
	return buffer;
}

static struct poolmem *holder_of(struct race *race)
{
	if (race->holding == LINKED_BY_STRANGER)
		return race->pool;
	return race->holding == OWN ? race->sharer : race->stranger;
}

static pid_t start_victim(struct poolmem *pool)
{
	const pid_t victim = fork_tied();

	if (!victim) {
		must_alloc(pool, SIZE);
		raise(SIGSTOP);
	}
	require(has_stopped(victim));
	return victim;
}

static void *release_in_rounds(void *argument)
{
	struct race *race = argument;
	uint64_t random = test_seed();

	while (!race->is_over) {
		const pid_t victim = race->holding == DYING ? start_victim(race->sharer) : 0;
		void *buffer = victim ? NULL : take_hold(race);

		pthread_barrier_wait(&race->start);
		dawdle(&random);
		if (victim)
			kill_and_wait(victim);
		else
			require(!poolmem_free(holder_of(race), buffer));
		pthread_barrier_wait(&race->start);
	}
	return NULL;
}

static bool wait_by_reserving(struct poolmem *pool)
{
	return is_woken(!poolmem_reserve(pool, LIMIT, HANG_MS)) && !poolmem_unreserve(pool, LIMIT);
}

static bool wait_by_polling(struct poolmem *pool)
{
	struct pollfd watched = { .fd = poolmem_fd(pool), .events = POLLOUT };

	return !poolmem_watch(pool, LIMIT) && is_woken(poll(&watched, 1, HANG_MS) == 1);
}

TEST_F_TIMEOUT(race, release_wakes_the_waiter, 60)
{
	const uint64_t end = now_ms() + RACE_MS;
	uint64_t random = ~test_seed();
	struct race *race = &self->race;
	pthread_t releaser;
	int round;

	ASSERT_EQ(0, pthread_create(&releaser, NULL, release_in_rounds, race));
	for (round = 1; !race->is_over; round++) {
		pthread_barrier_wait(&race->start);
		dawdle(&random);
		ASSERT_TRUE((round % 2 ? wait_by_reserving : wait_by_polling)(race->waiter))
			TH_LOG("in round %d", round);
		race->is_over = round >= LEAST_ROUNDS && now_ms() > end;
		pthread_barrier_wait(&race->start);
	}
	ASSERT_EQ(0, pthread_join(releaser, NULL));
	TH_LOG("%d rounds", round - 1);
}

/* A channel of depth 1, so that both sides wait. */
FIXTURE(messages) {
	struct route route;
};

FIXTURE_VARIANT(messages) {
	bool has_lanes;
	enum waiting { IN_CALL, IN_POLL, FOR_EDGE } waiting;
};

FIXTURE_VARIANT_ADD(messages, ioctls_blocking) { false, IN_CALL };
FIXTURE_VARIANT_ADD(messages, ioctls_poll) { false, IN_POLL };
FIXTURE_VARIANT_ADD(messages, ioctls_edges) { false, FOR_EDGE };
FIXTURE_VARIANT_ADD(messages, lane_blocking) { true, IN_CALL };
FIXTURE_VARIANT_ADD(messages, lane_poll) { true, IN_POLL };
FIXTURE_VARIANT_ADD(messages, lane_edges) { true, FOR_EDGE };

FIXTURE_SETUP(messages)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM);

	allow_lanes(variant->has_lanes);
	self->route = open_route(pool, pool, .depth = 1);
}

FIXTURE_TEARDOWN(messages)
{
	knobs_restore();
	EXPECT_TRUE(lanes_were_as_allowed(self->route.from, variant->has_lanes));
	EXPECT_TRUE(ends_up_empty(self->route.from));
}

static void move_messages(struct poolmem *pool, int end, bool sends, enum waiting waiting)
{
	const int epoll = waiting == FOR_EDGE ? watch_end(end, EPOLLET) : -1;
	const int flags = waiting == IN_CALL ? 0 : POOLMEM_DONTWAIT;
	struct pollfd watched = { .fd = end, .events = POLLIN | POLLOUT };
	uint64_t random = test_seed() + sends;

	for (uint64_t tag = 0; tag < MESSAGES; tag++) {
		struct poolmem_message message = {};

		if (sends)
			message = make_message(pool, 64, tag);
		dawdle(&random);
		while ((sends ? poolmem_send(pool, end, &message, 1, flags) :
				poolmem_recv(pool, end, &message, 1, flags)) != 1) {
			require(errno == EAGAIN);
			require(epoll < 0 ? is_woken(poll(&watched, 1, HANG_MS) == 1) :
					    next_events(epoll, HANG_MS));
		}
		require(message.tag == tag);
		if (!sends)
			check_and_free(pool, message);
	}
}

TEST_F_TIMEOUT(messages, each_side_wakes_the_other, 120)
{
	const struct route *route = &self->route;
	const pid_t sender = spawn(move_messages(route->from, route->sender, true,
						 variant->waiting));

	ASSERT_EQ(0, status_of(move_messages(route->to, route->receiver, false, variant->waiting)));
	EXPECT_EQ(0, wait_for(sender));
}

TEST_HARNESS_MAIN
