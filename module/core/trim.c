// SPDX-License-Identifier: GPL-2.0-only
/*
 * Giving the RAM under free pages back to the system.
 *
 * Punching is slow and locks the file, so it runs with the region fenced off
 * from the allocator and no arena locked. Frees go on meanwhile.
 */

#include "trim.h"

#include "idle.h"
#include "pool.h"
#include "recall.h"

/* Pages that stay busy, such as fixed buffers, must not keep the timer running for ever. */
#define MAX_RETRIES		20

#define ORPHAN_DELAY_MS		10
#define PRESSURE_REST_MS	250

struct trim {
	bool all;
	u32 taker;		/* if set, only this client's units */
	unsigned long age;	/* else only those free for this long */
	bool met_busy;
};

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
static bool choose_unit(struct poolmem_region *region, unsigned int unit, bool is_free,
			const struct trim *trim)
{
	u32 *taker = &region->units[unit].taker;
	const bool is_ripe = (region->dirty & BIT(unit)) &&
			     time_after_eq(jiffies, region->units[unit].freed_at + trim->age);

	if (!trim->all && (trim->taker ? *taker != trim->taker : !is_ripe))
		return false;
	if (trim->taker == POOLMEM_ORPHANED && !is_ripe)
		return false;

	region->dirty &= ~BIT(unit);
	if (is_free || trim->taker)
		WRITE_ONCE(*taker, is_free ? 0 : POOLMEM_ORPHANED);
	return is_free || trim->taker || trim->all;
}

static void choose_pages(struct poolmem_region *region, const struct trim *trim,
			 unsigned long *pages)
{
	unsigned int unit;

	find_free_pages(region, pages);
	for (unit = 0; unit < POOLMEM_REGION_UNITS; unit++) {
		const unsigned int first = unit * POOLMEM_UNIT_PAGES;
		const unsigned int end = first + POOLMEM_UNIT_PAGES;

		if (!choose_unit(region, unit, find_next_zero_bit(pages, end, first) == end, trim))
			bitmap_clear(pages, first, POOLMEM_UNIT_PAGES);
	}
}

/* Clears the bits of the runs that it has punched whole. */
static void punch_pages(struct poolmem_pool *pool, u64 start, unsigned long *pages)
{
	unsigned int first, end;

	for_each_set_bitrange(first, end, pages, POOLMEM_CHUNK_PAGES) {
		const struct poolmem_range range = {
			start + (u64)first * POOLMEM_PAGE_SIZE,
			start + (u64)end * POOLMEM_PAGE_SIZE,
		};

		if (poolmem_backing_punch(pool->backing, range))
			bitmap_clear(pages, first, end - first);
		cond_resched();
	}
}

static void retry_later(struct poolmem_space *space, struct poolmem_region *region,
			const unsigned long *pages, struct trim *trim)
{
	unsigned int first, end;

	if (bitmap_empty(pages, POOLMEM_CHUNK_PAGES) || ++region->retries > MAX_RETRIES) {
		region->retries = 0;
		return;
	}

	trim->met_busy = true;
	for_each_set_bitrange(first, end, pages, POOLMEM_CHUNK_PAGES)
		poolmem_space_note_freed(space, poolmem_region_start(region) +
						(u64)first * POOLMEM_PAGE_SIZE,
					 (u64)(end - first) * POOLMEM_PAGE_SIZE);
}

static void trim_region(struct poolmem_pool *pool, struct poolmem_region *region,
			struct trim *trim)
{
	struct poolmem_space *space = &pool->space;
	DECLARE_BITMAP(pages, POOLMEM_CHUNK_PAGES);

	poolmem_space_lock_region(space, region);
	choose_pages(region, trim, pages);
	if (!region->dirty)
		clear_bit(region->index, space->dirty);

	if (!bitmap_empty(pages, POOLMEM_CHUNK_PAGES)) {
		poolmem_space_fence(space, region);
		poolmem_space_unlock_region(space, region);
		punch_pages(pool, poolmem_region_start(region), pages);
		poolmem_space_lock_region(space, region);
		poolmem_space_unfence(space);
		retry_later(space, region, pages, trim);
	}
	poolmem_space_unlock_region(space, region);
}

/* With no lock, so that regions with nothing to trim cost next to nothing. */
static bool may_have_work(const struct poolmem_space *space, unsigned int index,
			  const struct trim *trim)
{
	unsigned int unit;

	if (!trim->taker)
		return trim->all || test_bit(index, space->dirty);

	for (unit = 0; unit < POOLMEM_REGION_UNITS; unit++)
		if (READ_ONCE(space->regions[index]->units[unit].taker) == trim->taker)
			return true;
	return false;
}

