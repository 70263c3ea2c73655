// SPDX-License-Identifier: GPL-2.0-only
/*
 * The same random calls go to a pool with thread caches and to one without. Only
 * addresses may differ: a cache must not change a result, a total or an ENOMEM.
 */

#include <sys/param.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"

#define STEPS	3000
#define SLOTS	96
#define STAMP	16	/* bytes that are written at each end of a buffer */

struct slot {
	char *buffer;
	size_t usable;
	unsigned int references;
};

struct side {
	struct poolmem *pool;
	struct slot slots[SLOTS];
};

FIXTURE(oracle) {
	struct side cached, plain;
};

FIXTURE_VARIANT(oracle) {
	uint32_t flags;
	uint64_t budget;
	bool runs_short;
};

FIXTURE_VARIANT_ADD(oracle, roomy) {
	.budget = 2 * GIB,
};

FIXTURE_VARIANT_ADD(oracle, tight) {
	.budget = 6 * MIB,
	.runs_short = true,
};

FIXTURE_VARIANT_ADD(oracle, tight_classic) {
	.flags = POOLMEM_CLASSIC,
	.budget = 24 * MIB,
	.runs_short = true,
};

FIXTURE_SETUP(oracle)
{
	self->cached.pool = open_pool(.budget = variant->budget, .flags = variant->flags);
	self->plain.pool = open_pool(.budget = variant->budget,
				     .flags = variant->flags | POOLMEM_NO_CACHE);
}

FIXTURE_TEARDOWN(oracle)
{
	poolmem_close(self->cached.pool);
	poolmem_close(self->plain.pool);
}

/* Half are from a few classes, so that their stacks fill and empty. */
static size_t random_size(uint64_t *state)
{
	static const size_t favourites[] = { 24, 1500, 20000, 300000 };
	const uint64_t choice = next_random(state);

	if (choice % 2)
		return favourites[choice / 2 % ARRAY_SIZE(favourites)];
	if (choice % 128 == 0)
		return 1 + next_random(state) % (CHUNK + 4 * MIB);
	return 1 + next_random(state) % (16 << choice / 2 % 17);
}

static void take(struct side *side, struct slot *slot, char *buffer, size_t size)
{
	const size_t usable = poolmem_usable_size(side->pool, buffer);

	require(usable >= size);
	for (const struct slot *other = side->slots; other < side->slots + SLOTS; other++)
		require(!other->references || other->buffer >= buffer + usable ||
			buffer >= other->buffer + other->usable);

	*slot = (struct slot){ buffer, usable, 1 };
	fill_pattern(buffer, STAMP, (uintptr_t)slot);
	fill_pattern(buffer + usable - STAMP, STAMP, (uintptr_t)slot);
}

static int64_t allocate(struct side *side, struct slot *slot, uint64_t *state)
{
	const size_t size = random_size(state);
	const uint64_t choice = next_random(state);
	const struct poolmem_alloc_options options = {
		.flags = choice % 8 == 0 && size < MIB ? POOLMEM_ZERO : 0,
		.alignment = choice % 7 == 0 ? 1U << choice / 56 % 18 : 0,
	};
	char *buffer = options.flags || options.alignment ?
		       poolmem_alloc_with(side->pool, size, &options) :
		       poolmem_alloc(side->pool, size);

	if (!buffer)
		return -errno;
	require((uintptr_t)buffer % MAX(options.alignment, POOLMEM_MIN_ALIGNMENT) == 0);
	require(!options.flags || is_all_zero(buffer, size));
	take(side, slot, buffer, size);
	return slot->usable;
}

static int64_t release(struct side *side, struct slot *slot, bool as_batch, bool once_too_often)
{
	void *buffer = slot->buffer;

	require(has_pattern(buffer, STAMP, (uintptr_t)slot));
	require(has_pattern(buffer + slot->usable - STAMP, STAMP, (uintptr_t)slot));
	require(as_batch ? poolmem_free_batch(side->pool, &buffer, 1) == 1 :
			   !poolmem_free(side->pool, buffer));
	if (!--slot->references && once_too_often)
		require(error_of(poolmem_free(side->pool, buffer)) == EINVAL);
	return 0;
}

static int64_t burst(struct side *side, uint64_t *state)
{
	const size_t size = random_size(state), count = 1 + next_random(state) % 80;
	void *buffers[80];

	if (poolmem_alloc_batch(side->pool, size % MIB + 1, buffers, count, NULL))
		return -errno;
	for (size_t i = 0; i < count; i++)
		require(!poolmem_free(side->pool, buffers[i]));
	return count;
}

/* Returns what the caller saw: a size, a count, or minus an errno. */
static int64_t step(struct side *side, uint64_t state)
{
	struct slot *slot = &side->slots[next_random(&state) % SLOTS];
	const unsigned int choice = next_random(&state) % 500;

	if (!slot->references)
		return allocate(side, slot, &state);
	if (choice < 1)
		return poolmem_trim(side->pool);
	if (choice < 10)
		return burst(side, &state);
	if (choice < 30)
		return -error_of(poolmem_free(side->pool, slot->buffer + slot->usable / 2));
	if (choice < 70) {
		slot->references++;
		return -error_of(poolmem_retain(side->pool, slot->buffer));
	}
	return release(side, slot, choice % 8 == 0, choice % 5 == 0);
}

TEST_F_TIMEOUT(oracle, caches_change_nothing_but_speed, 180)
{
	uint64_t state = test_seed(), refusals = 0;

	for (int i = 0; i < STEPS; i++) {
		const uint64_t seed = next_random(&state);
		const int64_t expected = step(&self->plain, seed);

		ASSERT_EQ(expected, step(&self->cached, seed))
			TH_LOG("in step %d of SEED=%ju", i, (uintmax_t)test_seed());
		refusals += expected == -ENOMEM;

		/* Not always, since reading the totals empties the return ring. */
		if (i % 16 == 0) {
			const struct poolmem_stats plain = stats_of(self->plain.pool);
			const struct poolmem_stats cached = stats_of(self->cached.pool);

			ASSERT_EQ(plain.used_bytes, cached.used_bytes);
			ASSERT_EQ(plain.buffers, cached.buffers);
			ASSERT_EQ(plain.failures, cached.failures);
		}
	}

	EXPECT_EQ(variant->runs_short, refusals > 0);
	EXPECT_LT(stats_of(self->cached.pool).ioctls, stats_of(self->plain.pool).ioctls);
	EXPECT_TRUE(books_are_right(self->plain.pool));
	EXPECT_TRUE(books_are_right(self->cached.pool));
}

TEST_HARNESS_MAIN
