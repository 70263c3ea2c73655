/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SPACE_H
#define POOLMEM_SPACE_H

#include "types.h"

/* In place of a taker that has closed. */
#define POOLMEM_ORPHANED	U32_MAX

/*
 * A region is guarded by its arena's lock, or by the space's while it has no
 * arena. Changing @arena takes both. Once made, it lives as long as its pool,
 * so any offset can be looked up with no lock held.
 */
struct poolmem_region {
	struct poolmem_arena *arena;
	struct poolmem_chunk *chunk;
	struct poolmem_span *huge;
	unsigned int index;
	u8 dirty;		/* units with pages freed since they were last trimmed */
	u8 retries;		/* trims in a row that found busy pages */
	struct {
		unsigned long freed_at;
		u32 taker;	/* who first took pages since a punch: its cgroup pays for them */
	} units[POOLMEM_REGION_UNITS];
};

/* A pool's range of offsets. */
struct poolmem_space {
	struct mutex lock;		/* @taken, @made and @fenced */
	unsigned int count;
	unsigned int made;		/* regions exist below this index */
	struct poolmem_region **regions;
	unsigned long *taken;		/* regions that have an arena or are fenced */
	unsigned long *dirty;		/* regions that have dirty units */
	struct poolmem_region *fenced;	/* being punched: nothing may be allocated in it */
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

static inline bool poolmem_space_is_fenced(const struct poolmem_space *space,
					   const struct poolmem_region *region)
{
	/* Pairs with the release in poolmem_space_unfence(). */
	return smp_load_acquire(&space->fenced) == region;
}

int __must_check poolmem_space_init(struct poolmem_pool *pool, u64 range);
int __must_check poolmem_space_preallocate(struct poolmem_pool *pool);
void poolmem_space_destroy(struct poolmem_pool *pool);

/* For a chunk or a huge span. Returns the first region, or ERR_PTR(-ERANGE) if none fit. */
struct poolmem_region *poolmem_space_claim(struct poolmem_arena *arena, u64 bytes,
					   struct poolmem_chunk *chunk, struct poolmem_span *huge);
void poolmem_space_release(struct poolmem_arena *arena, u64 start, u64 bytes);

void poolmem_space_note_taken(struct poolmem_space *space, u64 start, u64 bytes, u32 taker);

/* Returns whether any of it was orphaned. */
bool poolmem_space_note_freed(struct poolmem_space *space, u64 start, u64 bytes);

/* Takes the region's arena lock, if it has one, and the space's. */
void poolmem_space_lock_region(struct poolmem_space *space, const struct poolmem_region *region);
void poolmem_space_unlock_region(struct poolmem_space *space, const struct poolmem_region *region);

void poolmem_space_fence(struct poolmem_space *space, struct poolmem_region *region);
void poolmem_space_unfence(struct poolmem_space *space);

#endif
