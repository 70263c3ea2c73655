// SPDX-License-Identifier: GPL-2.0-only
/*
 * Right and wrong programs for AddressSanitizer and Memcheck. The tools are slow to start, so
 * all run in one process, which counts the tool's reports and prints "NAME EXPECTED SEEN".
 */

#include <pthread.h>
#include <sys/mman.h>

#include <poolmem/segment.h>

#include "lib/common.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

static unsigned int reports;

void __asan_on_error(void)
{
	reports++;
}
#else
#include <valgrind/valgrind.h>

#define reports VALGRIND_COUNT_ERRORS
#endif

static struct poolmem *pool, *peer;
static unsigned int expected;
static int ends[2];
static char sink __attribute__((used));

static __attribute__((noipa)) void peek(const char *byte)
{
	sink = *byte;
}

static __attribute__((noipa)) void poke(char *byte)
{
	*byte = 1;
}

static void bad_read(const char *byte)
{
	expected++;
	peek(byte);
}

static void bad_write(char *byte)
{
	expected++;
	poke(byte);
}

static char *make(struct poolmem *client, size_t size)
{
	char *buffer = poolmem_alloc(client, size);

	require(buffer);
	poke(buffer);
	poke(buffer + size - 1);
	return buffer;
}

static void drop(struct poolmem *client, void *buffer)
{
	require(!poolmem_free(client, buffer));
}

/* A second handle has a mapping of its own, so to the tools it is as another process is. */
static void invite_peer(void)
{
	peer = poolmem_accept(poolmem_invite(pool, O_RDWR, NULL), NULL);
	require(peer);
}

static void send_one(struct poolmem *client, void *buffer, size_t length, int flags)
{
	const struct poolmem_message message = { buffer, length, 0 };

	require(poolmem_send(client, ends[1], &message, 1, flags) == 1);
}

static char *receive_one(struct poolmem *client)
{
	struct poolmem_message message;

	require(poolmem_recv(client, ends[0], &message, 1, 0) == 1 && !message.tag);
	peek((char *)message.buffer + message.length - 1);
	return message.buffer;
}

static void use_after_free(void)
{
	static const size_t sizes[] = { 1, 64, 100000, 16 * MIB + 1 };

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		char *buffer = make(pool, sizes[i]);

		drop(pool, buffer);
		bad_write(buffer + sizes[i] - 1);
	}
}

static void use_after_free_in_a_shared_pool(void)
{
	invite_peer();
	use_after_free();
}

static void use_after_free_and_another_allocation(void)
{
	char *stale = make(pool, 64);

	drop(pool, stale);
	require(error_of(poolmem_free(pool, stale)) == EINVAL);
	make(pool, 64);
	bad_read(poolmem_address(pool, poolmem_offset(pool, stale)));
}

static void use_after_other_ways_to_free(void)
{
	char *moved = make(pool, 100), *last = make(pool, 100);
	void *batch[2];

	require(poolmem_realloc(pool, moved, 99));
	bad_read(moved);
	require(!poolmem_alloc_batch(pool, 100, batch, 2, NULL));
	require(poolmem_free_batch(pool, batch, 2) == 2);
	bad_read(batch[1]);
	require(!poolmem_free_all(pool));
	bad_read(last);
}

static void use_after_send_and_after_the_last_reference(void)
{
	char *buffer = make(pool, 100);

	invite_peer();
	send_one(pool, buffer, 100, 0);
	bad_write(buffer);
	buffer = receive_one(peer);
	require(!poolmem_retain(peer, buffer));
	drop(peer, buffer);
	peek(buffer);
	drop(peer, buffer);
	bad_read(buffer);
}

static void overrun(void)
{
	static const size_t sizes[] = { 1, 13, 16, 1024, 8192, MIB };

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		char *buffer = make(pool, sizes[i]);

		require(sizes[i] % 4096 || (uintptr_t)buffer % 4096 == 0);
		make(pool, sizes[i]);
		bad_write(buffer + sizes[i]);
	}
}

