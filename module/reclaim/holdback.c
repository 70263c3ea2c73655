// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping a closed client's buffers from reuse until its I/O has ended.
 *
 * A file is released without waiting for its process's I/O, so a read can land
 * in a buffer, or a write be taken from it, long after the close. Each buffer
 * that the client could reach and whose pages are busy therefore gets an entry
 * here, with a reference. A buffer has one entry however many closed clients
 * held it, and is uncharged as soon as that reference is its last.
 *
 * A plain reference to a page says nothing of its owner, and is always waited
 * for. A pin is waited for only if it can be the closed client's.
 */

#include "reclaim/holdback.h"

#include "os/io.h"
#include "reclaim/probe.h"
#include "ref/hold.h"

#define SHORTEST_PAUSE_MS	10
#define LONGEST_PAUSE_MS	1000
#define ENTRIES_PER_PAUSE_MS	64

/* Dead threads and rings are freed after a few grace periods of RCU. */
#define VANISH_MS		500

/* Closed clients are kept only for reports. The newest of these stands for all later ones. */
#define MAX_LISTED		256

struct entry {
	struct rb_node by_offset;
	struct list_head node;
	struct poolmem_holdback *client;
	struct poolmem_buffer *buffer;
	struct poolmem_pinners pinners;
	unsigned long scan;		/* the last to begin before a client added to it */
};

struct closing {
	struct poolmem_reaper *reaper;
	struct poolmem_holdback *holdback;
	struct poolmem_probe probe;
	bool may_pin;
	struct poolmem_pinners pinners;
};

static struct entry *entry_of(const struct rb_node *node)
{
	return node ? rb_entry(node, struct entry, by_offset) : NULL;
}

static int compare_offset(const void *buffer, const struct rb_node *node)
{
	const u64 wanted = poolmem_buffer_offset(buffer);
	const u64 found = poolmem_buffer_offset(entry_of(node)->buffer);

	return wanted < found ? -1 : wanted > found;
}

static bool sorts_before(struct rb_node *a, const struct rb_node *b)
{
	return compare_offset(entry_of(a)->buffer, b) < 0;
}

static struct poolmem_holdback *client_for_reports(struct poolmem_reaper *reaper,
						   struct poolmem_holdback *holdback)
{
	if (!holdback->is_listed && reaper->client_count < MAX_LISTED) {
		WRITE_ONCE(holdback->is_listed, true);
		holdback->closed_at = jiffies;
		list_add_tail(&holdback->node, &reaper->clients);
		reaper->client_count++;
	}
	return holdback->is_listed ? holdback :
				     list_last_entry(&reaper->clients, typeof(*holdback), node);
}

static struct entry *add_entry(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback,
			       struct poolmem_buffer *buffer)
{
	struct entry *entry = poolmem_meta_alloc_nofail(reaper->refs->heap->meta, sizeof(*entry));

	entry->buffer = buffer;
	entry->client = client_for_reports(reaper, holdback);
	entry->client->buffers++;
	entry->client->bytes += poolmem_buffer_size(buffer);
	list_add_tail(&entry->node, &entry->client->entries);
	rb_add(&entry->by_offset, &reaper->entries, sorts_before);
	reaper->entry_count++;
	poolmem_buffer_hold_back(buffer);
	return entry;
}

static void remove_entry(struct poolmem_reaper *reaper, struct poolmem_batch *batch,
			 struct entry *entry)
{
	lockdep_assert_held(&reaper->scan_lock);
	lockdep_assert_held(&reaper->lock);

	entry->client->buffers--;
	entry->client->bytes -= poolmem_buffer_size(entry->buffer);
	list_del(&entry->node);
	rb_erase(&entry->by_offset, &reaper->entries);
	reaper->entry_count--;
	poolmem_buffer_end_hold_back(batch, entry->buffer);
	poolmem_batch_unlock(batch);
	poolmem_meta_free(reaper->refs->heap->meta, entry, sizeof(*entry));
}

static void hold_back_if_busy(struct poolmem_buffer *buffer, void *context)
{
	struct closing *closing = context;
	struct poolmem_holdback *holdback = closing->holdback;
	struct poolmem_reaper *reaper = closing->reaper;
	struct entry *entry;

	if (!poolmem_probe_is_busy(&closing->probe, buffer, closing->may_pin))
		return;

	mutex_lock(&reaper->lock);
	if (!holdback->is_closing) {
		holdback->is_closing = true;
		reaper->closing++;
		closing->pinners = poolmem_users_close(&reaper->users, &holdback->users,
						       closing->may_pin);
	}
	entry = entry_of(rb_find(buffer, &reaper->entries, compare_offset)) ?:
		add_entry(reaper, holdback, buffer);
	entry->scan = reaper->scans;
	poolmem_pinners_merge(&reaper->users, &entry->pinners, &closing->pinners);
	mutex_unlock(&reaper->lock);
}

