/* SPDX-License-Identifier: MIT */
#ifndef PM_LEND_H
#define PM_LEND_H

#include "lane.h"

#pragma GCC visibility push(hidden)

/*
 * Sends through a lane, and sets *@done. Returns 0 if it has sent all, -1 with
 * errno, or 1 if it has left the lane and the rest must go by ioctl.
 */
int pm_lend(struct pm_cache *cache, struct pm_lane *lane, const struct poolmem_message *m,
	    size_t count, struct pm_wait wait, size_t *done);

/* Allocates a buffer that has come back on one of the thread's lanes, or returns NULL. */
void *pm_lend_collect(struct pm_cache *cache, unsigned int class);

#pragma GCC visibility pop

#endif
