/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_RESIZE_H
#define POOLMEM_POOL_RESIZE_H

#include "pool/client.h"

/* The smallest size of at least @bytes that has pages of its own. */
u64 poolmem_resize_round(const struct poolmem_pool *pool, u64 bytes);

/* To a size that has been rounded. See POOLMEM_IOC_RESIZE. */
int __must_check poolmem_resize(struct poolmem_client *client, u64 offset, u64 size);

#endif