static void hold_back_busy_buffers(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback)
{
	struct poolmem_links *links = &reaper->refs->links;
	struct closing closing = {
		.reaper = reaper,
		.holdback = holdback,
		.probe.backing = reaper->backing,
		.may_pin = poolmem_users_may_pin(&reaper->users, &holdback->users),
	};
	struct poolmem_hold *hold;
	bool is_walking = false;

	list_for_each_entry(hold, &holdback->holder->holds, node) {
		struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

		hold_back_if_busy(buffer, &closing);
		if (READ_ONCE(buffer->links)) {
			if (!is_walking)
				poolmem_link_begin_walk(links);
			is_walking = true;
			poolmem_link_visit_below(links, buffer, hold_back_if_busy, &closing);
		}
		cond_resched();
	}
	if (is_walking)
		poolmem_link_end_walk(links);
}

static void count_reclaimed(struct poolmem_reaper *reaper, const struct poolmem_batch *batch)
{
	atomic64_add(batch->freed_buffers, &reaper->reclaimed_buffers);
	atomic64_add(batch->freed_bytes, &reaper->reclaimed_bytes);
}

void poolmem_holdback_close(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback,
			    bool mind_io)
{
	struct poolmem_holder *holder = holdback->holder;
	struct poolmem_batch batch = { .refs = reaper->refs };

	mutex_lock(&holder->lock);
	if (mind_io)
		hold_back_busy_buffers(reaper, holdback);
	poolmem_hold_drop_all(&batch, holder);
	poolmem_batch_end(&batch);
	mutex_unlock(&holder->lock);

	poolmem_users_close(&reaper->users, &holdback->users, false);
	count_reclaimed(reaper, &batch);
	trace_poolmem_teardown(reaper->refs->pool_id, holder->id, batch.freed_buffers,
			       batch.freed_bytes, poolmem_holdback_measure(reaper, holdback).bytes);
}

/* The longer buffers have waited, and the more there are, the less often a scan is worth it. */
static void plan_scan(struct poolmem_reaper *reaper)
{
	const unsigned long longest_ms =
		max_t(unsigned long, LONGEST_PAUSE_MS, reaper->entry_count / ENTRIES_PER_PAUSE_MS);
	const unsigned long pause = min((jiffies - reaper->closed_at) / 2,
					msecs_to_jiffies(longest_ms));

	lockdep_assert_held(&reaper->lock);

	poolmem_lru_drain_all();
	poolmem_work_queue(&reaper->work, pause + msecs_to_jiffies(SHORTEST_PAUSE_MS));
}

void poolmem_holdback_release(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback)
{
	lockdep_assert_held(&reaper->refs->holders.lock);

	if (holdback->is_closing) {
		mutex_lock(&reaper->lock);
		holdback->is_closing = false;
		reaper->closing--;
		reaper->closed_at = jiffies;
		plan_scan(reaper);
		mutex_unlock(&reaper->lock);
	}
	if (!holdback->is_listed)
		holdback->holder->ops->release(holdback->holder);
}

static void release_idle_clients(struct poolmem_reaper *reaper)
{
	struct poolmem_holdback *holdback, *next;

	mutex_lock(&reaper->refs->holders.lock);
	mutex_lock(&reaper->lock);
	list_for_each_entry_safe(holdback, next, &reaper->clients, node) {
		if (holdback->is_closing || holdback->buffers)
			continue;
		list_del(&holdback->node);
		reaper->client_count--;
		holdback->holder->ops->release(holdback->holder);
	}
	mutex_unlock(&reaper->lock);
	mutex_unlock(&reaper->refs->holders.lock);
}

/*
 * A driver such as V4L2 keeps pins while anyone has its file open, and they leave no trace
 * in the dead process. So pins that no running user can have made still count.
 */
static bool pins_count(struct poolmem_reaper *reaper, const struct entry *entry, bool has_pinner)
{
	return (entry->pinners.has_pinned && !has_pinner) ||
	       poolmem_pinners_are_awaited(&reaper->users, &entry->pinners);
}

