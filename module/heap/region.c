// SPDX-License-Identifier: GPL-2.0-only
/* A heap's range, handed out in regions. */

#include "heap/heap.h"

int poolmem_space_init(struct poolmem_heap *heap, u64 range)
{
	struct poolmem_space *space = &heap->space;
	const unsigned int count = DIV_ROUND_UP_ULL(range, POOLMEM_CHUNK_SIZE);

	mutex_init(&space->lock);
	space->count = count;
	space->regions = poolmem_meta_alloc(heap->meta, count * sizeof(struct poolmem_region *));
	space->taken = poolmem_meta_alloc(heap->meta, BITS_TO_LONGS(count) * sizeof(long));
	return space->regions && space->taken ? 0 : -ENOMEM;
}

void poolmem_space_destroy(struct poolmem_space *space)
{
	while (space->made) {
		kvfree(space->regions[--space->made]);
		cond_resched();
	}
	kvfree(space->regions);
	kvfree(space->taken);
	mutex_destroy(&space->lock);
}

static int make_regions(struct poolmem_heap *heap, unsigned int count)
{
	struct poolmem_space *space = &heap->space;

	lockdep_assert_held(&space->lock);

	while (space->made < count) {
		struct poolmem_region *region = poolmem_meta_alloc(heap->meta, sizeof(*region));

		if (!region)
			return -ENOMEM;
		if (heap->observer->add_region(heap->observer, space->made)) {
			poolmem_meta_free(heap->meta, region, sizeof(*region));
			return -ENOMEM;
		}
		region->index = space->made;
		space->regions[region->index] = region;
		/* Pairs with the acquire in poolmem_space_made(). */
		smp_store_release(&space->made, region->index + 1);
		cond_resched();
	}
	return 0;
}

int poolmem_space_make_all(struct poolmem_heap *heap)
{
	int err;

	mutex_lock(&heap->space.lock);
	err = make_regions(heap, heap->space.count);
	mutex_unlock(&heap->space.lock);
	return err;
}

static void assign(struct poolmem_space *space, struct poolmem_region *region,
		   struct poolmem_arena *arena)
{
	lockdep_assert_held(&space->lock);

	WRITE_ONCE(region->arena, arena);
	__assign_bit(region->index, space->taken, arena || region == space->isolated);
}

struct poolmem_region *poolmem_space_claim(struct poolmem_arena *arena,
					   const struct poolmem_claim *claim)
{
	const bool is_anywhere = claim->first == POOLMEM_ANY_REGION;
	struct poolmem_space *space = &arena->heap->space;
	unsigned long first, limit, i;
	int err = -ERANGE;

	lockdep_assert_held(&arena->lock);

	mutex_lock(&space->lock);
	limit = claim->within_extent ? space->made : space->count;
	first = bitmap_find_next_zero_area(space->taken, limit, is_anywhere ? 0 : claim->first,
					   claim->count, 0);
	if (first + claim->count <= limit && (is_anywhere || first == claim->first))
		err = make_regions(arena->heap, first + claim->count);
	for (i = first; !err && i < first + claim->count; i++) {
		space->regions[i]->chunk = claim->chunk;
		space->regions[i]->huge = claim->huge;
		assign(space, space->regions[i], arena);
	}
	mutex_unlock(&space->lock);
	return err ? ERR_PTR(err) : space->regions[first];
}

void poolmem_space_release(struct poolmem_arena *arena, u64 start, u64 bytes)
{
	struct poolmem_space *space = &arena->heap->space;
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

void poolmem_region_lock(struct poolmem_space *space, const struct poolmem_region *region)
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

void poolmem_region_unlock(struct poolmem_space *space, const struct poolmem_region *region)
{
	struct poolmem_arena *arena = region->arena;

	mutex_unlock(&space->lock);
	if (arena)
		mutex_unlock(&arena->lock);
}

void poolmem_space_isolate(struct poolmem_space *space, struct poolmem_region *region)
{
	WRITE_ONCE(space->isolated, region);
	assign(space, region, region->arena);
}

void poolmem_space_end_isolation(struct poolmem_space *space)
{
	struct poolmem_region *region = space->isolated;

	/* What the caller did to the region is over before anyone allocates in it. */
	smp_store_release(&space->isolated, NULL);
	assign(space, region, region->arena);
}
