/* SPDX-License-Identifier: MIT */
#ifndef PM_BORROW_H
#define PM_BORROW_H

#include "lane.h"

#pragma GCC visibility push(hidden)

/*
 * Receives through a lane. Returns how many messages it took, -1 with errno, or 0
 * if they must come by ioctl. If the lane is of no more use, it has then left it.
 */
ssize_t pm_borrow(struct pm_cache *cache, struct pm_lane *lane, struct poolmem_message *m,
		  size_t count, struct pm_wait wait);

/* The rest take a buffer whose state says that it is borrowed. */

/* Frees it. Returns false if a seal has made it an ordinary reference, which is still to drop. */
bool pm_borrow_return(struct pm_cache *cache, uintptr_t offset, unsigned int state);

/* Seals its lane, and makes it an ordinary reference if it can. Returns its new state. */
unsigned int pm_borrow_settle(struct poolmem *pool, uintptr_t offset);

/* 0 if the kernel has to be asked. */
size_t pm_borrow_size(struct pm_cache *cache, uintptr_t offset);

#pragma GCC visibility pop

#endif