static void overrun_of_other_allocations(void)
{
	void *batch[2];

	bad_read((char *)poolmem_calloc(pool, 8, 8) + 64);
	bad_read((char *)poolmem_aligned_alloc(pool, 256, 256) + 256);
	require(!poolmem_alloc_batch(pool, 64, batch, 2, NULL));
	bad_read((char *)batch[0] + 64);
}

static void clean_malloc_family(void)
{
	char *buffer = NULL;

	for (size_t size = 1; size < 100000; size = 3 * size + 1) {
		buffer = poolmem_realloc(pool, buffer, size);
		require(buffer && (size == 1 || has_pattern(buffer, size / 3, 1)));
		require(poolmem_usable_size(pool, buffer) >= size);
		fill_pattern(buffer, poolmem_usable_size(pool, buffer), 1);
	}
	drop(pool, buffer);
	buffer = poolmem_calloc(pool, 10, 10);
	require(!buffer[99]);
	drop(pool, buffer);
	require(!stats_of(pool).used_bytes);
}

static void clean_use_of_the_whole_budget(void)
{
	poolmem_close(pool);
	pool = open_pool(.budget = MIB, .range = 128 * MIB);
	for (int i = 0; i < 100; i++)
		drop(pool, make(pool, 50000));
	drop(pool, make(pool, MIB));
}

static void clean_exact_fit_without_padding(void)
{
	poolmem_close(pool);
	setenv("POOLMEM_POISON", "unpadded", 1);
	pool = open_pool(.budget = 4 * MIB, .range = 128 * MIB);
	unsetenv("POOLMEM_POISON");
	for (int i = 0; i < 4; i++)
		make(pool, MIB);
}

static void clean_round_trip(void)
{
	char *buffer = make(pool, 100), *there;
	struct poolmem_message message = { buffer, MIB, 0 };
	size_t usable;

	invite_peer();
	require(error_of(poolmem_send(pool, ends[1], &message, 1, 0)) == EMSGSIZE);
	poke(buffer);
	send_one(pool, buffer, 100, POOLMEM_KEEP);
	there = receive_one(peer);
	usable = poolmem_usable_size(peer, there);
	fill_pattern(there, usable, 2);
	send_one(peer, there, usable, 0);
	require(receive_one(pool) == buffer && has_pattern(buffer, usable, 2));
	drop(pool, buffer);
	send_one(pool, buffer, 100, 0);
	require(has_pattern(receive_one(pool), 100, 2));
}

/* Returns the offset of a buffer of the peer's that lies over several which we have freed. */
static uint64_t peer_reuses_our_memory(void)
{
	void *ours[4];
	char *theirs;

	require(!poolmem_alloc_batch(pool, 60000, ours, 4, NULL));
	require(poolmem_free_batch(pool, ours, 4) == 4 && !poolmem_trim(pool));
	theirs = make(peer, 200000);
	require(poolmem_offset(peer, theirs) == poolmem_offset(pool, ours[0]));
	fill_pattern(theirs, 200000, 3);
	return poolmem_offset(peer, theirs);
}

static void clean_read_of_another_clients_buffer(void)
{
	invite_peer();
	require(has_pattern(poolmem_address(pool, peer_reuses_our_memory()), 200000, 3));
}

static void clean_read_of_a_received_child(void)
{
	const char *base = poolmem_base(pool);
	uint64_t child, *parent;

	invite_peer();
	child = peer_reuses_our_memory();
	parent = (uint64_t *)make(peer, 8);
	*parent = child;
	require(!poolmem_link(peer, parent, poolmem_address(peer, child)));
	send_one(peer, parent, 8, 0);
	parent = (uint64_t *)receive_one(pool);
	require(has_pattern(base + *parent, 200000, 3));

	require(!poolmem_retain(pool, (char *)base + child));
	drop(pool, (char *)base + child);
	require(has_pattern(base + child, 200000, 3));
}

static void clean_packed_view(void)
{
	struct poolmem_message message;
	struct poolmem_output output;
	struct poolmem_input input;
	uint64_t value;

	invite_peer();
	require(!poolmem_output_init(&output, pool, 57));
	for (uint64_t i = 0; i < 20; i++)
		require(!poolmem_output_write_u64be(&output, i));
	require(!poolmem_output_pack(&output, pool, &message) && !poolmem_output_free(&output));
	send_one(pool, message.buffer, message.length, 0);
	message.buffer = receive_one(peer);
	require(!poolmem_input_unpack(&input, peer, &message));
	for (uint64_t i = 0; i < 20; i++)
		require(!poolmem_input_read_u64be(&input, &value) && value == i);
	require(!poolmem_input_free(&input));
}

