// SPDX-License-Identifier: GPL-2.0-only
/* Deferred work. */

#include "util/work.h"

struct workqueue_struct *poolmem_workqueue;

void poolmem_work_queue(struct poolmem_work *work, unsigned long delay)
{
	const unsigned long due = jiffies + delay;

	spin_lock(&work->lock);
	/* Work that is still pending after this will see what the caller did. */
	smp_mb();
	if (!work->is_stopped &&
	    (!poolmem_work_is_pending(work) || !time_after_eq(due, work->due))) {
		work->due = due;
		mod_delayed_work(poolmem_workqueue, &work->delayed, delay);
	}
	spin_unlock(&work->lock);
}

void poolmem_work_stop(struct poolmem_work *work)
{
	spin_lock(&work->lock);
	work->is_stopped = true;
	spin_unlock(&work->lock);
	cancel_delayed_work_sync(&work->delayed);
}
