// SPDX-License-Identifier: GPL-2.0-only
/* Mapping a pool into a process. */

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
