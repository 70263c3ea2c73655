/* SPDX-License-Identifier: MIT */
#ifndef PM_HANDLE_H
#define PM_HANDLE_H

#include <errno.h>
#include <float.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>

#include <linux/poolmem.h>
#include <poolmem.h>

#pragma GCC visibility push(hidden)

#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)

#define load_relaxed(place)		__atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place)		__atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value)	__atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)
#define compiler_barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define full_barrier()			__atomic_thread_fence(__ATOMIC_SEQ_CST)

/* Sizes fall into cells, 16 for each doubling, and no cell straddles two classes. */
#define PM_SIZE_CELLS	((FLT_MAX_EXP - 1 + 24) * 16)

/* How many offsets or messages go to the kernel at a time. */
#define PM_STRIDE	256

struct poolmem {
	char *base;
	uint8_t *states;		/* see states.h */
	uintptr_t states_size;
	uintptr_t covered;		/* slots that have a state */
	uint8_t class_of[PM_SIZE_CELLS];

	int fd;
	size_t length;
	bool is_writable;
	bool uses_caches;
	bool cannot_cover;		/* @covered is final */
	uint32_t class_sizes[POOLMEM_MAX_CLASS + 1];
	size_t cache_length;
	struct pm_inspector *inspector;	/* usually NULL; see inspect.h */

	/* Under the lock. */
	LIST_ENTRY(poolmem) handles;
	LIST_HEAD(, pm_cache) caches;
	uint32_t last_cache_id;
	bool is_ready;
	int child_fd;			/* during a fork */
};

/* Holds off the thread's cancellation to the end of the block, which must not be left half done. */
#define PM_UNCANCELLABLE \
	const int cancel_state __attribute__((cleanup(pm_restore_cancel), unused)) = \
		pm_disable_cancel()

int pm_disable_cancel(void);
void pm_restore_cancel(const int *state);

/* The library's one lock guards the lists of handles and caches. It is held across fork(). */
void pm_lock_enter(void);
void pm_lock_leave(void);

LIST_HEAD(pm_handles, poolmem);
extern struct pm_handles pm_handles;

uint64_t pm_now_ns(void);

/* Keeps errno. */
void pm_close_quietly(int fd);

static inline int pm_fail(int error)
{
	errno = error;
	return -1;
}

static inline void *pm_fail_null(int error)
{
	errno = error;
	return NULL;
}

static inline bool pm_is_zero(const void *memory, size_t size)
{
	const char *bytes = memory;

	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

/* Every argument begins with its size. */
static inline int pm_sized_ioctl(int fd, unsigned long command, void *argument, uint32_t size)
{
	memcpy(argument, &size, sizeof(size));
	return ioctl(fd, command, argument);
}

#define pm_ioctl(fd, name, argument) \
	pm_sized_ioctl(fd, POOLMEM_IOC_##name, argument, sizeof(*(argument)))

/* Wraps around for an address below the pool. */
static inline uintptr_t pm_offset(const struct poolmem *pool, const void *address)
{
	return (uintptr_t)address - (uintptr_t)pool->base;
}

/* For sizes from 1 to a chunk. */
static inline size_t pm_size_cell(size_t size)
{
	/* Exact below 2^24. Its exponent and four more bits are the cell, in three instructions. */
	const float last = (int)(size - 1);
	uint32_t bits;

	memcpy(&bits, &last, sizeof(bits));
	return bits >> (FLT_MANT_DIG - 1 - 4);
}

#pragma GCC visibility pop

#endif
