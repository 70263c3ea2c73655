// SPDX-License-Identifier: GPL-2.0-only
/* Mapping a pool into a process. */

#include <linux/interval_tree_generic.h>

#include "compat.h"
#include "os/shmem.h"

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

#define first_page_of(vma)	((vma)->vm_pgoff)
#define last_page_of(vma)	((vma)->vm_pgoff + vma_pages(vma) - 1)

/* The kernel does not export its own search of a file's mappings. */
INTERVAL_TREE_DEFINE(struct vm_area_struct, shared.rb, unsigned long, shared.rb_subtree_last,
		     first_page_of, last_page_of, static __maybe_unused, mappings)

bool poolmem_backing_find_locked(struct poolmem_backing *backing, struct poolmem_range *range)
{
	const pgoff_t first = range->start >> PAGE_SHIFT, last = (range->end - 1) >> PAGE_SHIFT;
	struct address_space *mapping = backing->file->f_mapping;
	struct vm_area_struct *vma;

	i_mmap_lock_read(mapping);
	vma = mappings_iter_first(&mapping->i_mmap, first, last);
	while (vma && !(READ_ONCE(vma->vm_flags) & VM_LOCKED)) {
		cond_resched();
		vma = mappings_iter_next(vma, first, last);
	}
	if (vma) {
		range->start = max(range->start, (u64)first_page_of(vma) << PAGE_SHIFT);
		range->end = min(range->end, (u64)(last_page_of(vma) + 1) << PAGE_SHIFT);
	}
	i_mmap_unlock_read(mapping);
	return vma;
}
