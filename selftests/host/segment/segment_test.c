// SPDX-License-Identifier: GPL-2.0-only
/* Segments and views over ordinary memory. */

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include <kselftest_harness.h>
#include <poolmem/segment.h>

#include "lib/common.h"

#define SIZE	64
#define RACES	2000
#define RACERS	3

static const struct poolmem_segment_options read_only = { .flags = POOLMEM_READ_ONLY };

static void count_cleanup(void *memory, size_t size __attribute__((unused)), void *owner)
{
	__atomic_add_fetch((int *)owner, 1, __ATOMIC_RELAXED);
	free(memory);
}

/* On the heap, where the sanitizer guards both ends. It holds the pattern of tag 1. */
static void make(struct poolmem_segment *segment, size_t size, int *cleanups)
{
	const struct poolmem_segment_options options = {
		.owner = cleanups, .cleanup = count_cleanup,
	};
	void *memory = malloc(size);

	require(memory);
	fill_pattern(memory, size, 1);
	require(!poolmem_segment_wrap(segment, memory, size, &options));
}

FIXTURE(segment) {
	struct poolmem_segment whole;
	unsigned char *bytes, before[SIZE];
	int cleanups;
};

FIXTURE_SETUP(segment)
{
	make(&self->whole, SIZE, &self->cleanups);
	self->bytes = poolmem_segment_data(&self->whole);
	memcpy(self->before, self->bytes, SIZE);
}

FIXTURE_TEARDOWN(segment)
{
	poolmem_segment_free(&self->whole);
	EXPECT_EQ(1, self->cleanups);
}

static void spell(unsigned char *bytes, uint64_t bits, size_t width, bool big_endian)
{
	for (size_t i = 0; i < width; i++)
		bytes[big_endian ? width - 1 - i : i] = bits >> 8 * i;
}

