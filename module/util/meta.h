/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_META_H
#define POOLMEM_UTIL_META_H

#include "types.h"

/* Counts the kernel memory that one pool uses for its bookkeeping. */
struct poolmem_meta {
	atomic64_t bytes;
};

/* The memory is zeroed, and charged to the caller's cgroup. */
void *poolmem_meta_alloc(struct poolmem_meta *meta, size_t size);
/* For a small object that a close needs. It is not charged, so no cgroup can stall the close. */
void *poolmem_meta_alloc_nofail(struct poolmem_meta *meta, size_t size);
void poolmem_meta_free(struct poolmem_meta *meta, void *memory, size_t size);

#endif
