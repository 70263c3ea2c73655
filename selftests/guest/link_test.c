// SPDX-License-Identifier: GPL-2.0-only
/* Parent buffers keep their children alive. */

#include <sched.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define SIZE 1024

FIXTURE(link) {
	struct poolmem *pool, *other;
	void *a, *b, *c;
};

FIXTURE_SETUP(link)
{
	self->pool = open_pool(.budget = 256 * MIB, .arenas = 1);
	self->other = guest_of(self->pool);
	self->a = make_message(self->pool, SIZE, 'a').buffer;
	self->b = make_message(self->pool, SIZE, 'b').buffer;
	self->c = make_message(self->pool, SIZE, 'c').buffer;
}

FIXTURE_TEARDOWN(link)
{
	EXPECT_TRUE(books_are_right(self->other));
}

static void *as_seen_by(struct poolmem *viewer, struct poolmem *pool, const void *buffer)
{
	return poolmem_address(viewer, poolmem_offset(pool, buffer));
}

/* Leaves the child to the parent alone. */
static void adopt(struct poolmem *pool, void *parent, void *child)
{
	require(!poolmem_link(pool, parent, child) && !poolmem_free(pool, child));
}

/* Gives @to a reference of its own, and returns its address for the buffer. */
static void *share(struct poolmem *from, void *buffer, struct poolmem *to)
{
	require(!poolmem_retain(from, buffer));
	return hand_over(from, buffer, to);
}

TEST_F(link, freeing_a_parent_frees_what_only_it_kept)
{
	adopt(self->pool, self->a, self->b);
	ASSERT_EQ(0, poolmem_link(self->pool, self->a, self->c));
	churn(self->pool, SIZE);
	EXPECT_TRUE(has_pattern(self->b, SIZE, 'b'));
	EXPECT_EQ(3 * SIZE, stats_of(self->pool).used_bytes);
	EXPECT_EQ(2, stats_of(self->pool).links);

	ASSERT_EQ(0, poolmem_free(self->pool, self->a));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	EXPECT_EQ(0, stats_of(self->pool).links);
	churn(self->pool, SIZE);
	EXPECT_TRUE(has_pattern(self->c, SIZE, 'c'));
}

TEST_F(link, a_child_lasts_until_its_last_parent_goes)
{
	ASSERT_EQ(0, poolmem_link(self->pool, self->a, self->c));
	ASSERT_EQ(0, poolmem_link(self->pool, self->a, self->c));
	adopt(self->pool, self->b, self->c);
	ASSERT_EQ(0, poolmem_free(self->pool, self->a));
	EXPECT_EQ(2 * SIZE, stats_of(self->pool).used_bytes);
	ASSERT_EQ(0, poolmem_free(self->pool, self->b));
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(link, sending_a_parent_carries_all_below_it)
{
	void *grandchild = as_seen_by(self->other, self->pool, self->c), *parent;

	adopt(self->pool, self->b, self->c);
	adopt(self->pool, self->a, self->b);
	parent = hand_over(self->pool, self->a, self->other);
	poolmem_close(self->pool);
	churn(self->other, SIZE);
	EXPECT_EQ(3 * SIZE, stats_of(self->other).used_bytes);

	EXPECT_EQ(SIZE, poolmem_usable_size(self->other, grandchild));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(self->other, grandchild)));
	ASSERT_EQ(0, poolmem_retain(self->other, grandchild));
	ASSERT_EQ(0, poolmem_free(self->other, parent));
	EXPECT_EQ(SIZE, stats_of(self->other).used_bytes);
	check_and_free(self->other, (struct poolmem_message){ grandchild, SIZE, 'c' });
	EXPECT_EQ(0, stats_of(self->other).used_bytes);
}

TEST_F(link, self_links_and_cycles_are_refused)
{
	EXPECT_EQ(ELOOP, error_of(poolmem_link(self->pool, self->a, self->a)));
	ASSERT_EQ(0, poolmem_link(self->pool, self->b, self->c));
	EXPECT_EQ(ELOOP, error_of(poolmem_link(self->pool, self->c, self->b)));
	ASSERT_EQ(0, poolmem_link(self->pool, self->a, self->b));
	EXPECT_EQ(ELOOP, error_of(poolmem_link(self->pool, self->c, self->a)));
	EXPECT_EQ(2, stats_of(self->pool).links);

	/* Once nothing links a buffer, it may be a parent again. */
	ASSERT_EQ(0, poolmem_free(self->pool, self->a));
	ASSERT_EQ(0, poolmem_free(self->pool, self->b));
	EXPECT_EQ(SIZE, stats_of(self->pool).used_bytes);
	adopt(self->pool, self->c, must_alloc(self->pool, SIZE));
	ASSERT_EQ(0, poolmem_free(self->pool, self->c));
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
}

