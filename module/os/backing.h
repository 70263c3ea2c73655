/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_BACKING_H
#define POOLMEM_OS_BACKING_H

#include "types.h"

/* The file under a pool. */
struct poolmem_backing;

/* Returns an ERR_PTR() on failure. */
struct poolmem_backing *poolmem_backing_create(u64 range);
void poolmem_backing_destroy(struct poolmem_backing *backing);
void poolmem_backing_grow(struct poolmem_backing *backing, u64 extent);
u64 poolmem_backing_resident(const struct poolmem_backing *backing);

#endif
