// SPDX-License-Identifier: GPL-2.0-only
/*
 * Giving the RAM under free pages back to the system.
 *
 * Punching is slow, so it runs with the region isolated from the allocator and no
 * arena locked. Frees go on meanwhile. Isolation does not cover the free slots of
 * slabs, so those are punched under the lock, one unit at a time.
 */

#include "reclaim/trim.h"

#include "os/io.h"
#include "os/pages.h"
#include "reclaim/vacant.h"
#include "tcache/recall.h"

/* Pages that stay busy, such as fixed buffers, must not keep the timer running for ever. */
#define MAX_RETRIES		20

struct trim {
	bool all;
	u32 owner;		/* if set, only this client's units */
	unsigned long age;	/* else only those free for this long */
	bool met_busy;
};

static struct poolmem_heap *heap_of(const struct poolmem_trimmer *trimmer)
{
	return trimmer->tcaches->refs->heap;
}

/* What one pass does in one region. The masks have a bit for each unit. */
struct plan {
	DECLARE_BITMAP(pages, POOLMEM_CHUNK_PAGES);
	unsigned long shared;	/* chosen units that have buffers too */
	unsigned long failed;
};

/* Idle trimming takes only whole units, so that huge pages are not split. */
static bool choose_unit(struct poolmem_region_units *region, unsigned int unit, bool is_free,
			const struct trim *trim)
{
	u32 *owner = &region->units[unit].owner;
	const bool is_unfinished = region->unfinished & BIT(unit);
	const bool is_ripe = (region->dirty & BIT(unit)) &&
			     time_after_eq(jiffies, region->units[unit].freed_at + trim->age);

	if (!trim->all && (trim->owner ? *owner != trim->owner : !is_ripe))
		return false;
	if (trim->owner == POOLMEM_ORPHANED && !is_ripe)
		return false;

	region->dirty &= ~BIT(unit);
	region->unfinished &= ~BIT(unit);
	if (is_free || trim->owner)
		WRITE_ONCE(*owner, is_free ? 0 : POOLMEM_ORPHANED);
	return is_free || is_unfinished || trim->owner || trim->all;
}

static void make_plan(const struct poolmem_region *region, struct poolmem_region_units *units,
		      const struct trim *trim, struct plan *plan)
{
	unsigned int unit;

	poolmem_vacant_pages(region, plan->pages);
	for (unit = 0; unit < POOLMEM_REGION_UNITS; unit++) {
		const unsigned int first = unit * POOLMEM_UNIT_PAGES;
		const unsigned int end = first + POOLMEM_UNIT_PAGES;
		const bool is_free = find_next_zero_bit(plan->pages, end, first) == end;

		if (!choose_unit(units, unit, is_free, trim))
			bitmap_clear(plan->pages, first, POOLMEM_UNIT_PAGES);
		else if (!is_free)
			plan->shared |= BIT(unit);
	}
}

static struct poolmem_range range_of(const struct poolmem_region *region, u64 first_page,
				     u64 end_page)
{
	return (struct poolmem_range){
		poolmem_region_start(region) + first_page * POOLMEM_PAGE_SIZE,
		poolmem_region_start(region) + end_page * POOLMEM_PAGE_SIZE,
	};
}

static struct poolmem_range range_of_unit(const struct poolmem_region *region, unsigned int unit)
{
	return range_of(region, unit * POOLMEM_UNIT_PAGES, (unit + 1) * POOLMEM_UNIT_PAGES);
}

static void punch_pages(struct poolmem_backing *backing, const struct poolmem_region *region,
			struct plan *plan)
{
	unsigned int first, end, unit;

	for_each_set_bitrange(first, end, plan->pages, POOLMEM_CHUNK_PAGES) {
		if (!poolmem_backing_punch(backing, range_of(region, first, end)))
			for (unit = first / POOLMEM_UNIT_PAGES; unit * POOLMEM_UNIT_PAGES < end; unit++)
				plan->failed |= BIT(unit);
		cond_resched();
	}
}

