/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_ALLOC_H
#define POOLMEM_ALLOC_H

#include "classes.h"

/*
 * Makes buffers for which the client's account has been charged, and gives back
 * the charge for those that it cannot make. Returns how many it made, or an
 * error if that is none. The caller holds the client's lock. @cache is the
 * calling thread's, or NULL.
 */
int __must_check poolmem_alloc_charged(struct poolmem_pass *pass, struct poolmem_client *client,
				       struct poolmem_cache *cache,
				       const struct poolmem_shape *shape, u64 *offsets,
				       unsigned int count);

/* Fills @offsets with all @count buffers, or fails. */
int __must_check poolmem_alloc_buffers(struct poolmem_client *client,
				       const struct poolmem_ioc_alloc *request,
				       const struct poolmem_shape *shape, u64 *offsets,
				       unsigned int count);

/* Drops a reference to each, up to the first that is not held. Returns how many. */
int poolmem_alloc_release(struct poolmem_client *client, u32 cache, const u64 *offsets,
			  unsigned int count);

#endif
