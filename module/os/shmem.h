/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_SHMEM_H
#define POOLMEM_OS_SHMEM_H

/* The parts of a backing that only exist in the kernel. */

#include "os/backing.h"

struct poolmem_backing {
	struct file *file;
	struct file *read_only_file;	/* remap_file_pages() would give a reader @file's rights */
	struct xarray payers;		/* the cgroups that have used it, and those above them */
};

struct mem_cgroup;

int __must_check poolmem_backing_init(void);
void poolmem_backing_exit(void);

unsigned long poolmem_backing_place(struct poolmem_backing *backing, unsigned long address,
				    unsigned long length, unsigned long pgoff, unsigned long flags);
int __must_check poolmem_backing_map(struct poolmem_backing *backing, struct vm_area_struct *vma,
				     bool read_only);

/* Has any process locked a part of @range? If so, @range becomes the first such part. */
bool poolmem_backing_find_locked(struct poolmem_backing *backing, struct poolmem_range *range);

bool poolmem_payers_include(struct poolmem_backing *backing, const struct mem_cgroup *memcg);
int __must_check poolmem_payers_add(struct poolmem_backing *backing,
				    const struct mem_cgroup *memcg);

#endif