TEST_F(link, both_ends_must_be_held)
{
	void *theirs = as_seen_by(self->pool, self->other, must_alloc(self->other, SIZE));
	void *const bad[] = { NULL, self->a + 16, self->c, theirs, must_alloc(open_pool(), SIZE) };
	const uint64_t held = poolmem_offset(self->pool, self->a);
	const uint64_t unheld = poolmem_offset(self->pool, theirs);
	const int fd = poolmem_fd(self->pool);

	adopt(self->pool, self->b, self->c);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, error_of(poolmem_link(self->pool, self->a, bad[i])));
		EXPECT_EQ(EINVAL, error_of(poolmem_link(self->pool, bad[i], self->a)));
	}
	EXPECT_EQ(EINVAL, error_of(raw(fd, LINK, link, .parent = held, .child = unheld)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, LINK, link, .parent = unheld, .child = held)));
	EXPECT_EQ(1, stats_of(self->pool).links);
	EXPECT_EQ(0, poolmem_free(self->pool, self->a));
	EXPECT_EQ(3 * SIZE, stats_of(self->pool).used_bytes);
}

/* The free may still be on the return ring. */
TEST_F(link, a_parent_freed_just_now_no_longer_counts)
{
	ASSERT_EQ(0, poolmem_link(self->pool, self->a, self->b));
	ASSERT_EQ(0, poolmem_free(self->pool, self->a));
	EXPECT_EQ(0, error_of(poolmem_link(self->pool, self->b, self->c)));
}

struct racer {
	struct poolmem *pool;
	void *parent, *child;
	unsigned int *arrivals;
	int error;
};

/* A barrier would wake one thread long after the other. */
static void *race_to_link(void *argument)
{
	struct racer *racer = argument;

	__atomic_add_fetch(racer->arrivals, 1, __ATOMIC_RELAXED);
	while (__atomic_load_n(racer->arrivals, __ATOMIC_RELAXED) < 2)
		sched_yield();
	racer->error = error_of(poolmem_link(racer->pool, racer->parent, racer->child));
	return NULL;
}

TEST_F_TIMEOUT(link, of_two_racing_links_that_would_make_a_cycle_one_is_refused, 120)
{
	for (unsigned int round = 0; round < scaled(500); round++) {
		void *a = must_alloc(self->pool, SIZE), *b = must_alloc(self->pool, SIZE);
		unsigned int arrivals = 0;
		struct racer first = { self->pool, a, b, &arrivals, 0 };
		struct racer second = { self->other, share(self->pool, b, self->other),
					share(self->pool, a, self->other), &arrivals, 0 };
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, race_to_link, &second));
		race_to_link(&first);
		ASSERT_EQ(0, pthread_join(thread, NULL));
		ASSERT_EQ(ELOOP, first.error + second.error);

		ASSERT_EQ(0, poolmem_free_all(self->pool));
		ASSERT_EQ(0, poolmem_free_all(self->other));
		ASSERT_EQ(0, stats_of(self->pool).used_bytes);
	}
}

struct bystander {
	struct poolmem *pool;
	void *near_head, *tail;
	bool was_served_meanwhile;
};

/* Sees the chain start to go, allocates from the same arena, and looks for the chain's tail. */
static void *stand_by(void *argument)
{
	struct bystander *bystander = argument;

	while (poolmem_usable_size(bystander->pool, bystander->near_head))
		usleep(100);
	require(!raw(poolmem_fd(bystander->pool), ALLOC, alloc, .bytes = SIZE));
	bystander->was_served_meanwhile = poolmem_usable_size(bystander->pool, bystander->tail);
	return NULL;
}

/* On one CPU, the bystander runs only if the kernel lets go of both that and the arena. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

TEST_F_TIMEOUT(link, a_chain_of_a_million_frees_without_a_stall, 240)
{
	const unsigned int length = scaled(1000000);
	struct poolmem *builder = guest_of(self->pool);
	void *head = must_alloc(builder, 16);
	struct bystander bystander = { self->other, .tail = as_seen_by(self->other, builder, head) };
	pthread_t thread;

	for (unsigned int i = 0; i < length; i++) {
		void *parent = must_alloc(builder, 16);

		adopt(builder, parent, head);
		bystander.near_head = as_seen_by(self->other, builder, head);
		head = parent;
	}

	/* Closing walks the chain too, in search of unfinished I/O. */
	head = share(builder, head, self->pool);
	poolmem_close(builder);
	ASSERT_EQ(length, stats_of(self->pool).links);

	stay_on_this_cpu();
	ASSERT_EQ(0, pthread_create(&thread, NULL, stand_by, &bystander));
	ASSERT_EQ(1, poolmem_free_batch(self->pool, &head, 1));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(bystander.was_served_meanwhile);
	EXPECT_EQ(0, stats_of(self->pool).links);
	EXPECT_EQ(4 * SIZE, stats_of(self->pool).used_bytes);
}

TEST_HARNESS_MAIN
