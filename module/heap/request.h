/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_REQUEST_H
#define POOLMEM_HEAP_REQUEST_H

#include "heap/classes.h"

struct poolmem_arena;

/* One attempt to find a slot in one arena. */
struct poolmem_request {
	const struct poolmem_shape *shape;
	const struct poolmem_arena *home;	/* the arena that the thread is bound to */
	unsigned int pages;			/* of a new span */
	u32 tag;				/* for the heap's observer */
	bool may_share;				/* a slab that other arenas' threads are using */
	bool may_grow;				/* into more of the range */
};

#endif
