// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

#define RUN_NS		20000000
#define RUNS		7
#define TOUCH_STEP	4096

void figure(double value, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf("\t%.9g\n", value);
	fflush(stdout);
}

uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static cpu_set_t allowed;

static void __attribute__((constructor)) note_allowed_cpus(void)
{
	must(!sched_getaffinity(0, sizeof(allowed), &allowed));
}

void pin_to_cpu(unsigned int nth)
{
	cpu_set_t one;
	int cpu;

	nth %= CPU_COUNT(&allowed);
	for (cpu = 0; !CPU_ISSET(cpu, &allowed) || nth--; cpu++)
		;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	must(!sched_setaffinity(0, sizeof(one), &one));
}

size_t parse_count(const char *text, size_t least, size_t most)
{
	char *end;
	const size_t count = strtoul(text, &end, 0);

	if (end == text || *end || count < least || count > most)
		errx(2, "'%s' is not a number from %zu to %zu", text, least, most);
	return count;
}

void seed_random(const char *seed)
{
	if (!seed)
		errx(2, "give a seed");
	srand48(strtol(seed, NULL, 0));
}

size_t random_below(size_t bound)
{
	return drand48() * bound;
}

size_t log_uniform(size_t least, size_t most)
{
	return least == most ? least : least * pow((double)most / least, drand48());
}

static int compare(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

double percentile(double *values, size_t count, double percent)
{
	qsort(values, count, sizeof(*values), compare);
	return values[(size_t)(count * percent / 100)];
}

static uint64_t time_run(void (*run)(void *context, size_t count), void *context, size_t count)
{
	const uint64_t began = now_ns();

	run(context, count);
	return now_ns() - began;
}

double time_each(void (*run)(void *context, size_t count), void *context)
{
	double each[RUNS];
	size_t count = 1, i;

	/* Twice in a row, since a cold run is long for other reasons. */
	for (i = 0; i < 2;) {
		i = time_run(run, context, count) < RUN_NS ? 0 : i + 1;
		count *= i ? 1 : 2;
	}
	for (i = 0; i < RUNS; i++)
		each[i] = (double)time_run(run, context, count) / count;
	return percentile(each, RUNS, 50);
}

void touch_pages(void *memory, size_t size)
{
	size_t offset;

	for (offset = 0; offset < size; offset += TOUCH_STEP)
		touch((char *)memory + offset);
}

void read_pages(const void *memory, size_t size)
{
	size_t offset;

	for (offset = 0; offset < size; offset += TOUCH_STEP)
		must(__atomic_load_n((const char *)memory + offset, __ATOMIC_RELAXED) == 1);
}