static bool punch_slots(struct poolmem_backing *backing, const struct poolmem_span *span)
{
	unsigned int first, end;
	bool complete = true;

	for_each_clear_bitrange(first, end, span->taken, span->slots)
		complete &= poolmem_backing_punch(backing, poolmem_vacant_slots(span, first));
	return complete;
}

static bool punch_slabs(struct poolmem_backing *backing, const struct poolmem_region *region,
			struct poolmem_range range)
{
	bool complete = true;

	while (region->chunk && range.start < range.end) {
		const struct poolmem_span *span = poolmem_span_at(region, range.start);

		if (span) {
			complete &= punch_slots(backing, span);
			range.start = max(range.start, span->offset + span->slots * span->size - 1);
		}
		range.start = ALIGN(range.start + 1, (u64)POOLMEM_PAGE_SIZE);
	}
	return complete;
}

static void retry_later(struct poolmem_units *units, const struct poolmem_region *region,
			const struct plan *plan, struct trim *trim)
{
	struct poolmem_region_units *state = units->regions[region->index];
	unsigned int unit;

	/* Only the timer's tries count: reclaim could use them all up in a moment. */
	if (!plan->failed || (trim->age && ++state->retries > MAX_RETRIES)) {
		state->retries = 0;
		return;
	}

	trim->met_busy = true;
	state->unfinished |= plan->failed & plan->shared;
	for_each_set_bit(unit, &plan->failed, POOLMEM_REGION_UNITS)
		poolmem_units_mark_dirty(units, range_of_unit(region, unit));
}

static void trim_region(struct poolmem_trimmer *trimmer, struct poolmem_region *region,
			struct trim *trim)
{
	struct poolmem_space *space = &heap_of(trimmer)->space;
	struct poolmem_region_units *units = trimmer->units.regions[region->index];
	struct plan plan = {};
	unsigned int unit;
	bool has_pages;

	poolmem_region_lock(space, region);
	make_plan(region, units, trim, &plan);
	if (!units->dirty)
		clear_bit(region->index, trimmer->units.dirty);

	has_pages = !bitmap_empty(plan.pages, POOLMEM_CHUNK_PAGES);
	if (has_pages) {
		poolmem_space_isolate(space, region);
		poolmem_region_unlock(space, region);
		punch_pages(trimmer->backing, region, &plan);
		poolmem_region_lock(space, region);
		poolmem_space_end_isolation(space);
	}

	for_each_set_bit(unit, &plan.shared, POOLMEM_REGION_UNITS) {
		if (!punch_slabs(trimmer->backing, region, range_of_unit(region, unit)))
			plan.failed |= BIT(unit);
		poolmem_region_unlock(space, region);
		cond_resched();
		poolmem_region_lock(space, region);
	}

	if (has_pages || plan.shared)
		retry_later(&trimmer->units, region, &plan, trim);
	poolmem_region_unlock(space, region);
}

/* With no lock, so that regions with nothing to trim cost next to nothing. */
static bool may_have_work(const struct poolmem_units *units, unsigned int index,
			  const struct trim *trim)
{
	unsigned int unit;

	if (!trim->owner)
		return trim->all || test_bit(index, units->dirty);

	for (unit = 0; unit < POOLMEM_REGION_UNITS; unit++)
		if (READ_ONCE(units->regions[index]->units[unit].owner) == trim->owner)
			return true;
	return false;
}