static void clean_fork(void)
{
	char *buffer = make(pool, 100);
	const unsigned int before = reports;
	pid_t child;

	drop(pool, make(pool, 100));
	child = fork();
	if (!child) {
		fill_pattern(buffer, 100, 4);
		drop(pool, buffer);
		send_one(pool, make(pool, 100), 100, 0);
		_exit(reports != before);
	}
	require(!wait_for(child) && has_pattern(buffer, 100, 4));
	drop(pool, receive_one(pool));
}

static void *pass_buffers(void *unused)
{
	for (int i = 0; i < 50; i++) {
		send_one(pool, make(pool, 100), 100, 0);
		drop(pool, receive_one(pool));
	}
	return unused;
}

static void clean_threads(void)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, pass_buffers, NULL));
	pass_buffers(NULL);
	pthread_join(thread, NULL);
}

static void clean_raw_ioctls(void)
{
	struct poolmem_ioc_alloc request = { .size = sizeof(request), .bytes = 4096 };
	const int fd = open(POOLMEM_DEVICE, O_RDWR);
	char *buffer;
	size_t length;

	require(!ioctl(fd, POOLMEM_IOC_ALLOC, &request) && request.usable == 4096);
	buffer = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, request.offset);
	require(buffer != MAP_FAILED && !buffer[4095]);
	require(!raw(fd, FREE, free, .offset = request.offset));
	munmap(buffer, 4096);
	close(fd);

	buffer = poolmem_report(pool, 1 << POOLMEM_RECORD_POOL, &length);
	require(buffer && ((struct poolmem_record *)buffer)->length == length);
	free(buffer);
}

static void clean_mapping_where_a_pool_was(void)
{
	char *start = make(pool, 100), *again;

	drop(pool, make(pool, 100));
	poolmem_close(pool);
	pool = NULL;
	again = mmap(start, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	require(again == start);
	for (int i = 0; i < 16384; i += 8)
		peek(again + i);
	munmap(again, MIB);
}

static void clean_segment_free_after_close(void)
{
	struct poolmem_segment segment;

	require(!poolmem_segment_alloc(&segment, pool, 100, NULL));
	poolmem_close(pool);
	pool = NULL;
	require(!poolmem_segment_free(&segment));
}

static void run(const char *name, void (*scenario)(void))
{
	const unsigned int before = reports;

	expected = 0;
	peer = NULL;
	pool = open_pool(.budget = 64 * MIB, .range = 128 * MIB, .arenas = 1);
	require(!poolmem_channel_pair(pool, ends, 0, NULL));
	scenario();
	close(ends[0]);
	close(ends[1]);
	poolmem_close(peer);
	poolmem_close(pool);
	dprintf(STDOUT_FILENO, "%s %u %u\n", name, expected, reports - before);
}

#define RUN(scenario) run(#scenario, scenario)

int main(void)
{
	RUN(clean_malloc_family);
	RUN(clean_use_of_the_whole_budget);
	RUN(clean_exact_fit_without_padding);
	RUN(clean_round_trip);
	RUN(clean_read_of_another_clients_buffer);
	RUN(clean_read_of_a_received_child);
	RUN(clean_packed_view);
	RUN(clean_fork);
	RUN(clean_threads);
	RUN(clean_raw_ioctls);
	RUN(clean_mapping_where_a_pool_was);
	RUN(clean_segment_free_after_close);
	RUN(use_after_free);
	RUN(use_after_free_in_a_shared_pool);
	RUN(use_after_free_and_another_allocation);
	RUN(use_after_other_ways_to_free);
	RUN(use_after_send_and_after_the_last_reference);
	RUN(overrun);
	RUN(overrun_of_other_allocations);

	/* The leak checkers now meet a default pool, whose range is far more than RAM. */
	pool = poolmem_open(NULL, O_RDWR, NULL);
	make(pool, 100);
	return 0;
}
