/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_HOLDBACK_H
#define POOLMEM_RECLAIM_HOLDBACK_H

#include "os/backing.h"
#include "ref/refs.h"

/* A closed client, embedded in it. */
struct poolmem_holdback {
	struct poolmem_holder *holder;
	struct list_head node;
	unsigned long closed_at;
	unsigned long next_look;
	u64 bytes;			/* that only it keeps alive; under the holder's lock */
};

/* Frees the buffers of one pool's closed clients, as soon as no I/O can reach them. */
struct poolmem_reaper {
	struct poolmem_refs *refs;
	struct poolmem_backing *backing;
	struct list_head waiting;	/* under the holders' lock */
	struct poolmem_work work;
	atomic64_t reclaimed_buffers;
	atomic64_t reclaimed_bytes;
};

void poolmem_reaper_init(struct poolmem_reaper *reaper, struct poolmem_refs *refs,
			 struct poolmem_backing *backing);

/* Frees all that still waits. Nobody may be able to allocate from the pool again. */
void poolmem_reaper_destroy(struct poolmem_reaper *reaper);

/* Drops the holds, but if @mind_io not those on busy pages. Returns whether none is left. */
bool poolmem_holdback_reclaim(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback,
			      bool mind_io);

/* Needs the holders' lock. The reaper drops the rest later, and then releases the holder. */
void poolmem_holdback_add(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback);

#endif
