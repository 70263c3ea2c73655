/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_SHARE_H
#define POOLMEM_OS_SHARE_H

#include "types.h"

/* Zeroed kernel memory that user space can map. */
struct poolmem_share;

struct poolmem_share *poolmem_share_create(size_t length, void **memory);
void poolmem_share_put(struct poolmem_share *share);

/* Returns a descriptor to map it through. */
int __must_check poolmem_share_install(struct poolmem_share *share);

#endif
