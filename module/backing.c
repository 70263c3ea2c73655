// SPDX-License-Identifier: GPL-2.0-only
/* The shmem file under each pool. */

#include <linux/fs.h>
#include <linux/falloc.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/sched/isolation.h>
#include <linux/shmem_fs.h>

#include "backing.h"
#include "compat.h"

struct poolmem_backing {
	struct file *file;
	struct file *read_only_file;	/* remap_file_pages() would give a reader @file's rights */
};

static struct vfsmount *mount;
static bool has_huge_pages;
static DEFINE_PER_CPU(struct work_struct, settle_work);

/* Releasing a batch, even an empty one, first drains this CPU's LRU batches. */
void poolmem_backing_settle_this_cpu(void)
{
	struct folio_batch batch;

	folio_batch_init(&batch);
	__folio_batch_release(&batch);
}

static void settle(struct work_struct *work)
{
	poolmem_backing_settle_this_cpu();
}

int poolmem_backing_init(void)
{
	struct file_system_type *tmpfs = get_fs_type("tmpfs");
	char options[] = "huge=within_size";
	int cpu;

	if (!tmpfs)
		return -ENODEV;

	for_each_possible_cpu(cpu)
		INIT_WORK(per_cpu_ptr(&settle_work, cpu), settle);

	/* tmpfs refuses the option where the kernel or the CPU has no huge pages. */
	mount = vfs_kern_mount(tmpfs, SB_KERNMOUNT, KBUILD_MODNAME, options);
	has_huge_pages = !IS_ERR(mount);
	if (mount == ERR_PTR(-EINVAL))
		mount = vfs_kern_mount(tmpfs, SB_KERNMOUNT, KBUILD_MODNAME, NULL);
	module_put(tmpfs->owner);
	return PTR_ERR_OR_ZERO(mount);
}

/* Mappings that outlive the module keep the mount. */
void poolmem_backing_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(per_cpu_ptr(&settle_work, cpu));
	mntput(mount);
}

u64 poolmem_platform_features(void)
{
	return has_huge_pages ? POOLMEM_FEATURE_HUGE_PAGES : 0;
}

struct poolmem_backing *poolmem_backing_create(u64 range)
{
	struct poolmem_backing *backing = kmalloc(sizeof(*backing), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!backing)
		return ERR_PTR(-ENOMEM);

	file = shmem_file_setup_with_mnt(mount, KBUILD_MODNAME, 0, POOLMEM_SHMEM_NORESERVE);
	if (IS_ERR(file))
		goto free;
	file->f_flags |= O_LARGEFILE;
	backing->file = file;

	file = dentry_open(&file->f_path, O_RDONLY | O_LARGEFILE, current_cred());
	if (IS_ERR(file))
		goto put;
	backing->read_only_file = file;

	/* Nor may /proc/PID/map_files open it again with more rights. */
	file_inode(file)->i_mode = S_IFREG;
	return backing;

put:
	fput(backing->file);
free:
	kfree(backing);
	/* shmem reports a failed inode allocation as a full disk. */
	return file == ERR_PTR(-ENOSPC) ? ERR_PTR(-ENOMEM) : ERR_CAST(file);
}

void poolmem_backing_destroy(struct poolmem_backing *backing)
{
	fput(backing->read_only_file);
	fput(backing->file);
	kfree(backing);
}

/* Nothing else changes the size, and the pool's space lock orders these calls. */
void poolmem_backing_grow(struct poolmem_backing *backing, u64 extent)
{
	i_size_write(file_inode(backing->file), extent);
}

u64 poolmem_backing_resident(const struct poolmem_backing *backing)
{
	return (u64)READ_ONCE(backing->file->f_mapping->nrpages) << PAGE_SHIFT;
}

unsigned long poolmem_backing_place(struct poolmem_backing *backing, unsigned long address,
				    unsigned long length, unsigned long pgoff, unsigned long flags)
{
	return backing->file->f_op->get_unmapped_area(backing->file, address, length, pgoff, flags);
}

/* From here on the mapping is plain shmem: it pins neither the client nor the module. */
int poolmem_backing_map(struct poolmem_backing *backing, struct vm_area_struct *vma, bool read_only)
{
	struct file *file = read_only ? backing->read_only_file : backing->file;
	int err;

	if (read_only && (vma->vm_flags & VM_WRITE))
		return -EACCES;

	vm_flags_mod(vma, VM_DONTDUMP, read_only ? VM_MAYWRITE : 0);
	err = vfs_mmap(file, vma);
	if (!err)
		vma_set_file(vma, file);
	return err;
}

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

/*
 * I/O holds a reference, whether or not it pins. The lock keeps faults from
 * adding mappings, and the count is read before them, so a race can only make
 * a quiet folio look busy. The file has a reference for each page, and the
 * caller has one.
 */
static bool folio_is_busy(struct folio *folio)
{
	int references;
	bool busy;

	if (!folio_trylock(folio))
		return true;
	references = folio_ref_count(folio);
	/* An unmap drops the mapping first, and then the reference. */
	smp_rmb();
	busy = references > folio_nr_pages(folio) + poolmem_folio_mapcount(folio) + 1;
	folio_unlock(folio);
	return busy;
}

bool poolmem_backing_find_busy(struct poolmem_backing *backing, struct poolmem_range *range)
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

			busy = folio_is_busy(folio);
			range->start = busy ? start : min(range->start, start);
			range->end = busy ? end : max(range->end, end);
		}
		folio_batch_release(&batch);
		cond_resched();
	}
	return busy;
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

/* It does not wait, since a real-time thread may never yield, and leaves isolated CPUs alone. */
void poolmem_backing_settle_all_cpus(void)
{
	int cpu;

	/* These keep the CPUs online and the mask in place, and nest under any lock. */
	preempt_disable();
	rcu_read_lock();
	for_each_cpu_and(cpu, cpu_online_mask, housekeeping_cpumask(HK_TYPE_DOMAIN))
		schedule_work_on(cpu, per_cpu_ptr(&settle_work, cpu));
	rcu_read_unlock();
	preempt_enable();
}
