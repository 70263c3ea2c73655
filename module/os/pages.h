/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_PAGES_H
#define POOLMEM_OS_PAGES_H

#include "os/backing.h"

int __must_check poolmem_backing_commit(struct poolmem_backing *backing,
					struct poolmem_range range);
int __must_check poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range);

/* Returns false if it had to leave pages that the kernel is using for I/O. */
bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range);

#endif
