// SPDX-License-Identifier: GPL-2.0-only
/* allocation SEED [WORKLOAD...]: nanoseconds for an allocation, a one-byte write and a free. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "allocator.h"

#define STEPS		(1 << 20)
#define BURST		100000
#define QUEUE		4096
#define QUEUE_BATCH	256

#define WARM_UP_STEPS	(STEPS / 8)
#define QUIET_ROUNDS	16
#define MAX_WARM_UP_NS	3000000000

struct workload {
	const char *name;
	void (*run)(void *workload, size_t count);
	size_t least, most;
	size_t live;
	size_t operations;	/* in each count of @run, if more than one */
};

static struct {
	uint32_t slot, size;
} steps[STEPS];

/* The loops keep it in a register: malloc() has no handle to load each time. */
static void *the_heap;
static size_t next_step;
static void *live[BURST];

static inline void *get(void *heap, size_t size)
{
	void *buffer = allocator_get(heap, size);

	must(buffer);
	touch(buffer);
	return buffer;
}

static void pairs(void *context, size_t count)
{
	void *const heap = the_heap;
	const size_t size = ((const struct workload *)context)->least;

	while (count--)
		allocator_put(heap, get(heap, size));
}

static void replace(void *context __attribute__((unused)), size_t count)
{
	void *const heap = the_heap;
	size_t step = next_step;

	for (; count--; step = (step + 1) % STEPS) {
		allocator_put(heap, live[steps[step].slot]);
		live[steps[step].slot] = get(heap, steps[step].size);
	}
	next_step = step;
}

static void burst(void *context __attribute__((unused)), size_t count)
{
	void *const heap = the_heap;
	size_t i;

	while (count--) {
		for (i = 0; i < BURST; i++)
			live[i] = get(heap, steps[i].size);
		for (i = 0; i < BURST; i++)
			allocator_put(heap, live[i]);
	}
}

/* The second thread lives as long as the program, so that its cache stays warm. */
static struct {
	pthread_barrier_t gate;
	void (*run)(void *workload, size_t count);
	void *workload;
	size_t count;
} partner;

static void *serve_as_partner(void *unused)
{
	pin_to_cpu(1);
	for (;;) {
		pthread_barrier_wait(&partner.gate);
		partner.run(partner.workload, partner.count);
		pthread_barrier_wait(&partner.gate);
	}
	return unused;
}

static void run_beside(void (*mine)(void *, size_t), void (*theirs)(void *, size_t),
		       void *workload, size_t count)
{
	pthread_t thread;

	if (!partner.run) {
		must(!pthread_barrier_init(&partner.gate, NULL, 2));
		must(!pthread_create(&thread, NULL, serve_as_partner, NULL));
	}
	partner.run = theirs;
	partner.workload = workload;
	partner.count = count;
	pthread_barrier_wait(&partner.gate);
	mine(workload, count);
	pthread_barrier_wait(&partner.gate);
}

static void two_threads(void *workload, size_t count)
{
	run_beside(pairs, pairs, workload, count);
}

static _Alignas(128) atomic_size_t produced;
static _Alignas(128) atomic_size_t consumed;

static void produce(void *context __attribute__((unused)), size_t count)
{
	void *const heap = the_heap;
	size_t next = produced, i;

	while (count--) {
		while (next - atomic_load_explicit(&consumed, memory_order_acquire) == QUEUE)
			;
		for (i = 0; i < QUEUE_BATCH; i++, next++)
			live[next % QUEUE] = get(heap, steps[next % STEPS].size);
		atomic_store_explicit(&produced, next, memory_order_release);
	}
}

static void consume(void *context __attribute__((unused)), size_t count)
{
	void *const heap = the_heap;
	size_t next = consumed, i;

	while (count--) {
		while (next == atomic_load_explicit(&produced, memory_order_acquire))
			;
		for (i = 0; i < QUEUE_BATCH; i++, next++)
			allocator_put(heap, live[next % QUEUE]);
		atomic_store_explicit(&consumed, next, memory_order_release);
	}
}

static void across_threads(void *workload, size_t count)
{
	run_beside(produce, consume, workload, count);
}

static long page_faults(void)
{
	struct rusage usage;

	must(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_minflt;
}

/* Until the heap has stopped growing, or the figure would be that of page faults. */
static void warm_up(struct workload *workload)
{
	const uint64_t deadline = now_ns() + MAX_WARM_UP_NS;
	const size_t count = howmany(WARM_UP_STEPS, workload->operations ?: 1);
	unsigned int quiet_rounds = 0;

	while (quiet_rounds < QUIET_ROUNDS && now_ns() < deadline) {
		const long before = page_faults();

		workload->run(workload, count);
		quiet_rounds = page_faults() == before ? quiet_rounds + 1 : 0;
	}
}

static void measure(struct workload *workload)
{
	void *const heap = the_heap;
	size_t i;

	for (i = 0; i < STEPS; i++) {
		steps[i].slot = random_below(workload->live);
		steps[i].size = log_uniform(workload->least, workload->most);
	}
	for (i = 0; i < workload->live; i++)
		live[i] = get(heap, steps[i].size);
	warm_up(workload);
	figure(time_each(workload->run, workload) / (workload->operations ?: 1), "%s",
	       workload->name);
	for (i = 0; i < workload->live; i++)
		allocator_put(heap, live[i]);
}

static bool is_among(const char *name, char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static void measure_all(char *const *only)
{
	const size_t small = log_uniform(16, 32 * KIB), large = log_uniform(32 * KIB, 16 * MIB);
	struct workload workloads[] = {
		{ "256 B", pairs, 256, 256, 0, 0 },
		{ "8 KiB", pairs, 8 * KIB, 8 * KIB, 0, 0 },
		{ "64 KiB", pairs, 64 * KIB, 64 * KIB, 0, 0 },
		{ "1 MiB", pairs, MIB, MIB, 0, 0 },
		{ "16 B-32 KiB", replace, 16, 32 * KIB, 4096, 0 },
		{ "32 KiB-4 MiB", replace, 32 * KIB, 4 * MIB, 256, 0 },
		{ "seeded small", pairs, small, small, 0, 0 },
		{ "seeded large", pairs, large, large, 0, 0 },
		{ "seeded mix", replace, small, large, 512, 0 },
		{ "burst 256 B", burst, 256, 256, 0, BURST },
		{ "burst 16 B-4 KiB", burst, 16, 4 * KIB, 0, BURST },
		{ "two threads", two_threads, 256, 256, 0, 2 },
		{ "across 256 B", across_threads, 256, 256, 0, QUEUE_BATCH },
		{ "across 16 B-32 KiB", across_threads, 16, 32 * KIB, 0, QUEUE_BATCH },
	};
	size_t i;

	figure(small, "small size");
	figure(large, "large size");
	for (i = 0; i < ARRAY_SIZE(workloads); i++)
		if (!*only || is_among(workloads[i].name, only))
			measure(&workloads[i]);
}

int main(int argc __attribute__((unused)), char **argv)
{
	seed_random(argv[1]);
	the_heap = allocator_start();
	must(the_heap);
	pin_to_cpu(0);
	measure_all(argv + 2);
	return 0;
}
