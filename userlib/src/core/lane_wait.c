// SPDX-License-Identifier: MIT
/*
 * Waiting on a lane that is empty or full.
 *
 * A sleep and its wake-up cost both sides a system call, and the CPU a wake from
 * idle. So a thread spins first, but only if its last wait was short. Each spin
 * that fails doubles the number of waits until the next one is tried.
 */

#include <sys/param.h>

#include "lane.h"

/*
 * Tens of microseconds: enough to outlast the other side's own wake-up, so that both can stop
 * sleeping. Reading a clock could be a system call, which a sandbox need not allow.
 */
#define SPIN_PAUSES		2048
#define SHORT_WAIT_US		1000
#define MOST_SPINS_SKIPPED	1023

/* Each look at the head takes its cache line from the receiver, so a sender looks seldom. */
#define SENDER_PAUSES		32

static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

static bool spin(const struct pm_lane *lane, const uint32_t *word, uint32_t seen)
{
	const unsigned int pauses_per_look = lane->sends ? SENDER_PAUSES : 1;

	for (unsigned int pauses = 1; pauses <= SPIN_PAUSES; pauses++) {
		cpu_relax();
		pm_lane_prefetch(lane);
		if (!(pauses & (pauses_per_look - 1)) &&
		    (load_relaxed(word) != seen || (pm_lane_flags(lane) & POOLMEM_LANE_SEALING)))
			return true;
	}
	return false;
}

static bool try_spinning(struct pm_lane *lane, const uint32_t *word, uint32_t seen)
{
	if (!lane->last_wait_was_short)
		return false;
	if (lane->spins_to_skip) {
		lane->spins_to_skip--;
		return false;
	}
	if (spin(lane, word, seen)) {
		lane->spin_back_off /= 2;
		return true;
	}
	lane->spins_to_skip = lane->spin_back_off;
	lane->spin_back_off = MIN(2 * lane->spin_back_off + 1, MOST_SPINS_SKIPPED);
	return false;
}

int pm_lane_wait(const struct poolmem *pool, struct pm_lane *lane, const uint32_t *word,
		 uint32_t seen)
{
	struct poolmem_ioc_lane request = { .channel = lane->fd, .lane = lane->joined.lane };
	int waited;

	if (try_spinning(lane, word, seen))
		return 0;

	/* An end with O_NONBLOCK fails here, and so never spins. */
	waited = pm_ioctl(pool->fd, LANE_WAIT, &request);
	lane->last_wait_was_short = waited >= 0 && waited < SHORT_WAIT_US;
	return MIN(waited, 0);
}
