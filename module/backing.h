/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_BACKING_H
#define POOLMEM_BACKING_H

#include "core/platform.h"

int __must_check poolmem_backing_init(void);
void poolmem_backing_exit(void);

unsigned long poolmem_backing_place(struct poolmem_backing *backing, unsigned long address,
				    unsigned long length, unsigned long pgoff, unsigned long flags);
int __must_check poolmem_backing_map(struct poolmem_backing *backing, struct vm_area_struct *vma,
				     bool read_only);

#endif
