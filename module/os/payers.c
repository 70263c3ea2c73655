// SPDX-License-Identifier: GPL-2.0-only
/* Which cgroups pay for the pages of a pool. */

#include <linux/shmem_fs.h>

#include "compat.h"
#include "os/cgroup.h"
#include "os/payers.h"
#include "os/shmem.h"

bool poolmem_payers_include(struct poolmem_backing *backing, const struct mem_cgroup *memcg)
{
	return xa_load(&backing->payers, poolmem_cgroup_index(memcg)) ==
	       xa_mk_value(poolmem_cgroup_serial(memcg));
}

/* It takes no reference, which would keep a removed cgroup for as long as the pool. */
int poolmem_payers_add(struct poolmem_backing *backing, const struct mem_cgroup *memcg)
{
	return xa_err(xa_store(&backing->payers, poolmem_cgroup_index(memcg),
			       xa_mk_value(poolmem_cgroup_serial(memcg)), GFP_KERNEL_ACCOUNT));
}

/* Returns false as soon as @visit does. That runs under the RCU read lock. */
static bool visit_folios(struct address_space *mapping, pgoff_t *index, pgoff_t last,
			 bool (*visit)(struct folio *folio, void *context), void *context)
{
	struct folio_batch batch;
	bool go_on = true;
	unsigned int i;

	folio_batch_init(&batch);
	while (go_on && *index <= last && filemap_get_folios(mapping, index, last, &batch)) {
		rcu_read_lock();
		for (i = 0; go_on && i < folio_batch_count(&batch); i++)
			go_on = visit(batch.folios[i], context);
		rcu_read_unlock();
		if (!go_on)
			*index = batch.folios[i - 1]->index;
		/* folio_batch_release() would drain this CPU's LRU batches each time. */
		release_pages((struct page **)batch.folios, folio_batch_count(&batch));
		folio_batch_init(&batch);
		cond_resched();
	}
	return go_on;
}

static bool has_swapped_page(struct address_space *mapping, pgoff_t first, pgoff_t last)
{
	unsigned long index;
	void *entry;

	if (!READ_ONCE(SHMEM_I(mapping->host)->swapped))
		return false;

	xa_for_each_range(&mapping->i_pages, index, entry, first, last) {
		if (xa_is_value(entry))
			return true;
		cond_resched();
	}
	return false;
}

static bool is_charged_to(struct folio *folio, void *memcg)
{
	return folio_memcg(folio) == memcg;
}

/* A swapped page comes back to the cgroup that had it, and modules cannot ask which that is. */
bool poolmem_payers_has_other(struct poolmem_backing *backing, struct poolmem_range range)
{
	const pgoff_t first = DIV_ROUND_UP_ULL(range.start, PAGE_SIZE);
	const pgoff_t end = range.end >> PAGE_SHIFT;
	struct address_space *mapping = backing->file->f_mapping;
	pgoff_t index = first;
	struct mem_cgroup *own;
	bool all_own;

	if (first >= end)
		return false;

	own = get_mem_cgroup_from_mm(current->mm);
	all_own = visit_folios(mapping, &index, end - 1, is_charged_to, own);
	mem_cgroup_put(own);
	return !all_own || has_swapped_page(mapping, first, end - 1);
}

struct run {
	u64 cgroup;
	u64 bytes;
};

static bool extend_run(struct folio *folio, void *context)
{
	const u64 cgroup = poolmem_cgroup_inode(folio_memcg(folio));
	struct run *run = context;

	if (run->bytes && cgroup != run->cgroup)
		return false;
	run->cgroup = cgroup;
	run->bytes += folio_size(folio);
	return true;
}

int poolmem_payers_visit(struct poolmem_backing *backing, poolmem_payer_fn *visit, void *context)
{
	const pgoff_t end = i_size_read(file_inode(backing->file)) >> PAGE_SHIFT;
	bool is_done = !end;
	pgoff_t index = 0;

	while (!is_done) {
		struct run run = {};

		if (fatal_signal_pending(current))
			return -EINTR;
		is_done = visit_folios(backing->file->f_mapping, &index, end - 1, extend_run, &run);
		if (run.bytes)
			visit(run.cgroup, run.bytes, context);
	}
	return 0;
}