static void trim_regions(struct poolmem_pool *pool, struct trim *trim)
{
	const u64 resident = poolmem_backing_resident(pool->backing), began = ktime_get_ns();
	struct poolmem_space *space = &pool->space;
	unsigned int index;
	s64 given_back;

	lockdep_assert_held(&pool->trim_lock);

	poolmem_arenas_release_empty(pool);
	poolmem_backing_settle_this_cpu();
	for (index = 0; index < poolmem_space_made(space); index++) {
		if (may_have_work(space, index, trim)) {
			trim_region(pool, space->regions[index], trim);
			cond_resched();
		}
	}

	given_back = resident - poolmem_backing_resident(pool->backing);
	if (given_back > 0) {
		const u64 took = ktime_get_ns() - began;

		atomic64_inc(&pool->counters.trims);
		atomic64_add(given_back, &pool->counters.trimmed_bytes);
		atomic64_add(took, &pool->counters.trim_ns);
		trace_poolmem_trim(pool->id, given_back, took);
	}
}

static bool has_dirty_regions(const struct poolmem_pool *pool)
{
	return !bitmap_empty(pool->space.dirty, poolmem_space_made(&pool->space));
}

static void trim_and_rearm(struct poolmem_pool *pool, struct trim *trim)
{
	if (!poolmem_pool_trims(pool))
		return;

	trim_regions(pool, trim);
	if (has_dirty_regions(pool))
		poolmem_idle_arm(pool);
}

int poolmem_trim_all(struct poolmem_pool *pool)
{
	struct trim trim = { .all = true };
	int err = mutex_lock_killable(&pool->trim_lock);

	if (err)
		return err;
	poolmem_recall_all(pool);
	trim_and_rearm(pool, &trim);
	mutex_unlock(&pool->trim_lock);
	return 0;
}

void poolmem_trim_left_by(struct poolmem_pool *pool, u32 client)
{
	struct trim trim = { .taker = client };

	mutex_lock(&pool->trim_lock);
	trim_and_rearm(pool, &trim);
	mutex_unlock(&pool->trim_lock);
}

void poolmem_trim_orphans(struct work_struct *work)
{
	poolmem_trim_left_by(container_of(to_delayed_work(work), struct poolmem_pool, orphan_work),
			     POOLMEM_ORPHANED);
}

void poolmem_trim_orphans_soon(struct poolmem_pool *pool)
{
	if (!READ_ONCE(pool->is_dying))
		queue_delayed_work(poolmem_workqueue, &pool->orphan_work,
				   msecs_to_jiffies(ORPHAN_DELAY_MS));
}

bool poolmem_trim_idle(struct poolmem_pool *pool, unsigned long age)
{
	struct trim trim = { .age = age };

	mutex_lock(&pool->trim_lock);
	trim_regions(pool, &trim);
	mutex_unlock(&pool->trim_lock);

	if (trim.met_busy)
		poolmem_backing_settle_all_cpus();
	return has_dirty_regions(pool);
}

u64 poolmem_trim_estimate(struct poolmem_pool *pool)
{
	const u64 resident = poolmem_backing_resident(pool->backing);
	const u64 allocated = atomic64_read(&pool->allocated_bytes);
	u64 recently_freed = 0;

	if (!poolmem_pool_trims(pool))
		return 0;

	/* Buffers that were never touched hide free pages from the difference. */
	if (delayed_work_pending(&pool->idle_work))
		recently_freed = min_t(u64, resident, POOLMEM_CHUNK_SIZE);
	return max(resident - min(resident, allocated), recently_freed);
}

void poolmem_trim_under_pressure(struct poolmem_pool *pool)
{
	const unsigned long rest = msecs_to_jiffies(PRESSURE_REST_MS);

	if (poolmem_trim_estimate(pool))
		queue_delayed_work(poolmem_workqueue, &pool->pressure_work,
				   jiffies - READ_ONCE(pool->pressed_at) < rest ? rest : 0);
}

void poolmem_trim_pressure_work(struct work_struct *work)
{
	struct poolmem_pool *pool = container_of(to_delayed_work(work), typeof(*pool),
						 pressure_work);

	poolmem_trim_all(pool);
	WRITE_ONCE(pool->pressed_at, jiffies);
}
