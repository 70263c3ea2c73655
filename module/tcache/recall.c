// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking buffers back from thread caches.
 *
 *	thread: busy = which stack; if (open) push or pop; busy = 0; if (stop) call in
 *	kernel: close; stop = 1; barrier on its CPU; if (!busy) { drain; open; stop = 0; }
 *
 * A stack is closed through its bounds, which the thread has to check anyway.
 * After the barrier, either the kernel sees busy or the thread finds it closed.
 * A thread that is busy loses all but the buffer that it is moving. It finds stop
 * set and calls in, and is drained then, so the kernel never waits.
 */

#include "tcache/recall.h"

#include "os/barrier.h"
#include "tcache/depot.h"
#include "tcache/sizing.h"
#include "tcache/stack.h"

/* A running thread is busy for nanoseconds. */
#define BUSY_LOOKS	64

/* Less than this would hardly put off the pool's next growth, and is not worth a barrier. */
#define LEAST_UNUSED	(POOLMEM_CHUNK_SIZE / 8)

static void request(struct poolmem_tcache *cache, enum poolmem_recall_level recall)
{
	if (!cache->capacity_bytes)
		return;

	cache->recall = max(cache->recall, recall);
	cache->set->awaits_barrier = true;
	poolmem_stacks_close(cache);
	WRITE_ONCE(cache->area->stop, 1);
}

static void request_all(struct poolmem_tcache_set *set)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	unsigned long id;

	poolmem_depot_empty(&batch, set);
	xa_for_each(&set->caches, id, cache) {
		poolmem_tcache_drain_ring(&batch, cache);
		request(cache, POOLMEM_RECALL_ALL);
	}
	poolmem_batch_end(&batch);
}

static u32 read_busy(const struct poolmem_tcache *cache)
{
	unsigned int look;
	u32 busy = 0;

	for (look = 0; look < BUSY_LOOKS; look++) {
		/* Pairs with the thread's release: its last push or pop is visible. */
		busy = smp_load_acquire(&cache->area->busy);
		if (!busy)
			break;
		cpu_relax();
	}
	return busy;
}

static bool collect_cache(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	const u32 busy = read_busy(cache);

	if (!busy) {
		poolmem_tcache_finish_recall(batch, cache);
		return true;
	}
	if (cache->recall != POOLMEM_RECALL_ALL || !poolmem_stacks_drain_around(batch, cache, busy))
		return false;

	cache->was_busy = true;
	return true;
}

/* A client's caches are nearly always all in one process. */
static void interrupt_threads(struct poolmem_tcache_set *set)
{
	const struct pid *done = NULL;
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache) {
		if (cache->recall && cache->process != done) {
			poolmem_barrier(cache->process);
			done = cache->process;
			cond_resched();
		}
	}
}

/* Returns whether every cache was dealt with. */
static bool collect(struct poolmem_tcache_set *set)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	bool complete = true;
	unsigned long id;

	if (!set->awaits_barrier)
		return true;

	interrupt_threads(set);
	xa_for_each(&set->caches, id, cache) {
		if (cache->recall)
			complete &= collect_cache(&batch, cache);
		poolmem_batch_step(&batch);
	}
	poolmem_batch_end(&batch);
	set->awaits_barrier = false;
	return complete;
}

int poolmem_recall_client(struct poolmem_tcache_set *set)
{
	lockdep_assert_held(&set->holder->lock);

	request_all(set);
	return collect(set) ? 0 : -EAGAIN;
}

struct round {
	bool (*concerns)(const struct poolmem_tcache_set *set);	/* with no lock; NULL: all */
	void (*ask)(struct poolmem_tcache_set *set, struct round *round);
	unsigned long period;
	bool look_again;
};

static void run_round(struct poolmem_tcaches *tcaches, struct round *round)
{
	struct poolmem_tcache_set *set;

	mutex_lock(&tcaches->refs->holders.lock);
	list_for_each_entry(set, &tcaches->sets, node) {
		cond_resched();
		if (round->concerns && !round->concerns(set))
			continue;
		mutex_lock(&set->holder->lock);
		round->ask(set, round);
		collect(set);
		mutex_unlock(&set->holder->lock);
	}
	mutex_unlock(&tcaches->refs->holders.lock);
}

static void ask_for_all(struct poolmem_tcache_set *set, struct round *round)
{
	request_all(set);
}

