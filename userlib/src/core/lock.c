// SPDX-License-Identifier: MIT
/*
 * The process-wide lock, and the list of handles that it guards.
 *
 * fork() needs the lock, and a signal handler may park its thread for any length of time, as
 * garbage collectors do. So signals are blocked while the lock is held. They are not while a
 * thread waits for it, since the holder may be a fork that waits for that thread's handler.
 */

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded	false
#endif

#include "lock.h"
#include "util.h"

enum { UNLOCKED, LOCKED, AWAITED };

struct signals {
	bool are_blocked;
	sigset_t before;
};

struct pm_list pm_handles;

static int lock;

/* What the holder had before it took the lock. */
static int holders_cancel_state;
static struct signals holders_signals;

/* A fault with its signal blocked would kill the process without a report. */
static void block_signals(struct signals *signals)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked;

	/* No other thread can fork, and a sandbox for one thread need not allow the system call. */
	signals->are_blocked = !__libc_single_threaded;
	if (!signals->are_blocked)
		return;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &signals->before);
}

static void restore_signals(const struct signals *signals)
{
	if (signals->are_blocked)
		pthread_sigmask(SIG_SETMASK, &signals->before, NULL);
}

void *pm_calloc(size_t count, size_t size)
{
	struct signals signals;
	void *memory;

	block_signals(&signals);
	memory = calloc(count, size);
	restore_signals(&signals);
	return memory;
}

void pm_free(void *memory)
{
	struct signals signals;

	if (!memory)
		return;
	block_signals(&signals);
	free(memory);
	restore_signals(&signals);
}

static int change(int from, int to)
{
	__atomic_compare_exchange_n(&lock, &from, to, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
	return from;
}

static void futex(int operation, int value)
{
	const int saved_errno = errno;

	syscall(SYS_futex, &lock, operation, value, NULL);
	errno = saved_errno;
}

/* Cancellation is disabled because close(), a cancellation point, is called under the lock. */
static bool try_enter(void)
{
	struct signals signals;

	block_signals(&signals);
	if (change(UNLOCKED, LOCKED) != UNLOCKED) {
		restore_signals(&signals);
		return false;
	}
	holders_signals = signals;
	holders_cancel_state = pm_disable_cancel();
	return true;
}

void pm_lock_enter(void)
{
	while (!try_enter())
		if (change(LOCKED, AWAITED) != UNLOCKED)
			futex(FUTEX_WAIT_PRIVATE, AWAITED);
}

void pm_lock_leave(void)
{
	const struct signals signals = holders_signals;
	const int state = holders_cancel_state;

	/* All of them: one that is woken alone could be parked before it passes the lock on. */
	if (__atomic_exchange_n(&lock, UNLOCKED, __ATOMIC_RELEASE) == AWAITED)
		futex(FUTEX_WAKE_PRIVATE, INT_MAX);
	restore_signals(&signals);
	pm_restore_cancel(&state);
}

bool pm_lock_enter_if_unused(void)
{
	if (!try_enter())
		return false;
	if (!pm_handles.first)
		return true;
	pm_lock_leave();
	return false;
}
