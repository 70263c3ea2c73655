// SPDX-License-Identifier: GPL-2.0-only
/* A pool's range, handed out in regions. */

#include "pool.h"

int poolmem_space_init(struct poolmem_pool *pool, u64 range)
{
	struct poolmem_space *space = &pool->space;
	const unsigned int count = DIV_ROUND_UP_ULL(range, POOLMEM_CHUNK_SIZE);

	mutex_init(&space->lock);
	space->count = count;
	space->regions = poolmem_meta_alloc(pool, count * sizeof(struct poolmem_region *));
	space->taken = poolmem_meta_alloc(pool, BITS_TO_LONGS(count) * sizeof(long));
	space->dirty = poolmem_meta_alloc(pool, BITS_TO_LONGS(count) * sizeof(long));
	return space->regions && space->taken && space->dirty ? 0 : -ENOMEM;
}

void poolmem_space_destroy(struct poolmem_pool *pool)
{
	struct poolmem_space *space = &pool->space;

	while (space->made) {
		kvfree(space->regions[--space->made]);
		cond_resched();
	}
	kvfree(space->regions);
	kvfree(space->taken);
	kvfree(space->dirty);
	mutex_destroy(&space->lock);
}

/* The file ends where the regions do, so that mlockall() cannot fill the whole range. */
static int make_regions(struct poolmem_pool *pool, unsigned int count)
{
	struct poolmem_space *space = &pool->space;

	lockdep_assert_held(&space->lock);

	while (space->made < count) {
		struct poolmem_region *region = poolmem_meta_alloc(pool, sizeof(*region));

		if (!region)
			return -ENOMEM;
		region->index = space->made;
		space->regions[region->index] = region;
		poolmem_backing_grow(pool->backing,
				     poolmem_region_start(region) + POOLMEM_CHUNK_SIZE);
		/* Pairs with the acquire in poolmem_space_made(). */
		smp_store_release(&space->made, region->index + 1);
		cond_resched();
	}
	return 0;
}

int poolmem_space_preallocate(struct poolmem_pool *pool)
{
	struct poolmem_space *space = &pool->space;
	const struct poolmem_range all = { 0, poolmem_space_range(space) };
	int err;

	if (all.end > poolmem_platform_usable_ram())
		return -ENOMEM;

	mutex_lock(&space->lock);
	err = make_regions(pool, space->count);
	mutex_unlock(&space->lock);
	return err ?: poolmem_backing_commit(pool->backing, all);
}

static void assign(struct poolmem_space *space, struct poolmem_region *region,
		   struct poolmem_arena *arena)
{
	lockdep_assert_held(&space->lock);

	WRITE_ONCE(region->arena, arena);
	__assign_bit(region->index, space->taken, arena || region == space->fenced);
}

struct poolmem_region *poolmem_space_claim(struct poolmem_arena *arena, u64 bytes,
					   struct poolmem_chunk *chunk, struct poolmem_span *huge)
{
	const unsigned int count = DIV_ROUND_UP_ULL(bytes, POOLMEM_CHUNK_SIZE);
	struct poolmem_space *space = &arena->pool->space;
	unsigned long first, i;
	int err;

	lockdep_assert_held(&arena->lock);

	mutex_lock(&space->lock);
	first = bitmap_find_next_zero_area(space->taken, space->count, 0, count, 0);
	err = first < space->count ? make_regions(arena->pool, first + count) : -ERANGE;
	for (i = first; !err && i < first + count; i++) {
		space->regions[i]->chunk = chunk;
		space->regions[i]->huge = huge;
		assign(space, space->regions[i], arena);
	}
	mutex_unlock(&space->lock);
	return err ? ERR_PTR(err) : space->regions[first];
}

void poolmem_space_release(struct poolmem_arena *arena, u64 start, u64 bytes)
{
	struct poolmem_space *space = &arena->pool->space;
	u64 offset;

	lockdep_assert_held(&arena->lock);

	mutex_lock(&space->lock);
	for (offset = start; offset < start + bytes; offset += POOLMEM_CHUNK_SIZE) {
		struct poolmem_region *region = poolmem_space_find(space, offset);

		region->chunk = NULL;
		region->huge = NULL;
		assign(space, region, NULL);
	}
	mutex_unlock(&space->lock);
}

void poolmem_space_note_taken(struct poolmem_space *space, u64 start, u64 bytes, u32 taker)
{
	const unsigned long last = (start + bytes - 1) / POOLMEM_UNIT_SIZE;
	unsigned long unit;

	for (unit = start / POOLMEM_UNIT_SIZE; unit <= last; unit++) {
		struct poolmem_region *region = space->regions[unit / POOLMEM_REGION_UNITS];
		u32 *first_taker = &region->units[unit % POOLMEM_REGION_UNITS].taker;

		if (!*first_taker || *first_taker == POOLMEM_ORPHANED)
			WRITE_ONCE(*first_taker, taker);
	}
}

bool poolmem_space_note_freed(struct poolmem_space *space, u64 start, u64 bytes)
{
	const unsigned long last = (start + bytes - 1) / POOLMEM_UNIT_SIZE;
	bool orphaned = false;
	unsigned long unit;

	for (unit = start / POOLMEM_UNIT_SIZE; unit <= last; unit++) {
		struct poolmem_region *region = space->regions[unit / POOLMEM_REGION_UNITS];

		if (!region->dirty)
			set_bit(region->index, space->dirty);
		region->dirty |= BIT(unit % POOLMEM_REGION_UNITS);
		region->units[unit % POOLMEM_REGION_UNITS].freed_at = jiffies;
		orphaned |= region->units[unit % POOLMEM_REGION_UNITS].taker == POOLMEM_ORPHANED;
	}
	return orphaned;
}

void poolmem_space_lock_region(struct poolmem_space *space, const struct poolmem_region *region)
{
	for (;;) {
		struct poolmem_arena *arena = READ_ONCE(region->arena);

		if (arena)
			mutex_lock(&arena->lock);
		mutex_lock(&space->lock);
		if (region->arena == arena)
			return;
		mutex_unlock(&space->lock);
		if (arena)
			mutex_unlock(&arena->lock);
		cond_resched();
	}
}

void poolmem_space_unlock_region(struct poolmem_space *space, const struct poolmem_region *region)
{
	struct poolmem_arena *arena = region->arena;

	mutex_unlock(&space->lock);
	if (arena)
		mutex_unlock(&arena->lock);
}

/* The caller has locked the region, and holds trim_lock until it unfences. */
void poolmem_space_fence(struct poolmem_space *space, struct poolmem_region *region)
{
	WRITE_ONCE(space->fenced, region);
	assign(space, region, region->arena);
}

void poolmem_space_unfence(struct poolmem_space *space)
{
	struct poolmem_region *region = space->fenced;

	/* The punch is over before poolmem_space_is_fenced() lets anyone in. */
	smp_store_release(&space->fenced, NULL);
	assign(space, region, region->arena);
}
