/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_VACANT_H
#define POOLMEM_RECLAIM_VACANT_H

#include "heap/heap.h"

/* Sets the bits of the pages that belong to no span. The caller has locked the region. */
void poolmem_vacant_pages(const struct poolmem_region *region, unsigned long *pages);

/* The run of free slots around @slot, which counts as free. Needs the arena's lock. */
struct poolmem_range poolmem_vacant_slots(const struct poolmem_span *span, unsigned int slot);

#endif
