/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_PAGES_H
#define POOLMEM_OS_PAGES_H

#include "os/backing.h"

/* Gives -ENOMEM rather than fill the caller's cgroup. The caller holds none of the pool's locks. */
int __must_check poolmem_backing_commit(struct poolmem_backing *backing,
					struct poolmem_range range);
int __must_check poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range);

/*
 * Spares what a process has locked. Returns false if a later try may get more:
 * the kernel was using pages for I/O, or a huge page did not split.
 */
bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range);

#endif
