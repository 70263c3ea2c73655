/* SPDX-License-Identifier: MIT */
#ifndef PM_WAIT_H
#define PM_WAIT_H

/*
 * Waiting for another thread.
 *
 * A sleep and its wake-up cost both sides a system call, and the CPU a wake from
 * idle. So a thread spins first, but only if its last wait was short. Each spin
 * that fails doubles the number of waits until the next one is tried.
 */

#include <sys/param.h>

#include "util.h"

/*
 * Tens of microseconds: enough to outlast the other side's own wake-up, so that both can stop
 * sleeping. Reading a clock could be a system call, which a sandbox need not allow.
 */
#define PM_SPIN_PAUSES		2048
#define PM_SHORT_WAIT_US	1000
#define PM_MOST_SPINS_SKIPPED	1023

/* How long one call may wait. */
struct pm_wait {
	bool is_allowed;
	uint64_t deadline_ns;		/* 0: none */
};

static inline struct pm_wait pm_wait_for(int timeout_ms)
{
	return (struct pm_wait){
		timeout_ms, timeout_ms > 0 ? pm_now_ns() + timeout_ms * UINT64_C(1000000) : 0
	};
}

/* For the kernel: 0 if there is no deadline, and at least 1 even if it has passed. */
static inline int pm_wait_left_ms(struct pm_wait wait)
{
	const uint64_t now = wait.deadline_ns ? pm_now_ns() : 0;

	if (wait.deadline_ns <= now)
		return !!wait.deadline_ns;
	return (int)howmany(wait.deadline_ns - now, 1000000);
}

struct pm_spin {
	bool last_wait_was_short;
	uint16_t to_skip, back_off;
};

static inline void pm_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

/* Returns the first result of @look that is not 0, or 0 if the caller should sleep. */
static inline __attribute__((always_inline)) int
pm_spin(struct pm_spin *spin, unsigned int pauses_per_look, int (*look)(void *), void *context)
{
	if (!spin->last_wait_was_short)
		return 0;
	if (spin->to_skip) {
		spin->to_skip--;
		return 0;
	}

	for (unsigned int pauses = 0; pauses < PM_SPIN_PAUSES; pauses += pauses_per_look) {
		int seen;

		for (unsigned int i = 0; i < pauses_per_look; i++)
			pm_relax();
		seen = look(context);
		if (seen) {
			spin->back_off /= 2;
			return seen;
		}
	}
	spin->to_skip = spin->back_off;
	spin->back_off = MIN(2 * spin->back_off + 1, PM_MOST_SPINS_SKIPPED);
	return 0;
}

/* @microseconds is negative if the sleep failed. */
static inline void pm_spin_note_sleep(struct pm_spin *spin, int64_t microseconds)
{
	spin->last_wait_was_short = microseconds >= 0 && microseconds < PM_SHORT_WAIT_US;
}

#endif
