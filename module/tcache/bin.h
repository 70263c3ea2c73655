/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_BIN_H
#define POOLMEM_TCACHE_BIN_H

#include "tcache/tcache.h"

/* Both need the client's lock. */

/* Refills a bin and takes one more buffer for the caller. It never waits or recalls. */
bool poolmem_bins_refill(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 const struct poolmem_shape *shape, u64 *offset);

/* Caches a buffer that the thread found no room for, or frees it. False if it is not held. */
bool poolmem_bins_overflow(struct poolmem_batch *batch, struct poolmem_tcache *cache, u64 offset);

#endif
