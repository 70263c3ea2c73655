/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_RECHARGE_H
#define POOLMEM_RECLAIM_RECHARGE_H

#include "heap/heap.h"
#include "os/backing.h"

/* Both are for what the calling task is allocating, and run under its arena's lock. */
void poolmem_recharge_pages(struct poolmem_backing *backing, const struct poolmem_space *space,
			    struct poolmem_range range);
void poolmem_recharge_slot(struct poolmem_backing *backing, const struct poolmem_span *span,
			   unsigned int slot);

#endif
