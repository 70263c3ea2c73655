// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a recall had to leave on the stacks of busy threads.
 *
 * A thread that was stopped in a pop will go on to take its buffer as its own.
 * So FORK and FREE_ALL, which do not wait for it, act as if it came after them.
 */

#include "tcache/withheld.h"

#include "ref/hold.h"
#include "tcache/stack.h"

struct visit {
	struct poolmem_batch *batch;
	struct poolmem_holder *holder;
	struct list_head holds;
};

static void set_aside(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	struct visit *visit = context;

	while (count--) {
		struct poolmem_hold *hold = poolmem_hold_find(visit->batch, visit->holder,
							      READ_ONCE(offsets[count]));

		if (hold) {
			list_del(&hold->node);
			list_add(&hold->node, &visit->holds);
		}
		poolmem_batch_step(visit->batch);
	}
}

void poolmem_withheld_drop_rest(struct poolmem_tcache_set *set)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct visit visit = { .batch = &batch, .holder = set->holder };
	struct poolmem_tcache *cache;
	unsigned long id;

	INIT_LIST_HEAD(&visit.holds);
	xa_for_each(&set->caches, id, cache) {
		/* A buffer that is pushed later is freed here, and may be another's by then. */
		poolmem_stacks_cancel_push(cache);
		poolmem_stacks_visit_cached(cache, set_aside, &visit);
	}
	poolmem_hold_drop_all(&batch, set->holder);
	list_splice_init(&visit.holds, &set->holder->holds);
	poolmem_batch_end(&batch);
}

static void drop(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	const struct visit *visit = context;

	while (count--)
		poolmem_hold_drop_at(visit->batch, visit->holder, READ_ONCE(offsets[count]));
}

void poolmem_withheld_disinherit(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
				 struct poolmem_holder *child)
{
	struct visit visit = { .batch = batch, .holder = child };

	poolmem_tcache_visit_cached(set, drop, &visit);
}
