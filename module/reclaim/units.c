// SPDX-License-Identifier: GPL-2.0-only
/* Following the heap's use of each 2 MiB unit. */

#include "reclaim/units.h"

#include "reclaim/recharge.h"

#define ORPHAN_DELAY_MS	10

#define for_each_unit(unit, range) \
	for ((unit) = (range).start / POOLMEM_UNIT_SIZE; \
	     (unit) <= ((range).end - 1) / POOLMEM_UNIT_SIZE; (unit)++)

/* The file ends where the regions do, so that mlockall() cannot fill the whole range. */
static int add_region(struct poolmem_heap_observer *observer, unsigned int index)
{
	struct poolmem_units *units = container_of(observer, typeof(*units), observer);

	units->regions[index] = poolmem_meta_alloc(units->meta, sizeof(**units->regions));
	if (!units->regions[index])
		return -ENOMEM;
	units->count = index + 1;
	poolmem_backing_grow(units->backing, (u64)units->count * POOLMEM_CHUNK_SIZE);
	return 0;
}

static void pages_taken(struct poolmem_heap_observer *observer, struct poolmem_range range,
			u32 holder)
{
	const struct poolmem_units *units = container_of(observer, typeof(*units), observer);
	unsigned long unit;

	for_each_unit(unit, range) {
		struct poolmem_region_units *region = units->regions[unit / POOLMEM_REGION_UNITS];
		u32 *owner = &region->units[unit % POOLMEM_REGION_UNITS].owner;

		if (!*owner || *owner == POOLMEM_ORPHANED)
			WRITE_ONCE(*owner, holder);
	}
	if (unlikely(READ_ONCE(observer->slot_taken)))
		poolmem_recharge_pages(units->backing, units->space, range);
}

static void slot_taken(struct poolmem_heap_observer *observer, const struct poolmem_span *span,
		       unsigned int slot)
{
	const struct poolmem_units *units = container_of(observer, typeof(*units), observer);

	poolmem_recharge_slot(units->backing, span, slot);
}

void poolmem_units_note_cgroup(struct poolmem_units *units, s64 serial)
{
	s64 first = 0;

	if (!atomic64_try_cmpxchg(&units->first_cgroup, &first, serial) && first != serial)
		WRITE_ONCE(units->observer.slot_taken, slot_taken);
}

bool poolmem_units_mark_dirty(struct poolmem_units *units, struct poolmem_range range)
{
	bool orphaned = false;
	unsigned long unit;

	for_each_unit(unit, range) {
		struct poolmem_region_units *region = units->regions[unit / POOLMEM_REGION_UNITS];

		if (!region->dirty)
			set_bit(unit / POOLMEM_REGION_UNITS, units->dirty);
		region->dirty |= BIT(unit % POOLMEM_REGION_UNITS);
		region->units[unit % POOLMEM_REGION_UNITS].freed_at = jiffies;
		orphaned |= region->units[unit % POOLMEM_REGION_UNITS].owner == POOLMEM_ORPHANED;
	}
	return orphaned;
}

static void pages_freed(struct poolmem_heap_observer *observer, struct poolmem_range range)
{
	struct poolmem_units *units = container_of(observer, typeof(*units), observer);

	if (poolmem_units_mark_dirty(units, range))
		poolmem_work_queue(units->orphan_work, msecs_to_jiffies(ORPHAN_DELAY_MS));
}

int poolmem_units_init(struct poolmem_units *units, unsigned int regions)
{
	units->observer = (struct poolmem_heap_observer){
		.add_region = add_region,
		.pages_taken = pages_taken,
		.pages_freed = pages_freed,
	};
	units->regions = poolmem_meta_alloc(units->meta,
					    regions * sizeof(struct poolmem_region_units *));
	units->dirty = poolmem_meta_alloc(units->meta, BITS_TO_LONGS(regions) * sizeof(long));
	return units->regions && units->dirty ? 0 : -ENOMEM;
}

void poolmem_units_destroy(struct poolmem_units *units)
{
	while (units->count) {
		kvfree(units->regions[--units->count]);
		cond_resched();
	}
	kvfree(units->regions);
	kvfree(units->dirty);
}
