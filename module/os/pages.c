// SPDX-License-Identifier: GPL-2.0-only
/* Filling, clearing and punching the pages of a pool. */

#include <linux/fs.h>
#include <linux/falloc.h>
#include <linux/highmem.h>
#include <linux/shmem_fs.h>

#include "os/io.h"
#include "os/pages.h"
#include "os/shmem.h"

/* In steps, so that a large commit does not keep the inode locked against trimming. */
int poolmem_backing_commit(struct poolmem_backing *backing, struct poolmem_range range)
{
	sigset_t blocked, before;
	int err = 0;

	/* Older kernels give up on any signal, so under a fast timer they would never finish. */
	siginitsetinv(&blocked, sigmask(SIGKILL) | sigmask(SIGSTOP));
	sigprocmask(SIG_BLOCK, &blocked, &before);
	for (; !err && range.start < range.end; range.start += POOLMEM_CHUNK_SIZE)
		err = vfs_fallocate(backing->file, FALLOC_FL_KEEP_SIZE, range.start,
				    min_t(u64, range.end - range.start, POOLMEM_CHUNK_SIZE));
	sigprocmask(SIG_SETMASK, &before, NULL);

	if (err == -EINTR)
		return restart_syscall();
	return err == -ENOSPC ? -ENOMEM : err;
}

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

int poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range)
{
	while (skip_holes(backing, &range)) {
		const size_t offset = offset_in_page(range.start);
		const size_t length = min_t(u64, PAGE_SIZE - offset, range.end - range.start);
		struct page *page = shmem_read_mapping_page(backing->file->f_mapping,
							    range.start >> PAGE_SHIFT);

		if (IS_ERR(page))
			return page == ERR_PTR(-ENOSPC) ? -ENOMEM : PTR_ERR(page);

		memzero_page(page, offset, length);
		set_page_dirty_lock(page);
		put_page(page);
		range.start += length;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range)
{
	const int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
	bool complete = true;

	range.start = round_up(range.start, PAGE_SIZE);
	range.end = round_down(range.end, PAGE_SIZE);
	while (skip_holes(backing, &range)) {
		struct poolmem_range busy = range;

		if (poolmem_backing_find_busy(backing, &busy))
			complete = false;
		else
			busy = (struct poolmem_range){ range.end, range.end };

		if (busy.start > range.start &&
		    vfs_fallocate(backing->file, mode, range.start, busy.start - range.start))
			complete = false;
		range.start = busy.end;
	}
	return complete;
}
