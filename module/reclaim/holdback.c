// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holding a closed client's buffers back until its I/O has finished.
 *
 * A file is released without waiting for its process's io_uring requests, so a
 * direct read can land after its buffer has a new owner. A closed client
 * therefore goes on holding the buffers on pages that the kernel is using, and
 * a worker looks at them again until they are quiet.
 */

#include "reclaim/holdback.h"

#include "os/io.h"
#include "reclaim/units.h"
#include "ref/hold.h"

#define FIRST_LOOK_MS		10
#define LONGEST_PAUSE_MS	1000

struct io_probe {
	struct poolmem_backing *backing;
	struct poolmem_range quiet;	/* neighbours share pages: look at those once */
	bool is_walking;
	bool child_is_busy;
};

static bool is_busy(const struct poolmem_buffer *buffer, void *context)
{
	const u64 start = poolmem_buffer_offset(buffer);
	struct poolmem_range range = { start, start + poolmem_buffer_size(buffer) };
	struct io_probe *probe = context;

	if (range.start >= probe->quiet.start && range.end <= probe->quiet.end)
		return false;
	if (poolmem_backing_find_busy(probe->backing, &range))
		return true;
	probe->quiet = range;
	return false;
}

static bool must_hold_back(struct poolmem_batch *batch, struct io_probe *probe,
			   const struct poolmem_buffer *buffer)
{
	const bool has_links = READ_ONCE(buffer->links);

	if (has_links || poolmem_buffer_size(buffer) > POOLMEM_UNIT_SIZE)
		poolmem_batch_unlock(batch);
	if (is_busy(buffer, probe))
		return true;
	if (!has_links)
		return false;

	if (!probe->is_walking)
		poolmem_link_begin_walk(&batch->refs->links);
	probe->is_walking = true;

	/* One busy child keeps every parent: telling them apart would take quadratic time. */
	if (!probe->child_is_busy)
		probe->child_is_busy = poolmem_link_any_below(&batch->refs->links, buffer, is_busy,
							      probe);
	return probe->child_is_busy;
}

/* Returns the bytes that the remaining holds alone keep alive. */
static u64 drop_quiet_holds(struct poolmem_batch *batch, struct poolmem_holder *holder,
			    struct poolmem_backing *backing)
{
	struct io_probe probe = { .backing = backing };
	struct poolmem_hold *hold, *next;
	u64 bytes = 0;

	list_for_each_entry_safe(hold, next, &holder->holds, node) {
		const struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

		poolmem_batch_step(batch);
		if (!must_hold_back(batch, &probe, buffer)) {
			poolmem_hold_drop(batch, holder, hold, hold->count);
			continue;
		}
		poolmem_batch_lock(batch, buffer->span->arena);
		if (buffer->refs == 1)
			bytes += poolmem_buffer_size(buffer);
	}
	if (probe.is_walking)
		poolmem_link_end_walk(&batch->refs->links);
	return bytes;
}

bool poolmem_holdback_reclaim(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback,
			      bool mind_io)
{
	struct poolmem_holder *holder = holdback->holder;
	struct poolmem_batch batch = { .refs = reaper->refs };
	bool done;

	mutex_lock(&holder->lock);
	holdback->bytes = mind_io ? drop_quiet_holds(&batch, holder, reaper->backing) : 0;
	if (!mind_io)
		poolmem_hold_drop_all(&batch, holder);
	poolmem_batch_end(&batch);
	done = list_empty(&holder->holds);
	mutex_unlock(&holder->lock);

	atomic64_add(batch.freed_buffers, &reaper->reclaimed_buffers);
	atomic64_add(batch.freed_bytes, &reaper->reclaimed_bytes);
	trace_poolmem_teardown(reaper->refs->pool_id, holder->id, batch.freed_buffers,
			       batch.freed_bytes, holdback->bytes);
	return done;
}

/* The longer a client has waited, the less often it is worth a look. */
static void plan_next_look(struct poolmem_holdback *holdback)
{
	const unsigned long waited = jiffies - holdback->closed_at;

	holdback->next_look = jiffies + clamp(waited / 2, msecs_to_jiffies(FIRST_LOOK_MS),
					      msecs_to_jiffies(LONGEST_PAUSE_MS));
	poolmem_lru_drain_all();
}

static void wait_for_next_look(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback)
{
	const long delay = holdback->next_look - jiffies;

	lockdep_assert_held(&reaper->refs->holders.lock);

	list_add_tail(&holdback->node, &reaper->waiting);
	poolmem_work_queue(&reaper->work, max(0L, delay));
}

void poolmem_holdback_add(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback)
{
	holdback->closed_at = jiffies;
	plan_next_look(holdback);
	wait_for_next_look(reaper, holdback);
}

/* Will the look after this one still come within hold_back_ms? */
static bool may_wait(const struct poolmem_holdback *holdback)
{
	return jiffies - holdback->closed_at + msecs_to_jiffies(LONGEST_PAUSE_MS) <
	       msecs_to_jiffies(poolmem_setting(hold_back_ms));
}

static void reap_one(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback, bool all)
{
	if (all || time_after_eq(jiffies, holdback->next_look)) {
		if (poolmem_holdback_reclaim(reaper, holdback, !all && may_wait(holdback))) {
			holdback->holder->ops->release(holdback->holder);
			return;
		}
		plan_next_look(holdback);
	}
	wait_for_next_look(reaper, holdback);
}

/* There may be any number of them, so it drops the lock after each. */
static void reap(struct poolmem_reaper *reaper, bool all)
{
	struct mutex *lock = &reaper->refs->holders.lock;
	struct poolmem_holdback *holdback, *next;
	LIST_HEAD(waiting);

	mutex_lock(lock);
	list_splice_init(&reaper->waiting, &waiting);
	mutex_unlock(lock);

	list_for_each_entry_safe(holdback, next, &waiting, node) {
		mutex_lock(lock);
		list_del(&holdback->node);
		reap_one(reaper, holdback, all);
		mutex_unlock(lock);
		cond_resched();
	}
}

static void reap_due(struct work_struct *work)
{
	reap(poolmem_work_owner(work, struct poolmem_reaper, work), false);
}

void poolmem_reaper_init(struct poolmem_reaper *reaper, struct poolmem_refs *refs,
			 struct poolmem_backing *backing)
{
	reaper->refs = refs;
	reaper->backing = backing;
	INIT_LIST_HEAD(&reaper->waiting);
	poolmem_work_init(&reaper->work, reap_due);
}

void poolmem_reaper_destroy(struct poolmem_reaper *reaper)
{
	poolmem_work_stop(&reaper->work);
	reap(reaper, true);
}
