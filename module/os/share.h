/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_SHARE_H
#define POOLMEM_OS_SHARE_H

#include "types.h"

/* Zeroed kernel memory that user space can map. */
struct poolmem_share;

/* Only the first @head bytes are at *@memory. The rest gets its pages as they are reached. */
struct poolmem_share *poolmem_share_create(size_t length, size_t head, void **memory);
struct poolmem_share *poolmem_share_get(struct poolmem_share *share);
void poolmem_share_put(struct poolmem_share *share);

/* The address of @offset, which is good to the end of its page; NULL if there is no memory. */
void *poolmem_share_reach(struct poolmem_share *share, size_t offset);

/* Returns a descriptor to map it through. */
int __must_check poolmem_share_install(struct poolmem_share *share);

#endif