static void trim_regions(struct poolmem_trimmer *trimmer, struct trim *trim)
{
	const u64 resident = poolmem_backing_resident(trimmer->backing), began = ktime_get_ns();
	struct poolmem_space *space = &heap_of(trimmer)->space;
	unsigned int index;
	s64 given_back;

	lockdep_assert_held(&trimmer->lock);

	poolmem_arenas_release_empty(heap_of(trimmer));
	poolmem_lru_drain_local();
	for (index = 0; index < poolmem_space_made(space); index++) {
		if (may_have_work(&trimmer->units, index, trim)) {
			trim_region(trimmer, space->regions[index], trim);
			cond_resched();
		}
	}

	given_back = resident - poolmem_backing_resident(trimmer->backing);
	if (given_back > 0) {
		const u64 took = ktime_get_ns() - began;

		atomic64_inc(&trimmer->trims);
		atomic64_add(given_back, &trimmer->trimmed_bytes);
		atomic64_add(took, &trimmer->trim_ns);
		trace_poolmem_trim(trimmer->tcaches->refs->pool_id, given_back, took);
	}
}

static bool has_dirty_regions(const struct poolmem_trimmer *trimmer)
{
	return !bitmap_empty(trimmer->units.dirty, poolmem_space_made(&heap_of(trimmer)->space));
}

static void trim_and_rearm(struct poolmem_trimmer *trimmer, struct trim *trim)
{
	if (!trimmer->is_enabled)
		return;

	trim_regions(trimmer, trim);
	if (has_dirty_regions(trimmer))
		poolmem_refs_arm_idle(trimmer->tcaches->refs);
}

int poolmem_trim_all(struct poolmem_trimmer *trimmer)
{
	struct trim trim = { .all = true };
	int err = mutex_lock_killable(&trimmer->lock);

	if (err)
		return err;
	poolmem_recall_all(trimmer->tcaches);
	trim_and_rearm(trimmer, &trim);
	mutex_unlock(&trimmer->lock);
	return 0;
}

static void lock_and_trim(struct poolmem_trimmer *trimmer, struct trim *trim)
{
	mutex_lock(&trimmer->lock);
	trim_and_rearm(trimmer, trim);
	mutex_unlock(&trimmer->lock);
}

void poolmem_trim_uncached(struct poolmem_trimmer *trimmer)
{
	lock_and_trim(trimmer, &(struct trim){ .all = true });
}

void poolmem_trim_left_by(struct poolmem_trimmer *trimmer, u32 holder)
{
	lock_and_trim(trimmer, &(struct trim){ .owner = holder });
}

static void trim_orphans(struct work_struct *work)
{
	poolmem_trim_left_by(poolmem_work_owner(work, struct poolmem_trimmer, orphan_work),
			     POOLMEM_ORPHANED);
}

static void trim_idle(struct work_struct *work)
{
	struct poolmem_trimmer *trimmer = poolmem_work_owner(work, typeof(*trimmer), idle_work);
	const bool caches_remain = poolmem_recall_idle(trimmer->tcaches, poolmem_idle_period());
	struct trim trim = { .age = POOLMEM_TICKS_PER_IDLE_TIME * poolmem_idle_period() };

	lock_and_trim(trimmer, &trim);
	if (trim.met_busy)
		poolmem_lru_drain_all();
	if (caches_remain)
		poolmem_refs_arm_idle(trimmer->tcaches->refs);
}

int poolmem_trimmer_init(struct poolmem_trimmer *trimmer, struct poolmem_meta *meta,
			 unsigned int regions)
{
	mutex_init(&trimmer->lock);
	poolmem_work_init(&trimmer->idle_work, trim_idle);
	poolmem_work_init(&trimmer->orphan_work, trim_orphans);
	trimmer->units.meta = meta;
	trimmer->units.backing = trimmer->backing;
	trimmer->units.orphan_work = &trimmer->orphan_work;
	return poolmem_units_init(&trimmer->units, regions);
}

void poolmem_trimmer_stop(struct poolmem_trimmer *trimmer)
{
	poolmem_work_stop(&trimmer->orphan_work);
	poolmem_work_stop(&trimmer->idle_work);
}

void poolmem_trimmer_destroy(struct poolmem_trimmer *trimmer)
{
	poolmem_units_destroy(&trimmer->units);
	mutex_destroy(&trimmer->lock);
}
