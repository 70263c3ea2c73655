// SPDX-License-Identifier: GPL-2.0-only
/*
 * Giving the RAM under free pages back to the system.
 *
 * Punching is slow and locks the file, so it runs with the region isolated
 * from the allocator and no arena locked. Frees go on meanwhile.
 */

#include "reclaim/trim.h"

#include "os/io.h"
#include "os/pages.h"
#include "tcache/recall.h"

/* Pages that stay busy, such as fixed buffers, must not keep the timer running for ever. */
#define MAX_RETRIES		20

#define PRESSURE_REST_MS	250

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

static void find_free_pages(const struct poolmem_region *region, unsigned long *pages)
{
	if (region->chunk) {
		bitmap_complement(pages, region->chunk->buddy.used, POOLMEM_CHUNK_PAGES);
		return;
	}

	bitmap_fill(pages, POOLMEM_CHUNK_PAGES);
	if (region->huge) {
		const u64 left = region->huge->offset + region->huge->size -
				 poolmem_region_start(region);
		const u32 covered = min_t(u64, left, POOLMEM_CHUNK_SIZE);

		bitmap_clear(pages, 0, DIV_ROUND_UP(covered, POOLMEM_PAGE_SIZE));
	}
}

/* Idle trimming takes only whole units, so that huge pages are not split. */
static bool choose_unit(struct poolmem_region_units *region, unsigned int unit, bool is_free,
			const struct trim *trim)
{
	u32 *owner = &region->units[unit].owner;
	const bool is_ripe = (region->dirty & BIT(unit)) &&
			     time_after_eq(jiffies, region->units[unit].freed_at + trim->age);

	if (!trim->all && (trim->owner ? *owner != trim->owner : !is_ripe))
		return false;
	if (trim->owner == POOLMEM_ORPHANED && !is_ripe)
		return false;

	region->dirty &= ~BIT(unit);
	if (is_free || trim->owner)
		WRITE_ONCE(*owner, is_free ? 0 : POOLMEM_ORPHANED);
	return is_free || trim->owner || trim->all;
}

static void choose_pages(const struct poolmem_region *region, struct poolmem_region_units *units,
			 const struct trim *trim, unsigned long *pages)
{
	unsigned int unit;

	find_free_pages(region, pages);
	for (unit = 0; unit < POOLMEM_REGION_UNITS; unit++) {
		const unsigned int first = unit * POOLMEM_UNIT_PAGES;
		const unsigned int end = first + POOLMEM_UNIT_PAGES;

		if (!choose_unit(units, unit, find_next_zero_bit(pages, end, first) == end, trim))
			bitmap_clear(pages, first, POOLMEM_UNIT_PAGES);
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

/* Clears the bits of the runs that it has punched whole. */
static void punch_pages(struct poolmem_backing *backing, const struct poolmem_region *region,
			unsigned long *pages)
{
	unsigned int first, end;

	for_each_set_bitrange(first, end, pages, POOLMEM_CHUNK_PAGES) {
		if (poolmem_backing_punch(backing, range_of(region, first, end)))
			bitmap_clear(pages, first, end - first);
		cond_resched();
	}
}

static void retry_later(struct poolmem_units *units, const struct poolmem_region *region,
			const unsigned long *pages, struct trim *trim)
{
	u8 *retries = &units->regions[region->index]->retries;
	unsigned int first, end;

	if (bitmap_empty(pages, POOLMEM_CHUNK_PAGES) || ++*retries > MAX_RETRIES) {
		*retries = 0;
		return;
	}

	trim->met_busy = true;
	for_each_set_bitrange(first, end, pages, POOLMEM_CHUNK_PAGES)
		poolmem_units_mark_dirty(units, range_of(region, first, end));
}

static void trim_region(struct poolmem_trimmer *trimmer, struct poolmem_region *region,
			struct trim *trim)
{
	struct poolmem_space *space = &heap_of(trimmer)->space;
	struct poolmem_region_units *units = trimmer->units.regions[region->index];
	DECLARE_BITMAP(pages, POOLMEM_CHUNK_PAGES);

	poolmem_region_lock(space, region);
	choose_pages(region, units, trim, pages);
	if (!units->dirty)
		clear_bit(region->index, trimmer->units.dirty);

	if (!bitmap_empty(pages, POOLMEM_CHUNK_PAGES)) {
		poolmem_space_isolate(space, region);
		poolmem_region_unlock(space, region);
		punch_pages(trimmer->backing, region, pages);
		poolmem_region_lock(space, region);
		poolmem_space_end_isolation(space);
		retry_later(&trimmer->units, region, pages, trim);
	}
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

void poolmem_trim_left_by(struct poolmem_trimmer *trimmer, u32 holder)
{
	struct trim trim = { .owner = holder };

	mutex_lock(&trimmer->lock);
	trim_and_rearm(trimmer, &trim);
	mutex_unlock(&trimmer->lock);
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

	mutex_lock(&trimmer->lock);
	trim_and_rearm(trimmer, &trim);
	mutex_unlock(&trimmer->lock);

	if (trim.met_busy)
		poolmem_lru_drain_all();
	if (caches_remain)
		poolmem_refs_arm_idle(trimmer->tcaches->refs);
}

u64 poolmem_trim_estimate(struct poolmem_trimmer *trimmer)
{
	const u64 resident = poolmem_backing_resident(trimmer->backing);
	const u64 allocated = atomic64_read(&trimmer->tcaches->refs->allocated_bytes);
	u64 recently_freed = 0;

	if (!trimmer->is_enabled)
		return 0;

	/* The difference is too low if buffers were never touched, so allow for recent frees. */
	if (poolmem_work_is_pending(&trimmer->idle_work))
		recently_freed = min_t(u64, resident, POOLMEM_CHUNK_SIZE);
	return max(resident - min(resident, allocated), recently_freed);
}

void poolmem_trim_under_pressure(struct poolmem_trimmer *trimmer)
{
	const unsigned long rest = msecs_to_jiffies(PRESSURE_REST_MS);

	if (poolmem_trim_estimate(trimmer))
		poolmem_work_queue(&trimmer->pressure_work,
				   jiffies - READ_ONCE(trimmer->pressed_at) < rest ? rest : 0);
}

static void trim_for_pressure(struct work_struct *work)
{
	struct poolmem_trimmer *trimmer = poolmem_work_owner(work, typeof(*trimmer), pressure_work);

	poolmem_trim_all(trimmer);
	WRITE_ONCE(trimmer->pressed_at, jiffies);
}

int poolmem_trimmer_init(struct poolmem_trimmer *trimmer, struct poolmem_meta *meta,
			 unsigned int regions)
{
	mutex_init(&trimmer->lock);
	poolmem_work_init(&trimmer->idle_work, trim_idle);
	poolmem_work_init(&trimmer->orphan_work, trim_orphans);
	poolmem_work_init(&trimmer->pressure_work, trim_for_pressure);
	trimmer->units.meta = meta;
	trimmer->units.backing = trimmer->backing;
	trimmer->units.orphan_work = &trimmer->orphan_work;
	return poolmem_units_init(&trimmer->units, regions);
}

void poolmem_trimmer_stop(struct poolmem_trimmer *trimmer)
{
	poolmem_work_stop(&trimmer->orphan_work);
	poolmem_work_stop(&trimmer->pressure_work);
	poolmem_work_stop(&trimmer->idle_work);
}

void poolmem_trimmer_destroy(struct poolmem_trimmer *trimmer)
{
	poolmem_units_destroy(&trimmer->units);
	mutex_destroy(&trimmer->lock);
}
