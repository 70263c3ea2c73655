/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

/* Each program prints lines of "name<tab>figure", which run.py collects. */

#include <err.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

#define MS UINT64_C(1000000)

/* Bytes between what different threads write: CPUs fetch cache lines in pairs. */
#define APART 128

#define __maybe_unused __attribute__((unused))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define must(condition) \
	(__builtin_expect(!!(condition), 1) ? (void)0 : err(1, "%s:%d", __FILE__, __LINE__))

void figure(double value, const char *format, ...) __attribute__((format(printf, 2, 3)));

uint64_t read_clock(clockid_t clock);

static inline uint64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* The CPU time that the calling thread has used. */
static inline uint64_t thread_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void pin_to_cpu(unsigned int nth);

/* A command-line argument, which must be at least @least and at most @most. */
size_t parse_count(const char *text, size_t least, size_t most);

void seed_random(const char *seed);
size_t random_below(size_t bound);
size_t log_uniform(size_t least, size_t most);

/* Sorts @values. */
double percentile(double *values, size_t count, double percent);

/*
 * @run does @count operations. Returns the nanoseconds for one, as the median of
 * several runs that are long enough to time, after a warm-up.
 */
double time_each(void (*run)(void *context, size_t count), void *context);

static inline void touch(void *memory)
{
	__atomic_store_n((char *)memory, 1, __ATOMIC_RELAXED);
}

void touch_pages(void *memory, size_t size);
void read_pages(const void *memory, size_t size);

#endif
