/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_ALLOC_H
#define POOLMEM_POOL_ALLOC_H

#include "pool/client.h"

/* Fills @offsets with all @count buffers, or fails. */
int __must_check poolmem_alloc_buffers(struct poolmem_client *client,
				       const struct poolmem_ioc_alloc *request,
				       const struct poolmem_shape *shape, u64 *offsets,
				       unsigned int count);

/* Drops a reference to each, up to the first that is not held. Returns how many. */
int poolmem_alloc_release(struct poolmem_client *client, u32 cache, const u64 *offsets,
			  unsigned int count);

#endif
