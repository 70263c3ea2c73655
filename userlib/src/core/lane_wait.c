// SPDX-License-Identifier: MIT
/* Waiting on a lane that is empty or full. */

#include "lane.h"

/* Each look at the head takes its cache line from the receiver, so a sender looks seldom. */
#define SENDER_PAUSES		32

struct watch {
	struct pm_lane *lane;
	const uint32_t *word;
	uint32_t seen;
};

static inline int has_changed(void *context)
{
	const struct watch *watch = context;

	if (!watch->lane->sends)
		pm_lane_prefetch(watch->lane);
	return load_relaxed(watch->word) != watch->seen ||
	       (pm_lane_flags(watch->lane) & POOLMEM_LANE_SEALING);
}

int pm_lane_wait(const struct poolmem *pool, struct pm_lane *lane, const uint32_t *word,
		 uint32_t seen, struct pm_wait wait)
{
	struct poolmem_ioc_lane request = { .channel = lane->fd, .lane = lane->joined.lane };
	struct watch watch = { lane, word, seen };
	int waited;

	if (pm_spin(&lane->spin, lane->sends ? SENDER_PAUSES : 1, has_changed, &watch))
		return 0;

	/* An end with O_NONBLOCK fails here, and so never spins. */
	request.timeout_ms = pm_wait_left_ms(wait);
	waited = pm_ioctl(pool->fd, LANE_WAIT, &request);
	pm_spin_note_sleep(&lane->spin, waited);
	return MIN(waited, 0);
}
