/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_WORK_H
#define POOLMEM_UTIL_WORK_H

#include "types.h"

/* Delayed work that can be stopped for good, even while other work keeps queueing it. */
struct poolmem_work {
	struct delayed_work delayed;
	spinlock_t lock;		/* what follows */
	unsigned long due;
	bool is_stopped;
};

#define poolmem_work_owner(item, type, member) \
	container_of(to_delayed_work(item), type, member.delayed)

extern struct workqueue_struct *poolmem_workqueue;

#define poolmem_work_init(item, function) do {			\
	struct poolmem_work *item_ = (item);			\
								\
	INIT_DELAYED_WORK(&item_->delayed, function);		\
	spin_lock_init(&item_->lock);				\
} while (0)

/* Runs it after @delay jiffies, unless it is already due to run sooner. */
void poolmem_work_queue(struct poolmem_work *work, unsigned long delay);
void poolmem_work_stop(struct poolmem_work *work);

static inline bool poolmem_work_is_pending(const struct poolmem_work *work)
{
	return delayed_work_pending(&work->delayed);
}

#endif
