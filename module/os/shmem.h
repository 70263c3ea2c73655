/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_SHMEM_H
#define POOLMEM_OS_SHMEM_H

/* The parts of a backing that only exist in the kernel. */

#include "os/backing.h"

struct poolmem_backing {
	struct file *file;
	struct file *read_only_file;	/* remap_file_pages() would give a reader @file's rights */
};

int __must_check poolmem_backing_init(void);
void poolmem_backing_exit(void);

unsigned long poolmem_backing_place(struct poolmem_backing *backing, unsigned long address,
				    unsigned long length, unsigned long pgoff, unsigned long flags);
int __must_check poolmem_backing_map(struct poolmem_backing *backing, struct vm_area_struct *vma,
				     bool read_only);

#endif
