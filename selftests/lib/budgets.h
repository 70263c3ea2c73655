/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_BUDGETS_H
#define SELFTESTS_BUDGETS_H

/* For the tests of budgets, waiting and trimming. */

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common.h"

#define FOR_EVER	(-1)

/* guest_of(pool, .limit = MIB) makes another client in this process. */
#define guest_of(pool, ...) accept_guest(pool, &(struct poolmem_invite_options){ __VA_ARGS__ })

static inline struct poolmem *accept_guest(struct poolmem *host,
					   const struct poolmem_invite_options *options)
{
	struct poolmem *guest = poolmem_accept(poolmem_invite(host, O_RDWR, options), NULL);

	require(guest);
	return guest;
}

static inline void *must_alloc(struct poolmem *pool, size_t size)
{
	void *buffer = poolmem_alloc(pool, size);

	require(buffer);
	return buffer;
}

static inline void *alloc_within(struct poolmem *pool, size_t size, int timeout_ms)
{
	return poolmem_alloc_with(pool, size,
				  &(struct poolmem_alloc_options){ .timeout_ms = timeout_ms });
}

/* Can the client get this much, and not one byte more? */
static inline bool has_room_for_exactly(struct poolmem *pool, uint64_t bytes)
{
	bool is_full;

	if (poolmem_reserve(pool, bytes, 0))
		return false;
	is_full = error_of(poolmem_reserve(pool, 1, 0)) == ENOMEM;
	require(!poolmem_unreserve(pool, bytes + !is_full));
	return is_full;
}

static inline void *touch_pages(void *memory, size_t size)
{
	const size_t page_size = getpagesize();

	for (size_t at = 0; at < size; at += page_size)
		((char *)memory)[at] = 1;
	return memory;
}

static inline void *take_private_ram(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	return touch_pages(memory, size);
}

/* Returns the buffers, with RAM under them, in an array for free_burst(). */
static inline void **alloc_burst(struct poolmem *pool, size_t size, size_t count)
{
	void **buffers = calloc(count, sizeof(*buffers));

	require(buffers);
	for (size_t i = 0; i < count; i++)
		buffers[i] = touch_pages(must_alloc(pool, size), size);
	return buffers;
}

static inline void free_burst(struct poolmem *pool, void **buffers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		require(!poolmem_free(pool, buffers[i]));
	free(buffers);
}

/* Leaves free RAM in the pool, and some of it in the calling thread's cache. */
static inline void run_burst(struct poolmem *pool, size_t size, size_t count)
{
	free_burst(pool, alloc_burst(pool, size, count), count);
}

/* Like run_burst(), but one buffer in each 2 MiB lives on, so that idle trimming finds nothing. */
static inline void run_burst_with_stragglers(struct poolmem *pool, uint64_t bytes,
					     void **stragglers)
{
	const size_t size = 64 * KIB, count = bytes / size;
	void **buffers = alloc_burst(pool, size, count);

	for (size_t i = 0; i < count; i++) {
		if (poolmem_offset(pool, buffers[i]) % (2 * MIB))
			continue;
		*stragglers++ = buffers[i];
		buffers[i] = NULL;
	}
	free_burst(pool, buffers, count);
}

static inline uint64_t page_faults(void)
{
	struct rusage usage;

	require(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_minflt + usage.ru_majflt;
}

static inline void send_buffer(struct poolmem *pool, int channel, void *buffer)
{
	const struct poolmem_message message = { .buffer = buffer };

	require(poolmem_send(pool, channel, &message, 1, 0) == 1);
}

/* NULL at the end. */
static inline void *receive_buffer(struct poolmem *pool, int channel)
{
	struct poolmem_message message = {};

	require(poolmem_recv(pool, channel, &message, 1, 0) >= 0);
	return message.buffer;
}

/* Returns the buffer's address as @to sees it. */
static inline void *hand_over(struct poolmem *from, void *buffer, struct poolmem *to)
{
	int ends[2];

	require(!poolmem_channel_pair(from, ends, 0, NULL));
	send_buffer(from, ends[1], buffer);
	buffer = receive_buffer(to, ends[0]);
	close(ends[0]);
	close(ends[1]);
	return buffer;
}

/* Like fork(), but the child does not outlive a test that fails. */
static inline pid_t fork_tied(void)
{
	const pid_t pid = fork();

	require(pid >= 0);
	if (!pid)
		require(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

/* A child says that it is ready, and goes to sleep, with raise(SIGSTOP). */
static inline bool has_stopped(pid_t pid)
{
	int status;

	require(waitpid(pid, &status, WUNTRACED) == pid);
	return WIFSTOPPED(status);
}

/* The number after @name in a file such as /proc/meminfo. */
static inline uint64_t number_after(const char *name, const char *text)
{
	const char *found = text ? strstr(text, name) : NULL;

	require(found);
	return strtoull(found + strlen(name), NULL, 10);
}

/* Unlike the pool's statistics, this leaves the return rings alone. */
static inline uint64_t client_figure(struct poolmem *pool, const char *name)
{
	return number_after(name, read_text("/proc/self/fdinfo/%d", poolmem_fd(pool)));
}

/* A cache that the test drives by hand, with one buffer on a stack and its thread in mid-call. */
struct frozen {
	int client;
	struct poolmem_cache_area *area;
};

static inline struct frozen freeze_in_cache(struct poolmem *pool, size_t size)
{
	struct poolmem_ioc_alloc alloc = {
		.size = sizeof(alloc), .flags = POOLMEM_ALLOC_REFILL, .bytes = size, .cache = 1,
	};
	struct poolmem_ioc_info info = { .size = sizeof(info) };
	struct frozen frozen = { .client = poolmem_invite(pool, O_RDWR, NULL) };
	const int fd = raw(frozen.client, CACHE_CREATE, cache, .cache = 1);

	require(fd >= 0 && !ioctl(frozen.client, POOLMEM_IOC_INFO, &info));
	frozen.area = mmap(NULL, info.cache_length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(frozen.area != MAP_FAILED && !close(fd));
	require(!ioctl(frozen.client, POOLMEM_IOC_ALLOC, &alloc));
	require(!raw(frozen.client, FREE, free, .flags = POOLMEM_FREE_TO_CACHE,
		     .offset = alloc.offset, .cache = 1));
	frozen.area->busy = 1;
	return frozen;
}

/* A thread that is blocked in an allocation. */
struct blocked_alloc {
	struct poolmem *pool;
	size_t size;
	pthread_t thread;
	void *buffer;
	int error;
};

static inline void *run_blocked_alloc(void *argument)
{
	struct blocked_alloc *blocked = argument;

	blocked->buffer = alloc_within(blocked->pool, blocked->size, FOR_EVER);
	blocked->error = null_error_of(blocked->buffer);
	return NULL;
}

static inline void block_in_alloc(struct blocked_alloc *blocked, struct poolmem *pool, size_t size)
{
	const uint64_t waiters = stats_of(pool).waiters;

	*blocked = (struct blocked_alloc){ .pool = pool, .size = size };
	require(!pthread_create(&blocked->thread, NULL, run_blocked_alloc, blocked));
	require(eventually(stats_of(pool).waiters > waiters));
}

/* Makes no call on the pool, since that could make up for a lost wake-up. */
static inline bool is_served(struct blocked_alloc *blocked)
{
	return eventually(!pthread_tryjoin_np(blocked->thread, NULL)) && blocked->buffer;
}

#endif
