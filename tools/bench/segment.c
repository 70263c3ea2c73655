// SPDX-License-Identifier: GPL-2.0-only
/* Checked loops over a segment beside the same loops over a raw pointer. It needs no pool. */

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <poolmem/segment.h>

#include "measure.h"

#define ROUNDS		41
#define ROUND_BYTES	(8 * MIB)

/* Each loop is called through a pointer, so the compiler knows neither the size nor the length. */
#define LOOP __attribute__((noinline, aligned(64)))

struct subject {
	struct poolmem_segment segment;
	unsigned char *raw;
	size_t length;
};

struct pair {
	const char *name;
	size_t width;
	uint64_t (*raw)(const struct subject *subject);
	uint64_t (*checked)(const struct subject *subject);
};

#define DEFINE_LOOPS(bits, order)								\
static LOOP uint64_t raw_get_##bits##order(const struct subject *subject)			\
{												\
	const unsigned char *raw = subject->raw;						\
	const size_t length = subject->length;							\
	uint##bits##_t value;									\
	uint64_t sum = 0;									\
												\
	for (size_t offset = 0; offset < length; offset += sizeof(value)) {			\
		memcpy(&value, raw + offset, sizeof(value));					\
		sum += order##bits##toh(value);							\
	}											\
	return sum;										\
}												\
static LOOP uint64_t checked_get_##bits##order(const struct subject *subject)			\
{												\
	const size_t length = subject->length;							\
	uint##bits##_t value;									\
	uint64_t sum = 0;									\
												\
	for (size_t offset = 0; offset < length; offset += sizeof(value)) {			\
		must(!poolmem_segment_get_u##bits##order(&subject->segment, offset, &value));	\
		sum += value;									\
	}											\
	return sum;										\
}												\
static LOOP uint64_t raw_put_##bits##order(const struct subject *subject)			\
{												\
	unsigned char *raw = subject->raw;							\
	const size_t length = subject->length;							\
												\
	for (size_t offset = 0; offset < length; offset += (bits) / 8) {			\
		const uint##bits##_t value = hto##order##bits(offset);				\
												\
		memcpy(raw + offset, &value, sizeof(value));					\
	}											\
	return 0;										\
}												\
static LOOP uint64_t checked_put_##bits##order(const struct subject *subject)			\
{												\
	const size_t length = subject->length;							\
												\
	for (size_t offset = 0; offset < length; offset += (bits) / 8)				\
		must(!poolmem_segment_put_u##bits##order(&subject->segment, offset, offset));	\
	return 0;										\
}

DEFINE_LOOPS(32, le)
DEFINE_LOOPS(32, be)
DEFINE_LOOPS(64, le)
DEFINE_LOOPS(64, be)

#define PAIR(verb, bits, order) \
	{ #verb " u" #bits #order, (bits) / 8, raw_##verb##_##bits##order, \
	  checked_##verb##_##bits##order }

static const struct pair pairs[] = {
	PAIR(get, 32, le), PAIR(get, 32, be), PAIR(get, 64, le), PAIR(get, 64, be),
	PAIR(put, 32, le), PAIR(put, 32, be), PAIR(put, 64, le), PAIR(put, 64, be),
};

/* The thread's own time, which other programs disturb less than the clock's. */
static double cpu_ns(void)
{
	struct timespec now;

	must(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double ns_per_byte(uint64_t (*loop)(const struct subject *), const struct subject *subject)
{
	const double start = cpu_ns();
	size_t done;

	for (done = 0; done < ROUND_BYTES; done += subject->length)
		loop(subject);
	return (cpu_ns() - start) / (double)done;
}

/* They take turns, so that a change in the machine's speed falls on both. */
static void compare(const struct pair *pair, const struct subject *subject)
{
	double raw[ROUNDS], checked[ROUNDS], ratios[ROUNDS];

	must(pair->raw(subject) == pair->checked(subject));
	for (size_t i = 0; i < ROUNDS; i++) {
		raw[i] = ns_per_byte(pair->raw, subject) * (double)pair->width;
		checked[i] = ns_per_byte(pair->checked, subject) * (double)pair->width;
		ratios[i] = checked[i] / raw[i];
	}
	printf("%-10s %6zu KiB %8.2f %11.2f %6.2f\n", pair->name, (size_t)(subject->length / KIB),
	       percentile(raw, ROUNDS, 50), percentile(checked, ROUNDS, 50),
	       percentile(ratios, ROUNDS, 50));
}

int main(void)
{
	static const size_t lengths[] = { 16 * KIB, 32 * MIB };

	printf("%-10s %10s %8s %11s %6s\n", "loop", "size", "raw ns", "checked ns", "ratio");
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct subject subject = { .raw = malloc(lengths[i]), .length = lengths[i] };

		must(subject.raw);
		memset(subject.raw, 1, subject.length);
		must(!poolmem_segment_wrap(&subject.segment, subject.raw, subject.length, NULL));
		for (size_t j = 0; j < ARRAY_SIZE(pairs); j++)
			compare(&pairs[j], &subject);
		poolmem_segment_free(&subject.segment);
		free(subject.raw);
	}
	return 0;
}