/* Tries one type at every offset, and across two segments that are cut at every place. */
#define CHECK_VALUE(name, type, sample, bits, big_endian) do {					\
	const size_t width = sizeof(type);							\
	unsigned char expected[SIZE], *bytes = self->bytes;					\
	struct poolmem_segment *whole = &self->whole, halves[2];				\
	struct poolmem_output output;								\
	struct poolmem_input input;								\
	type value;										\
												\
	for (size_t at = 0; at <= SIZE + 8; at++) {						\
		const int error = at + width <= SIZE ? 0 : ERANGE;				\
												\
		memset(bytes, 0, SIZE);								\
		memset(expected, 0, SIZE);							\
		if (!error)									\
			spell(expected + at, bits, width, big_endian);				\
		value = 7;									\
		require(error_of(poolmem_segment_put_##name(whole, at, sample)) == error);	\
		require(error_of(poolmem_segment_get_##name(whole, at, &value)) == error);	\
		require(!memcmp(expected, bytes, SIZE) && value == (error ? 7 : (sample)));	\
	}											\
	spell(expected, bits, width, big_endian);						\
	for (size_t cut = 0; cut <= width; cut++) {						\
		memset(bytes, 0, SIZE);								\
		require(!poolmem_segment_slice(&halves[0], whole, 0, cut, 0));			\
		require(!poolmem_segment_slice(&halves[1], whole, 32, 2 * width - cut, 0));	\
		require(!poolmem_output_over(&output, halves, 2));				\
		require(!poolmem_output_write_##name(&output, sample));				\
		require(!poolmem_output_write_##name(&output, sample));				\
		require(error_of(poolmem_output_write_##name(&output, sample)) == ENOSPC);	\
		require(!memcmp(bytes, expected, cut));						\
		require(!memcmp(bytes + 32, expected + cut, width - cut));			\
		require(!memcmp(bytes + 32 + width - cut, expected, width));			\
		require(!poolmem_input_from(&input, &output));					\
		require(!poolmem_input_read_##name(&input, &value) && value == (sample));	\
		require(!poolmem_input_read_##name(&input, &value) && value == (sample));	\
		require(error_of(poolmem_input_read_##name(&input, &value)) == ENODATA);	\
		require(!poolmem_input_free(&input) && !poolmem_output_free(&output));		\
		require(!poolmem_segment_free(&halves[0]));					\
		require(!poolmem_segment_free(&halves[1]));					\
	}											\
} while (0)

#define CHECK_ORDERS(name, type, sample, bits) do {				\
	CHECK_VALUE(name, type, sample, bits, BYTE_ORDER == BIG_ENDIAN);	\
	CHECK_VALUE(name##le, type, sample, bits, false);			\
	CHECK_VALUE(name##be, type, sample, bits, true);			\
} while (0)

TEST_F(segment, integers)
{
	CHECK_VALUE(u8, uint8_t, 0xf1, 0xf1, false);
	CHECK_VALUE(i8, int8_t, -2, 0xfe, false);
	CHECK_ORDERS(u16, uint16_t, 0xf102, 0xf102);
	CHECK_ORDERS(i16, int16_t, -2, 0xfffe);
	CHECK_ORDERS(u32, uint32_t, 0xf1020304, 0xf1020304);
	CHECK_ORDERS(i32, int32_t, -2, 0xfffffffe);
	CHECK_ORDERS(u64, uint64_t, 0xf102030405060708, 0xf102030405060708);
	CHECK_ORDERS(i64, int64_t, -2, 0xfffffffffffffffe);
}

TEST_F(segment, floats)
{
	CHECK_ORDERS(f32, float, (float)M_PI, 0x40490fdb);
	CHECK_ORDERS(f64, double, M_PI, 0x400921fb54442d18);
}

TEST_F(segment, a_nan_keeps_its_bits)
{
	uint64_t bits;
	double value;

	ASSERT_EQ(0, poolmem_segment_put_u64be(&self->whole, 1, 0xfff8000012345678));
	ASSERT_EQ(0, poolmem_segment_get_f64be(&self->whole, 1, &value));
	ASSERT_EQ(0, poolmem_segment_put_f64le(&self->whole, 11, value));
	ASSERT_EQ(0, poolmem_segment_get_u64le(&self->whole, 11, &bits));
	EXPECT_EQ(0xfff8000012345678, bits);
}

/* Every way to write 8 bytes at @offset fails with @error. */
static void refuses_writes(struct poolmem_segment *bad, size_t offset, int error)
{
	unsigned char bytes[8] = {};
	struct poolmem_segment good;

	require(!poolmem_segment_wrap(&good, bytes, 8, NULL));
	require(error_of(poolmem_segment_put_u64(bad, offset, 0)) == error);
	require(error_of(poolmem_segment_put(bad, offset, bytes, 8)) == error);
	require(error_of(poolmem_segment_copy(bad, offset, &good, 0, 8)) == error);
	require(error_of(poolmem_segment_swap(bad, offset, &good, 0, 8)) == error);
	require(error_of(poolmem_segment_swap(&good, 0, bad, offset, 8)) == error);
	require(error_of(poolmem_segment_read(bad, offset, 8, -1)) == error);
	require(!memcmp(bytes, &(uint64_t){ 0 }, 8) && !poolmem_segment_free(&good));
}

static void refuses_all(struct poolmem_segment *bad, size_t offset, int error)
{
	struct poolmem_segment good, slice;
	uint64_t value = 7;
	int order = 7;

	refuses_writes(bad, offset, error);
	require(!poolmem_segment_wrap(&good, &value, 8, NULL));
	require(error_of(poolmem_segment_get_u64(bad, offset, &value)) == error);
	require(error_of(poolmem_segment_get(bad, offset, &value, 8)) == error);
	require(error_of(poolmem_segment_copy(&good, 0, bad, offset, 8)) == error);
	require(error_of(poolmem_segment_equal(&good, 0, bad, offset, 8)) == error);
	require(error_of(poolmem_segment_compare(bad, offset, 8, &good, 0, 1, &order)) == error);
	require(error_of(poolmem_segment_write(bad, offset, 8, -1)) == error);
	require(error_of(poolmem_segment_slice(&slice, bad, offset, 8, 0)) == error);
	require(value == 7 && order == 7 && !poolmem_segment_free(&good));
}

TEST_F(segment, each_refusal_has_its_error_and_touches_nothing)
{
	struct poolmem_segment slice, zeroed = {};
	uint8_t byte;

	refuses_all(&self->whole, SIZE - 7, ERANGE);
	refuses_all(&self->whole, SIZE_MAX - 8, ERANGE);
	refuses_all(&self->whole, SIZE_MAX - 7, EOVERFLOW);
	refuses_all(&self->whole, SIZE_MAX, EOVERFLOW);
	EXPECT_EQ(EOVERFLOW, error_of(poolmem_segment_get(&self->whole, 1, &byte, SIZE_MAX)));
	refuses_all(&zeroed, 0, ESTALE);

	for (size_t size = 0; size < 8; size++) {
		ASSERT_EQ(0, poolmem_segment_slice(&slice, &self->whole, 8, size, 0));
		refuses_all(&slice, 0, ERANGE);
		ASSERT_EQ(0, poolmem_segment_free(&slice));
	}

	ASSERT_EQ(0, poolmem_segment_slice(&slice, &self->whole, 8, 16, POOLMEM_READ_ONLY));
	refuses_writes(&slice, 0, EROFS);
	EXPECT_EQ(0, poolmem_segment_get_u8(&slice, 0, &byte));
	EXPECT_EQ(self->bytes[8], byte);
	ASSERT_EQ(0, poolmem_segment_free(&slice));
	refuses_all(&slice, 0, ESTALE);
	EXPECT_EQ(0, memcmp(self->before, self->bytes, SIZE));
}

TEST_F(segment, empty_runs_are_checked_too)
{
	EXPECT_EQ(0, poolmem_segment_get(&self->whole, SIZE, NULL, 0));
	EXPECT_EQ(0, poolmem_segment_put(&self->whole, SIZE, NULL, 0));
	EXPECT_EQ(ERANGE, error_of(poolmem_segment_get(&self->whole, SIZE + 1, NULL, 0)));
	ASSERT_EQ(0, poolmem_segment_free(&self->whole));
	EXPECT_EQ(ESTALE, error_of(poolmem_segment_get(&self->whole, 0, NULL, 0)));
}

TEST_F(segment, bad_arguments)
{
	const struct poolmem_segment_options flagged = { .flags = 2 }, dirty = { .spare[3] = 1 };
	struct poolmem_segment other;

	EXPECT_EQ(EINVAL, error_of(poolmem_segment_wrap(&other, NULL, 1, NULL)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_wrap(&other, self->bytes, 1, &flagged)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_wrap(&other, self->bytes, 1, &dirty)));
	EXPECT_EQ(EOVERFLOW, error_of(poolmem_segment_wrap(&other, self->bytes, SIZE_MAX, NULL)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_slice(&other, &self->whole, 0, 1, 2)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_slice(&self->whole, &self->whole, 0, 1, 0)));
}

TEST_F(segment, slices_outlive_their_parents)
{
	struct poolmem_segment middle, inner;
	uint8_t byte;

	ASSERT_EQ(0, poolmem_segment_slice(&middle, &self->whole, 10, 20, POOLMEM_READ_ONLY));
	ASSERT_EQ(0, poolmem_segment_slice(&inner, &middle, 5, 3, 0));
	ASSERT_EQ(0, poolmem_segment_free(&self->whole));
	ASSERT_EQ(0, poolmem_segment_free(&middle));
	EXPECT_EQ(ESTALE, error_of(poolmem_segment_free(&middle)));
	EXPECT_EQ(0, self->cleanups);

	EXPECT_FALSE(poolmem_segment_is_freed(&inner));
	EXPECT_FALSE(poolmem_segment_is_writable(&inner));
	EXPECT_EQ(3U, poolmem_segment_size(&inner));
	EXPECT_EQ(&self->cleanups, poolmem_segment_owner(&inner));
	EXPECT_EQ(0, poolmem_segment_get_u8(&inner, 2, &byte));
	EXPECT_EQ(self->before[17], byte);

	ASSERT_EQ(0, poolmem_segment_free(&inner));
	EXPECT_EQ(1, self->cleanups);
	EXPECT_TRUE(poolmem_segment_is_freed(&inner));
	EXPECT_EQ(0U, poolmem_segment_size(&inner));
	EXPECT_EQ(NULL, poolmem_segment_data(&inner));
	EXPECT_EQ(NULL, poolmem_segment_owner(&inner));
}

TEST(cleanup_may_free_the_struct)
{
	struct poolmem_segment *segment = malloc(sizeof(*segment) + 8);
	int cleanups = 0;
	const struct poolmem_segment_options options = {
		.owner = &cleanups, .cleanup = count_cleanup,
	};

	ASSERT_EQ(0, poolmem_segment_wrap(segment, segment, sizeof(*segment) + 8, &options));
	EXPECT_EQ(0, poolmem_segment_free(segment));
	EXPECT_EQ(1, cleanups);
}

TEST_F(segment, copies_may_overlap_and_swaps_may_not)
{
	const struct poolmem_segment *whole = &self->whole;
	const size_t length = 20;

	for (size_t to = 0; to + length <= SIZE; to++) {
		for (size_t from = 0; from + length <= SIZE; from++) {
			const bool overlap = MAX(to, from) - MIN(to, from) < length;

			memcpy(self->bytes, self->before, SIZE);
			ASSERT_EQ(0, poolmem_segment_copy(whole, to, whole, from, length));
			ASSERT_EQ(0, memcmp(self->bytes + to, self->before + from, length));

			memcpy(self->bytes, self->before, SIZE);
			ASSERT_EQ(overlap ? EINVAL : 0,
				  error_of(poolmem_segment_swap(whole, to, whole, from, length)));
			ASSERT_EQ(0, memcmp(self->bytes + to, self->before + (overlap ? to : from),
					    length));
		}
	}
}

TEST(long_swap)
{
	struct poolmem_segment a, b;
	int cleanups = 0;

	make(&a, 2047, &cleanups);
	make(&b, 2047, &cleanups);
	fill_pattern(poolmem_segment_data(&b), 2047, 2);
	ASSERT_EQ(0, poolmem_segment_swap(&a, 0, &b, 0, 2047));
	EXPECT_TRUE(has_pattern(poolmem_segment_data(&a), 2047, 2));
	EXPECT_TRUE(has_pattern(poolmem_segment_data(&b), 2047, 1));
	poolmem_segment_free(&a);
	poolmem_segment_free(&b);
}

TEST(ordering)
{
	static const char * const sorted[] = { "", "a", "ab", "abc", "ab\x80", "b", "\xff" };
	struct poolmem_segment a, b;
	int order;

	for (size_t i = 0; i < ARRAY_SIZE(sorted); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(sorted); j++) {
			const size_t m = strlen(sorted[i]), n = strlen(sorted[j]);

			ASSERT_EQ(0, poolmem_segment_wrap(&a, (char *)sorted[i], m, &read_only));
			ASSERT_EQ(0, poolmem_segment_wrap(&b, (char *)sorted[j], n, &read_only));
			ASSERT_EQ(0, poolmem_segment_compare(&a, 0, m, &b, 0, n, &order));
			EXPECT_EQ((i > j) - (i < j), order);
			EXPECT_EQ(!strncmp(sorted[i], sorted[j], MIN(m, n)),
				  poolmem_segment_equal(&a, 0, &b, 0, MIN(m, n)));
			poolmem_segment_free(&a);
			poolmem_segment_free(&b);
		}
	}
}

TEST_F(segment, descriptors)
{
	int ends[2];

	/* Each read of this pipe gives one write's bytes. */
	ASSERT_EQ(0, pipe2(ends, O_DIRECT | O_NONBLOCK));
	EXPECT_EQ(EAGAIN, error_of(poolmem_segment_read(&self->whole, 0, 1, ends[0])));
	EXPECT_EQ(10, poolmem_segment_write(&self->whole, 0, 10, ends[1]));
	EXPECT_EQ(5, poolmem_segment_write(&self->whole, 10, 5, ends[1]));
	EXPECT_EQ(15, poolmem_segment_read(&self->whole, 40, 20, ends[0]));
	EXPECT_EQ(0, memcmp(self->bytes + 40, self->before, 15));
	EXPECT_EQ(0, memcmp(self->bytes + 55, self->before + 55, SIZE - 55));
	close(ends[1]);
	EXPECT_EQ(0, poolmem_segment_read(&self->whole, 0, 1, ends[0]));
	EXPECT_EQ(EBADF, error_of(poolmem_segment_write(&self->whole, 0, 1, ends[0])));
}

static struct poolmem_segment raced[RACES];
static int cleanups[RACES], winners[RACES];
static pthread_barrier_t start_line;

static void *race(void *unused __attribute__((unused)))
{
	struct poolmem_segment slice;
	uint8_t byte;

	for (size_t i = 0; i < RACES; i++) {
		if (i % 20 == 0)
			pthread_barrier_wait(&start_line);
		if (!poolmem_segment_slice(&slice, &raced[i], 0, 1, 0)) {
			if (!poolmem_segment_free(&raced[i]))
				__atomic_add_fetch(&winners[i], 1, __ATOMIC_RELAXED);
			require(!poolmem_segment_get_u8(&slice, 0, &byte));
			require(!__atomic_load_n(&cleanups[i], __ATOMIC_RELAXED));
			require(!poolmem_segment_free(&slice));
		}
		require(error_of(poolmem_segment_free(&raced[i])) == ESTALE);
	}
	return NULL;
}

TEST(threads_race_to_slice_and_free)
{
	pthread_t threads[RACERS];

	for (size_t i = 0; i < RACES; i++)
		make(&raced[i], 8, &cleanups[i]);
	pthread_barrier_init(&start_line, NULL, RACERS);
	for (size_t i = 0; i < RACERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, race, NULL));
	for (size_t i = 0; i < RACERS; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < RACES; i++) {
		ASSERT_EQ(1, winners[i]);
		ASSERT_EQ(1, cleanups[i]);
	}
}

/* Random runs go into segments of random sizes, some empty, and are compared with a flat copy. */
static void check_random_view(uint64_t *seed, size_t largest)
{
	static unsigned char flat[16 * 2048], copy[sizeof(flat)];
	struct poolmem_segment segments[16];
	struct poolmem_output output;
	struct poolmem_input input;
	size_t room = 0, size = 0, done = 0;
	struct iovec iovecs[3];
	int freed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(segments); i++) {
		make(&segments[i], next_random(seed) % (largest + 1), &freed);
		room += poolmem_segment_size(&segments[i]);
	}
	require(!poolmem_output_over(&output, segments, ARRAY_SIZE(segments)));
	for (size_t i = 0; i < ARRAY_SIZE(segments); i++)
		poolmem_segment_free(&segments[i]);

	fill_pattern(flat, sizeof(flat), *seed);
	for (int i = 0; i < 10; i++) {
		const size_t length = next_random(seed) % (2 * largest);
		const int error = error_of(poolmem_output_write(&output, flat + size, length));

		require(error == (size + length > room ? ENOSPC : 0));
		size += error ? 0 : length;
		require(poolmem_output_size(&output) == size);
	}

	/* Like a writev() that stops anywhere. */
	while (done < size) {
		require(poolmem_output_iovecs(&output, done, iovecs, ARRAY_SIZE(iovecs)) > 0);
		require(!memcmp(iovecs[0].iov_base, flat + done, iovecs[0].iov_len));
		done += 1 + next_random(seed) % iovecs[0].iov_len;
	}
	require(done == size && !poolmem_output_iovecs(&output, size, iovecs, 1));
	require(error_of(poolmem_output_iovecs(&output, size + 1, iovecs, 1)) == ERANGE);

	require(!poolmem_input_from(&input, &output) && !poolmem_output_free(&output));
	for (int i = 0; i < 30; i++) {
		const size_t at = next_random(seed) % (size + 1);
		const size_t length = next_random(seed) % (3 * largest);
		const int error = at + length > size ? ENODATA : 0;

		require(!poolmem_input_seek(&input, at));
		if (i % 3) {
			require(error_of(poolmem_input_read(&input, copy, length)) == error);
			require(error || !memcmp(copy, flat + at, length));
		} else {
			require(error_of(poolmem_input_skip(&input, length)) == error);
		}
		require(poolmem_input_position(&input) == at + (error ? 0 : length));
		require(poolmem_input_remaining(&input) == size - poolmem_input_position(&input));
	}
	require(error_of(poolmem_input_seek(&input, size + 1)) == ENODATA);
	require(!poolmem_input_free(&input) && freed == ARRAY_SIZE(segments));
}

TEST(views_match_a_flat_copy)
{
	uint64_t seed = test_seed();

	for (int i = 0; i < 200; i++) {
		check_random_view(&seed, 3);
		check_random_view(&seed, 57);
		check_random_view(&seed, 2047);
	}
}

TEST_F(segment, views_refuse_bad_segments_and_use_after_free)
{
	struct poolmem_segment list[2];
	struct poolmem_output output;
	struct poolmem_input input;
	uint32_t value;

	ASSERT_EQ(0, poolmem_segment_slice(&list[0], &self->whole, 0, 8, 0));
	ASSERT_EQ(0, poolmem_segment_slice(&list[1], &self->whole, 8, 8, POOLMEM_READ_ONLY));
	EXPECT_EQ(EROFS, error_of(poolmem_output_over(&output, list, 2)));
	ASSERT_EQ(0, poolmem_output_over(&output, list, 1));
	ASSERT_EQ(0, poolmem_input_over(&input, list, 2));
	EXPECT_EQ(0, poolmem_output_write_u32(&output, 5));
	EXPECT_EQ(0, poolmem_input_read_u32(&input, &value));
	EXPECT_EQ(5U, value);

	ASSERT_EQ(0, poolmem_output_free(&output));
	ASSERT_EQ(0, poolmem_input_free(&input));
	EXPECT_EQ(ESTALE, error_of(poolmem_output_write_u32(&output, 5)));
	EXPECT_EQ(ESTALE, error_of(poolmem_input_read_u32(&input, &value)));
	EXPECT_EQ(ESTALE, error_of(poolmem_input_from(&input, &output)));
	EXPECT_EQ(ESTALE, error_of(poolmem_output_free(&output)));
	EXPECT_EQ(ESTALE, error_of(poolmem_input_free(&input)));

	poolmem_segment_free(&list[1]);
	EXPECT_EQ(ESTALE, error_of(poolmem_input_over(&input, list, 2)));
	poolmem_segment_free(&list[0]);
}

TEST_HARNESS_MAIN