void poolmem_recall_all(struct poolmem_tcaches *tcaches)
{
	struct round round = { .ask = ask_for_all };

	tcaches->recall_others(tcaches, POOLMEM_RECALL_FOR_ALL);
	run_round(tcaches, &round);
}

static bool may_hold_awaited(const struct poolmem_tcache_set *set)
{
	return poolmem_holder_is_awaited(set->holder, set->tcaches->refs);
}

static void ask_for_rings(struct poolmem_tcache_set *set, struct round *round)
{
	poolmem_tcache_update_wakes(set);
	poolmem_tcache_drain_rings(set);
}

void poolmem_recall_rings(struct poolmem_tcaches *tcaches)
{
	struct round round = { .ask = ask_for_rings };

	run_round(tcaches, &round);
}

static bool is_starved(const struct poolmem_tcache_set *set)
{
	return poolmem_account_is_starved(set->account);
}

/* Once the waiters are served, the later steps find nobody starved and disturb no one. */
void poolmem_recall_starved(struct poolmem_tcaches *tcaches)
{
	struct round rings = { .concerns = may_hold_awaited, .ask = ask_for_rings };
	struct round stacks = { .concerns = is_starved, .ask = ask_for_all };

	/* Pairs with the barrier in note_account() in ref/hold.c. */
	smp_mb();
	tcaches->recall_others(tcaches, POOLMEM_RECALL_FOR_WAITERS);
	run_round(tcaches, &rings);
	run_round(tcaches, &stacks);
}

static void recall_for_shortage(struct work_struct *work)
{
	poolmem_recall_starved(poolmem_work_owner(work, struct poolmem_tcaches, shortage_work));
}

void poolmem_recall_init(struct poolmem_tcaches *tcaches, poolmem_recall_t *recall_others)
{
	tcaches->recall_others = recall_others;
	poolmem_work_init(&tcaches->shortage_work, recall_for_shortage);
}

static void ask_for_unused(struct poolmem_tcache_set *set, struct round *round)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache) {
		if (cache->capacity_bytes >= LEAST_UNUSED &&
		    poolmem_sizing_mark_stale(cache) >= LEAST_UNUSED)
			request(cache, POOLMEM_RECALL_SURPLUS);
		poolmem_batch_step(&batch);
	}
	poolmem_depot_shrink(&batch, set, POOLMEM_CHUNK_SIZE);
	poolmem_batch_end(&batch);
}

void poolmem_recall_unused(struct poolmem_tcaches *tcaches)
{
	struct round round = { .ask = ask_for_unused };

	run_round(tcaches, &round);
}

/*
 * The timer parks an idle cache once it is empty, or its thread has not answered
 * a recall. The thread's next free then calls in, which starts the timer again.
 */
static void age_cache(struct poolmem_batch *batch, struct poolmem_tcache *cache)
{
	const bool is_unanswered = cache->recall;
	bool is_too_large;

	cache->is_active |= poolmem_tcache_drain_ring(batch, cache);
	is_too_large = poolmem_sizing_review(batch, cache);
	if (poolmem_sizing_mark_stale(cache) || is_too_large)
		request(cache, POOLMEM_RECALL_SURPLUS);

	if (!cache->is_active && (!cache->capacity_bytes || is_unanswered)) {
		request(cache, POOLMEM_RECALL_ALL);
		cache->is_parked = true;
		poolmem_tcache_update_wake(cache);
		/* As in poolmem_tcache_update_wakes(). */
		smp_mb();
		poolmem_tcache_drain_ring(batch, cache);
	}
	cache->is_active = false;
}

static void ask_for_idle(struct poolmem_tcache_set *set, struct round *round)
{
	struct poolmem_batch batch = { .refs = set->tcaches->refs };
	struct poolmem_tcache *cache;
	unsigned long id;

	xa_for_each(&set->caches, id, cache) {
		if (!cache->is_parked)
			age_cache(&batch, cache);
		round->look_again |= !cache->is_parked;
		poolmem_batch_step(&batch);
	}
	poolmem_depot_age(&batch, set, round->period);
	round->look_again |= set->depot.bytes != 0;
	poolmem_batch_end(&batch);
}

bool poolmem_recall_idle(struct poolmem_tcaches *tcaches, unsigned long period)
{
	struct round round = { .ask = ask_for_idle, .period = period };

	round.look_again = tcaches->recall_others(tcaches, POOLMEM_RECALL_FOR_IDLE);
	run_round(tcaches, &round);
	return round.look_again;
}
