// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filling, clearing and punching the pages of a pool.
 *
 * None of this goes through vfs_fallocate(). That locks the inode, so a commit
 * would hold up the trim that could make room for it; it cannot fail without the
 * OOM killer; and security modules check it against a worker's credentials.
 */

#include <linux/highmem.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>
#include <linux/sizes.h>

#include "compat.h"
#include "os/io.h"
#include "os/pages.h"
#include "os/room.h"
#include "os/shmem.h"

/* For a huge page, and then for the page tables and stacks that the caller goes on to touch. */
#define COMMIT_HEADROOM		(SZ_2M + SZ_1M)

/* Any passing reference, such as compaction's, keeps a huge page from splitting. */
#define SPLIT_TRIES		3

/* Moves the start of @range past holes. Returns false if there is only hole. */
static bool skip_holes(const struct poolmem_backing *backing, struct poolmem_range *range)
{
	unsigned long index = range->start >> PAGE_SHIFT;

	if (range->start >= range->end ||
	    !xa_find(&backing->file->f_mapping->i_pages, &index, (range->end - 1) >> PAGE_SHIFT,
		     XA_PRESENT))
		return false;
	range->start = max(range->start, (u64)index << PAGE_SHIFT);
	return true;
}

/* Makes the page at @offset resident, and returns it with a reference. It kills nobody. */
static struct page *get_page_at(struct poolmem_backing *backing, u64 offset)
{
	struct address_space *mapping = backing->file->f_mapping;
	const gfp_t gfp = mapping_gfp_mask(mapping) | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct page *page;

	if (fatal_signal_pending(current))
		return ERR_PTR(-EINTR);
	cond_resched();
	page = shmem_read_mapping_page_gfp(mapping, offset >> PAGE_SHIFT, gfp);
	return page == ERR_PTR(-ENOSPC) ? ERR_PTR(-ENOMEM) : page;
}

/* Reclaim would drop a clean page. */
static void put_dirty_page(struct page *page)
{
	set_page_dirty_lock(page);
	put_page(page);
}

int poolmem_backing_commit(struct poolmem_backing *backing, struct poolmem_range range)
{
	while (range.start < range.end) {
		const void *entry = xa_load(&backing->file->f_mapping->i_pages,
					    range.start >> PAGE_SHIFT);
		struct page *page;

		if ((!entry || xa_is_value(entry)) && !poolmem_room_make(COMMIT_HEADROOM))
			return -ENOMEM;
		page = get_page_at(backing, range.start);
		if (IS_ERR(page))
			return PTR_ERR(page);

		range.start = folio_pos(page_folio(page)) + folio_size(page_folio(page));
		put_dirty_page(page);
	}
	return 0;
}

int poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range)
{
	while (skip_holes(backing, &range)) {
		const size_t offset = offset_in_page(range.start);
		const size_t length = min_t(u64, PAGE_SIZE - offset, range.end - range.start);
		struct page *page = get_page_at(backing, range.start);

		if (IS_ERR(page))
			return PTR_ERR(page);

		memzero_page(page, offset, length);
		put_dirty_page(page);
		range.start += length;
	}
	return 0;
}

/* Returns whether all is gone. shmem does not say when a huge page has failed to split. */
static bool drop_pages(struct poolmem_backing *backing, struct poolmem_range range)
{
	/* A split allocates. It must work in a full cgroup, and not wait for a trim. */
	const unsigned int flags = memalloc_noreclaim_save();
	struct inode *inode = file_inode(backing->file);
	unsigned int tries = SPLIT_TRIES;
	bool remains;

	while ((remains = skip_holes(backing, &range)) && tries--) {
		unmap_mapping_range(inode->i_mapping, range.start, range.end - range.start, 0);
		shmem_truncate_range(inode, range.start, range.end - 1);
	}
	memalloc_noreclaim_restore(flags);
	return !remains;
}

static bool punch_around_io(struct poolmem_backing *backing, struct poolmem_range range)
{
	bool complete = true;

	while (skip_holes(backing, &range)) {
		struct poolmem_range busy = range;

		if (poolmem_backing_find_busy(backing, &busy))
			complete = false;
		else
			busy = (struct poolmem_range){ range.end, range.end };

		complete &= drop_pages(backing, (struct poolmem_range){ range.start, busy.start });
		range.start = busy.end;
	}
	return complete;
}

/* Widens @range to take in all of the folio at @offset, if there is one. */
static void include_folio(struct poolmem_backing *backing, struct poolmem_range *range, u64 offset)
{
	struct folio *folio = filemap_get_folio(backing->file->f_mapping, offset >> PAGE_SHIFT);

	if (IS_ERR_OR_NULL(folio))
		return;
	range->start = min_t(u64, range->start, folio_pos(folio));
	range->end = max_t(u64, range->end, folio_pos(folio) + folio_size(folio));
	folio_put(folio);
}

static struct poolmem_range whole_folios(struct poolmem_backing *backing,
					 struct poolmem_range range)
{
	include_folio(backing, &range, range.start);
	include_folio(backing, &range, range.end - 1);
	return range;
}

/* A split unmaps the whole folio, and a page that is not mapped is no longer locked. */
bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range)
{
	bool complete = true;

	range.start = round_up(range.start, PAGE_SIZE);
	range.end = round_down(range.end, PAGE_SIZE);
	while (skip_holes(backing, &range)) {
		struct poolmem_range locked = whole_folios(backing, range), before = range;

		if (!poolmem_backing_find_locked(backing, &locked))
			return punch_around_io(backing, range) && complete;

		locked = whole_folios(backing, locked);
		before.end = min(range.end, locked.start);
		complete &= punch_around_io(backing, before);
		range.start = max(range.start + PAGE_SIZE, locked.end);
		cond_resched();
	}
	return complete;
}
