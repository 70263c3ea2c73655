/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_ROOM_H
#define POOLMEM_OS_ROOM_H

#include "types.h"

/* Is less than an eighth of the machine's RAM free or easy to reclaim? */
bool poolmem_room_is_short(void);

/* The flags for an accounted allocation under one of a pool's locks. */
gfp_t poolmem_room_gfp(void);

/* Such an allocation, for kvfree(). @more are further flags. */
void *poolmem_room_alloc(size_t size, gfp_t more);

/* The next two may reclaim, so the caller must hold none of a pool's locks. */

/* Brings the caller's cgroup back under its limit, as a page fault would. */
void poolmem_room_settle(void);

/* Returns whether the caller's cgroup now has room for @bytes. It kills nobody. */
bool poolmem_room_make(size_t bytes);

#endif
