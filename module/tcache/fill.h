/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_FILL_H
#define POOLMEM_TCACHE_FILL_H

#include "tcache/tcache.h"

/*
 * Makes buffers for which the client's account has been charged, and gives back
 * the charge for those that it cannot make. Returns how many it made, or an
 * error if that is none. The caller holds the client's lock. @cache is the
 * calling thread's, or NULL.
 */
int __must_check poolmem_alloc_charged(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
				       struct poolmem_tcache *cache,
				       const struct poolmem_shape *shape, u64 *offsets,
				       unsigned int count);

#endif
