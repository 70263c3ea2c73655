// SPDX-License-Identifier: GPL-2.0-only
/*
 * handoff cycle|latency [threads]: buffers from one process to another.
 *
 * The sides share nothing but the transport and a count of released parcels,
 * which bounds what is in flight in the same way for every transport.
 */

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transport.h"

#define ROUND_TRIPS	20000
#define MESSAGE_SIZE	256
#define CYCLE_WINDOW	32
#define CYCLE_BYTES	(160 * MIB)
#define BATCH_WINDOW	(3 * MAX_BATCH)

enum task { CONSUME, ECHO_POLLING, ECHO_BLOCKING, QUIT };

static struct shared {
	_Alignas(128) atomic_size_t released;
	_Alignas(128) atomic_int task;
	atomic_int adopted;
	atomic_size_t size;
} *shared;

struct stream {
	size_t size;
	size_t batch;
	size_t window;
};

static void use_and_release(const struct parcel *parcel, size_t size)
{
	read_pages(parcel->data, size);
	transport_release(parcel);
}

static void send_fresh(size_t size, size_t count)
{
	struct parcel parcels[MAX_BATCH];
	size_t i;

	for (i = 0; i < count; i++) {
		transport_get(&parcels[i], size);
		touch_pages(parcels[i].data, size);
	}
	transport_send(parcels, count);
}

static void await_one(bool block)
{
	struct parcel parcel;

	while (!transport_receive(&parcel, 1, block))
		;
	use_and_release(&parcel, MESSAGE_SIZE);
}

static void consume(void)
{
	struct parcel parcels[MAX_BATCH];
	const size_t count = transport_receive(parcels, MAX_BATCH, false);
	size_t i;

	for (i = 0; i < count; i++)
		use_and_release(&parcels[i], shared->size);
	if (count)
		atomic_store_explicit(&shared->released, shared->released + count,
				      memory_order_release);
}

static void *follow(void *unused)
{
	int task, i;

	pin_to_cpu(1);
	transport_join(1);
	while ((task = shared->task) != QUIT) {
		if (shared->adopted != task)
			shared->adopted = task;
		if (task == CONSUME) {
			consume();
			continue;
		}
		for (i = 0; i < ROUND_TRIPS; i++) {
			await_one(task == ECHO_BLOCKING);
			send_fresh(MESSAGE_SIZE, 1);
		}
		while (shared->task == task)
			usleep(100);
	}
	return unused;
}

static void begin(int task)
{
	shared->task = task;
	while (shared->adopted != task)
		usleep(100);
}

static void produce(void *context, size_t batches)
{
	const struct stream *stream = context;
	size_t sent = shared->released, seen = sent;

	for (; batches--; sent += stream->batch) {
		while (sent + stream->batch - seen > stream->window)
			seen = shared->released;
		send_fresh(stream->size, stream->batch);
	}
	while (shared->released != sent)
		;
}

static void time_stream(const char *name, struct stream stream)
{
	shared->size = stream.size;
	begin(CONSUME);
	/* Enough to have used every buffer that the stream will keep using. */
	produce(&stream, 4 * stream.window);
	figure(time_each(produce, &stream) / stream.batch, "%s", name);
}

/* Half a round trip, in which each side gets, writes, sends, receives, reads and releases. */
static void time_latency(const char *name, int task)
{
	static double one_way[ROUND_TRIPS];
	size_t i;

	begin(task);
	for (i = 0; i < ROUND_TRIPS; i++) {
		const uint64_t began = now_ns();

		send_fresh(MESSAGE_SIZE, 1);
		await_one(task == ECHO_BLOCKING);
		one_way[i] = (now_ns() - began) / 2.0;
	}
	figure(percentile(one_way, ROUND_TRIPS, 50), "%s p50", name);
	figure(percentile(one_way, ROUND_TRIPS, 99), "%s p99", name);
	figure(percentile(one_way, ROUND_TRIPS, 99.9), "%s p99.9", name);
}

static void time_cycle(const char *name, size_t size)
{
	time_stream(name, (struct stream){ size, 1, MIN(CYCLE_WINDOW, CYCLE_BYTES / size) });
}

static void lead(bool cycles)
{
	pin_to_cpu(0);
	transport_join(0);
	if (cycles) {
		time_cycle("4 KiB", 4 * KIB);
		time_cycle("64 KiB", 64 * KIB);
		time_cycle("3 MB", 3000000);
		time_cycle("38 MB", 38000000);
	} else {
		time_stream("batched",
			    (struct stream){ MESSAGE_SIZE, transport_batch, BATCH_WINDOW });
		time_latency("polling", ECHO_POLLING);
		time_latency("blocking", ECHO_BLOCKING);
	}
	shared->task = QUIT;
}

int main(int argc, char **argv)
{
	const bool threads = argc > 2 && !strcmp(argv[2], "threads");
	pthread_t thread;
	int status;

	if (argc < 2 || (strcmp(argv[1], "cycle") != 0 && strcmp(argv[1], "latency") != 0))
		errx(2, "say cycle or latency");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	must(shared != MAP_FAILED);
	shared->adopted = QUIT;
	transport_prepare();

	if (threads) {
		must(!pthread_create(&thread, NULL, follow, NULL));
	} else if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		follow(NULL);
		return 0;
	}
	lead(!strcmp(argv[1], "cycle"));
	must(threads ? !pthread_join(thread, NULL) : wait(&status) > 0 && !status);
	return 0;
}
