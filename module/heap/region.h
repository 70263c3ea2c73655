/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_REGION_H
#define POOLMEM_HEAP_REGION_H

#include "types.h"

struct poolmem_heap;

#define POOLMEM_ANY_REGION	U32_MAX

/*
 * A region is guarded by its arena's lock, or by the space's while it has no
 * arena. Changing @arena takes both. Once made, it lives as long as its heap,
 * so any offset can be looked up with no lock held.
 */
struct poolmem_region {
	struct poolmem_arena *arena;
	struct poolmem_chunk *chunk;
	struct poolmem_span *huge;
	unsigned int index;
};

/* The heap's range of offsets, as a table of regions. */
struct poolmem_space {
	struct mutex lock;		/* @taken, @made and @isolated */
	unsigned int count;
	unsigned int made;		/* regions exist below this index */
	struct poolmem_region **regions;
	unsigned long *taken;		/* regions that have an arena or are isolated */
	struct poolmem_region *isolated;	/* nothing may be allocated in it */
};

static inline u64 poolmem_region_start(const struct poolmem_region *region)
{
	return (u64)region->index * POOLMEM_CHUNK_SIZE;
}

static inline unsigned int poolmem_space_made(const struct poolmem_space *space)
{
	/* Pairs with the release in make_regions(). */
	return smp_load_acquire(&space->made);
}

static inline u64 poolmem_space_extent(const struct poolmem_space *space)
{
	return (u64)poolmem_space_made(space) * POOLMEM_CHUNK_SIZE;
}

static inline u64 poolmem_space_range(const struct poolmem_space *space)
{
	return (u64)space->count * POOLMEM_CHUNK_SIZE;
}

static inline struct poolmem_region *poolmem_space_find(const struct poolmem_space *space,
							u64 offset)
{
	return offset < poolmem_space_extent(space) ?
	       space->regions[offset / POOLMEM_CHUNK_SIZE] : NULL;
}

static inline bool poolmem_space_is_isolated(const struct poolmem_space *space,
					     const struct poolmem_region *region)
{
	/* Pairs with the release in poolmem_space_end_isolation(). */
	return smp_load_acquire(&space->isolated) == region;
}

int __must_check poolmem_space_init(struct poolmem_heap *heap, u64 range);
void poolmem_space_destroy(struct poolmem_space *space);

/* Makes every region now, rather than on first use. */
int __must_check poolmem_space_make_all(struct poolmem_heap *heap);

/* Regions for a chunk or for a huge span. */
struct poolmem_claim {
	unsigned int first;		/* or POOLMEM_ANY_REGION: the lowest that are free */
	unsigned int count;
	bool within_extent;		/* only regions that have been used before */
	struct poolmem_chunk *chunk;
	struct poolmem_span *huge;
};

/* Returns the first region, or ERR_PTR(-ERANGE) if they are not free. */
struct poolmem_region *poolmem_space_claim(struct poolmem_arena *arena,
					   const struct poolmem_claim *claim);
void poolmem_space_release(struct poolmem_arena *arena, u64 start, u64 bytes);

/* Takes the region's arena lock, if it has one, and the space's. */
void poolmem_region_lock(struct poolmem_space *space, const struct poolmem_region *region);
void poolmem_region_unlock(struct poolmem_space *space, const struct poolmem_region *region);

/* Keeps allocations out of one region at a time. The caller has locked the region. */
void poolmem_space_isolate(struct poolmem_space *space, struct poolmem_region *region);
void poolmem_space_end_isolation(struct poolmem_space *space);

#endif
