/* SPDX-License-Identifier: MIT */
#ifndef PM_UTIL_H
#define PM_UTIL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/poolmem.h>

#pragma GCC visibility push(hidden)

#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)

/* For qsort(): -1, 0 or 1. */
#define PM_COMPARE(a, b)	(((a) > (b)) - ((a) < (b)))

#define load_relaxed(place)		__atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place)		__atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value)	__atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)
#define compiler_barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define full_barrier()			__atomic_thread_fence(__ATOMIC_SEQ_CST)

/* Compilers emit this instruction only for newer processors, though any x86-64 accepts it. */
static inline void prefetch_to_write(const char *address)
{
#ifdef __x86_64__
	__asm__("prefetchw %0" : : "m" (*address));
#else
	__builtin_prefetch(address, 1);
#endif
}

/* The return address of an API function. Call stacks in leak reports start there. */
#define PM_CALLER	__builtin_return_address(0)

/* Disables the thread's cancellation until the end of the enclosing block. */
#define PM_UNCANCELLABLE \
	const int cancel_state __attribute__((cleanup(pm_restore_cancel), unused)) = \
		pm_disable_cancel()

int pm_disable_cancel(void);
void pm_restore_cancel(const int *state);

uint64_t pm_now_ns(void);

/* A short sleep between two polls of another thread's progress. Not a cancellation point. */
void pm_pause(void);

/* Whether the library was linked into a shared object that dlclose() may unmap. */
bool pm_is_in_plugin(void);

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

/* The first field of every ioctl argument is the argument's size. */
static inline int pm_sized_ioctl(int fd, unsigned long command, void *argument, uint32_t size)
{
	memcpy(argument, &size, sizeof(size));
	return ioctl(fd, command, argument);
}

#define pm_ioctl(fd, name, argument) \
	pm_sized_ioctl(fd, POOLMEM_IOC_##name, argument, sizeof(*(argument)))

#pragma GCC visibility pop

#endif
