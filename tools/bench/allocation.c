// SPDX-License-Identifier: GPL-2.0-only
/*
 * One workload on one allocator: nanoseconds for an allocation, a one-byte write and a free.
 *
 * Once warm, it times a short turn for each line of its input, so that several allocators can
 * take turns. Given a number of turns, it runs those without waiting, which suits a profiler.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "patterns.h"

#define USAGE		"arguments: PATTERN LEAST-BYTES MOST-BYTES LIVE SEED [TURNS]"

#define TURN			(5 * MS)
#define WARM_UP			(20 * MS)
#define LONGEST_SETTLING	(3000 * MS)
#define SLOW_GROWTH		(16.0 * KIB)	/* in each millisecond */

/* While the others had their turns, caches went cold and memory may have been given back. */
#define LEAD_IN			(3 * MS)

static const struct pattern *pattern;

/* The second thread lives as long as the program, so that its cache stays warm. */
static struct {
	_Alignas(APART) pthread_barrier_t gate;
	atomic_bool is_wanted;

	_Alignas(APART) atomic_size_t pairs;
} partner;

static void *serve_as_partner(void *unused)
{
	size_t pairs = 0;

	pin_to_cpu(1);
	for (;;) {
		pthread_barrier_wait(&partner.gate);
		while (partner.is_wanted) {
			pairs += pattern->run_beside();
			atomic_store_explicit(&partner.pairs, pairs, memory_order_relaxed);
		}
		pthread_barrier_wait(&partner.gate);
	}
	return unused;
}

static void want_partner(bool is_wanted)
{
	partner.is_wanted = is_wanted;
	if (pattern->run_beside)
		pthread_barrier_wait(&partner.gate);
}

/* Returns the nanoseconds for each pair. It runs over only to get something to count. */
static double run_for(uint64_t duration)
{
	const size_t theirs = partner.pairs;
	const uint64_t began = now_ns();
	uint64_t elapsed;
	size_t pairs = 0;

	do {
		pairs += pattern->run();
		elapsed = now_ns() - began;
	} while (elapsed < duration || !pairs);
	return (double)elapsed / (pairs + partner.pairs - theirs);
}

/* Not from getrusage(), whose peak includes that of the program that started this one. */
static double status_mib(const char *field)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	must(status);
	do {
		must(fgets(line, sizeof(line), status));
	} while (strncmp(line, field, strlen(field)) != 0);
	fclose(status);
	return strtod(line + strlen(field), NULL) * KIB / MIB;
}

/*
 * Runs until the heap has all but stopped growing, or the figure would be that of page faults.
 * An allocator that keeps giving pages back and faulting them in again does pay for that.
 */
static void settle(uint64_t window)
{
	const uint64_t deadline = now_ns() + LONGEST_SETTLING;
	double before, after = status_mib("VmRSS:");

	do {
		before = after;
		run_for(window);
		after = status_mib("VmRSS:");
	} while ((after - before) * MIB > SLOW_GROWTH * window / MS && now_ns() < deadline);
}

static void take_turn(uint64_t window, const char *name)
{
	double each;

	want_partner(true);
	settle(window);
	each = run_for(TURN);
	want_partner(false);
	figure(each, "%s", name);
}

static void begin(void)
{
	pthread_t thread;

	start_heap();
	if (pattern->run_beside) {
		must(!pthread_barrier_init(&partner.gate, NULL, 2));
		must(!pthread_create(&thread, NULL, serve_as_partner, NULL));
	}
	pin_to_cpu(0);
	if (pattern->begin)
		pattern->begin();
}

int main(int argc, char **argv)
{
	size_t least, turns;
	double resident;

	if (argc != 6 && argc != 7)
		errx(2, USAGE);
	pattern = find_pattern(argv[1]);
	least = parse_count(argv[2], 1, GIB);
	turns = argv[6] ? parse_count(argv[6], 1, SIZE_MAX) : 0;
	seed_random(argv[5]);
	draw_steps(least, parse_count(argv[3], least, GIB), parse_count(argv[4], 1, MAX_LIVE));

	resident = status_mib("VmRSS:");
	begin();
	take_turn(WARM_UP, "warm");
	while (argv[6] ? turns-- > 0 : getchar() == '\n')
		take_turn(LEAD_IN, "each");

	if (pattern->end)
		pattern->end();
	replace_and_fill();
	figure(status_mib("VmHWM:") - resident, "MiB");
	return 0;
}