static void remove_quiet_entries(struct poolmem_reaper *reaper, struct poolmem_batch *batch,
				 bool all)
{
	const bool has_pinner = poolmem_users_have_pinner(&reaper->users);
	struct poolmem_probe probe = { .backing = reaper->backing };
	struct entry *entry, *next;

	mutex_lock(&reaper->lock);
	reaper->scans++;
	for (entry = entry_of(rb_first(&reaper->entries)); entry; entry = next) {
		const bool count_pins = pins_count(reaper, entry, has_pinner);
		bool is_quiet;

		mutex_unlock(&reaper->lock);
		is_quiet = all || !poolmem_probe_is_busy(&probe, entry->buffer, count_pins);
		cond_resched();
		mutex_lock(&reaper->lock);

		next = entry_of(rb_next(&entry->by_offset));
		/* The answer may be older than the I/O of a client that closed meanwhile. */
		if (is_quiet && entry->scan != reaper->scans)
			remove_entry(reaper, batch, entry);
	}

	if (reaper->entry_count)
		plan_scan(reaper);
	else if (!reaper->closing)
		poolmem_users_review(&reaper->users, true);
	mutex_unlock(&reaper->lock);
}

static void scan(struct poolmem_reaper *reaper, bool all)
{
	struct poolmem_batch batch = { .refs = reaper->refs };

	poolmem_users_review(&reaper->users, false);
	remove_quiet_entries(reaper, &batch, all);
	release_idle_clients(reaper);
	count_reclaimed(reaper, &batch);
	if (batch.freed_buffers)
		poolmem_refs_arm_idle(reaper->refs);
}

static void lock_and_scan(struct poolmem_reaper *reaper, bool all)
{
	mutex_lock(&reaper->scan_lock);
	scan(reaper, all);
	mutex_unlock(&reaper->scan_lock);
}

static void scan_when_due(struct work_struct *work)
{
	lock_and_scan(poolmem_work_owner(work, struct poolmem_reaper, work), false);
}

void poolmem_reaper_make_room(struct poolmem_reaper *reaper)
{
	/* If a scan is under way, that will do. */
	if (!atomic64_read(&reaper->refs->held_back_bytes) || !mutex_trylock(&reaper->scan_lock))
		return;
	scan(reaper, false);
	mutex_unlock(&reaper->scan_lock);
}

bool poolmem_reaper_await_vanishing(struct poolmem_reaper *reaper, unsigned int *pauses)
{
	bool is_recent;

	if (!atomic64_read(&reaper->refs->held_back_bytes) ||
	    ++*pauses > VANISH_MS / SHORTEST_PAUSE_MS || signal_pending(current))
		return false;

	mutex_lock(&reaper->lock);
	is_recent = reaper->closing || jiffies - reaper->closed_at < msecs_to_jiffies(VANISH_MS);
	mutex_unlock(&reaper->lock);
	if (is_recent)
		msleep_interruptible(SHORTEST_PAUSE_MS);
	return is_recent;
}

struct poolmem_held_back poolmem_holdback_measure(struct poolmem_reaper *reaper,
						  const struct poolmem_holdback *holdback)
{
	struct poolmem_held_back held = {};

	if (!READ_ONCE(holdback->is_listed))
		return held;

	mutex_lock(&reaper->lock);
	held.buffers = holdback->buffers;
	held.bytes = holdback->bytes;
	held.age_ms = jiffies64_to_msecs(jiffies - holdback->closed_at);
	mutex_unlock(&reaper->lock);
	return held;
}

void poolmem_holdback_visit(struct poolmem_reaper *reaper, const struct poolmem_holdback *holdback,
			    poolmem_queued_fn *visit, void *context)
{
	const struct entry *entry;

	if (!READ_ONCE(holdback->is_listed))
		return;

	mutex_lock(&reaper->lock);
	list_for_each_entry(entry, &holdback->entries, node) {
		visit(entry->buffer, context);
		cond_resched();
	}
	mutex_unlock(&reaper->lock);
}

void poolmem_holdback_init(struct poolmem_holdback *holdback, struct poolmem_holder *holder)
{
	holdback->holder = holder;
	INIT_LIST_HEAD(&holdback->users.members);
	INIT_LIST_HEAD(&holdback->entries);
}

void poolmem_reaper_init(struct poolmem_reaper *reaper, struct poolmem_refs *refs,
			 struct poolmem_backing *backing)
{
	reaper->refs = refs;
	reaper->backing = backing;
	poolmem_users_init(&reaper->users);
	poolmem_work_init(&reaper->work, scan_when_due);
	mutex_init(&reaper->scan_lock);
	mutex_init(&reaper->lock);
	INIT_LIST_HEAD(&reaper->clients);
}

void poolmem_reaper_destroy(struct poolmem_reaper *reaper)
{
	poolmem_work_stop(&reaper->work);
	lock_and_scan(reaper, true);
	poolmem_users_destroy(&reaper->users);
	mutex_destroy(&reaper->lock);
	mutex_destroy(&reaper->scan_lock);
}
