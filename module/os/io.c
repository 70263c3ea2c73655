// SPDX-License-Identifier: GPL-2.0-only
/* Finding the pages of a pool that the kernel is using for I/O. */

#include <linux/sched/isolation.h>

#include "compat.h"
#include "os/io.h"
#include "os/shmem.h"

#define PIN_COUNT_TRIES	4

static DEFINE_PER_CPU(struct work_struct, drain_work);

/* Releasing a batch, even an empty one, first drains this CPU's LRU batches. */
void poolmem_lru_drain_local(void)
{
	struct folio_batch batch;

	folio_batch_init(&batch);
	__folio_batch_release(&batch);
}

static void drain(struct work_struct *work)
{
	poolmem_lru_drain_local();
}

/*
 * The references to a large folio, less its pins. The two counters cannot be read
 * at once, and pins may come and go in between, so take the worst of several tries.
 */
static int count_unpinned(struct folio *folio)
{
	int references = 0, pins = INT_MAX, i;

	for (i = 0; i < PIN_COUNT_TRIES; i++) {
		pins = min(pins, atomic_read_acquire(&folio->_pincount));
		references = max(references, folio_ref_count(folio));
		/* A pin is counted after its reference is taken, and uncounted before it is put. */
		smp_rmb();
	}
	return references - min(pins, atomic_read(&folio->_pincount));
}

/*
 * I/O holds a reference, whether or not it pins. The lock keeps faults from
 * adding mappings, and the count is read before them, so a race can only make
 * a quiet folio look busy. The file has a reference for each page, and the
 * caller has one.
 */
static bool folio_is_busy(struct folio *folio, bool count_pins)
{
	bool has_pincount;
	int extra;

	if (!folio_trylock(folio))
		return true;
	has_pincount = poolmem_folio_has_pincount(folio);
	extra = count_pins || !has_pincount ? folio_ref_count(folio) : count_unpinned(folio);
	/* An unmap drops the mapping first, and then the reference. */
	smp_rmb();
	extra -= folio_nr_pages(folio) + poolmem_folio_mapcount(folio) + 1;
	/* On a small folio, each pin is that many references. */
	if (!count_pins && !has_pincount)
		extra %= (int)GUP_PIN_COUNTING_BIAS;
	folio_unlock(folio);
	return extra > 0;
}

bool poolmem_backing_find_io(struct poolmem_backing *backing, struct poolmem_range *range,
			     bool count_pins)
{
	const pgoff_t last = (range->end - 1) >> PAGE_SHIFT;
	pgoff_t index = range->start >> PAGE_SHIFT;
	struct folio_batch batch;
	bool busy = false;

	range->start = round_down(range->start, PAGE_SIZE);
	range->end = round_up(range->end, PAGE_SIZE);
	folio_batch_init(&batch);
	while (!busy && index <= last &&
	       filemap_get_folios(backing->file->f_mapping, &index, last, &batch)) {
		unsigned int i;

		for (i = 0; !busy && i < folio_batch_count(&batch); i++) {
			struct folio *folio = batch.folios[i];
			const u64 start = folio_pos(folio), end = start + folio_size(folio);

			busy = folio_is_busy(folio, count_pins);
			range->start = busy ? start : min(range->start, start);
			range->end = busy ? end : max(range->end, end);
		}
		folio_batch_release(&batch);
		cond_resched();
	}
	return busy;
}

/* It does not wait, since a real-time thread may never yield, and leaves isolated CPUs alone. */
void poolmem_lru_drain_all(void)
{
	int cpu;

	/* These keep the CPUs online and the mask in place, and nest under any lock. */
	preempt_disable();
	rcu_read_lock();
	for_each_cpu_and(cpu, cpu_online_mask, housekeeping_cpumask(HK_TYPE_DOMAIN))
		schedule_work_on(cpu, per_cpu_ptr(&drain_work, cpu));
	rcu_read_unlock();
	preempt_enable();
}

void poolmem_io_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(per_cpu_ptr(&drain_work, cpu), drain);
}

void poolmem_io_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(per_cpu_ptr(&drain_work, cpu));
}
