/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_SLAB_H
#define POOLMEM_HEAP_SLAB_H

#include "heap/span.h"

/* All of these need the arena's lock. */

/* Returns a slab with a free slot for @request, or NULL. */
struct poolmem_span *poolmem_slab_find(struct poolmem_arena *arena,
				       const struct poolmem_request *request);

/* Puts a span that is on no list on the one where poolmem_slab_find() looks for @request. */
void poolmem_slab_add(struct poolmem_span *span, const struct poolmem_request *request);

#endif
