/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_UNITS_H
#define POOLMEM_RECLAIM_UNITS_H

#include "heap/heap.h"
#include "os/backing.h"
#include "util/work.h"

#define POOLMEM_UNIT_SIZE	(2 << 20)
#define POOLMEM_UNIT_PAGES	(POOLMEM_UNIT_SIZE / POOLMEM_PAGE_SIZE)
#define POOLMEM_REGION_UNITS	(POOLMEM_CHUNK_SIZE / POOLMEM_UNIT_SIZE)

/* As a unit's owner: the unit's first allocator has closed. */
#define POOLMEM_ORPHANED	U32_MAX

/* Under the same lock as its region. */
struct poolmem_region_units {
	u8 dirty;		/* units with pages freed since they were last trimmed */
	u8 unfinished;		/* dirty units in which a punch beside buffers has failed */
	u8 retries;		/* trims in a row that found busy pages */
	struct {
		unsigned long freed_at;
		u32 owner;	/* the first holder to allocate here since a punch */
	} units[POOLMEM_REGION_UNITS];
};

/* What trimming needs to know about each unit of the heap's range. */
struct poolmem_units {
	struct poolmem_heap_observer observer;
	const struct poolmem_space *space;
	struct poolmem_meta *meta;
	struct poolmem_backing *backing;
	struct poolmem_work *orphan_work;	/* queued when pages of an orphaned unit are freed */
	struct poolmem_region_units **regions;
	unsigned int count;			/* of @regions that exist */
	unsigned long *dirty;			/* regions that have dirty units */
	atomic64_t first_cgroup;		/* to use the pool; 0 until one has */
};

/* The caller has set @space to @orphan_work. Destroy it even if this fails. */
int __must_check poolmem_units_init(struct poolmem_units *units, unsigned int regions);
void poolmem_units_destroy(struct poolmem_units *units);

/* Once a second cgroup uses the pool, allocations look at who pays for their pages. */
void poolmem_units_note_cgroup(struct poolmem_units *units, s64 serial);

/* Returns whether any of @range lies in an orphaned unit. */
bool poolmem_units_mark_dirty(struct poolmem_units *units, struct poolmem_range range);

#endif
