/* SPDX-License-Identifier: MIT */
#ifndef PM_MAPPING_H
#define PM_MAPPING_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* Sets pool->base. Call pm_unmap_pool() afterwards even if this fails. */
int pm_map_pool(struct poolmem *pool, bool populate);
void pm_unmap_pool(struct poolmem *pool);

/*
 * Lets go of the pool's memory but keeps its addresses reserved, so that a stale pointer cannot
 * reach an unrelated mapping. Touching them faults, unless segments remain: those and their
 * cleanup callbacks then see private, zeroed memory.
 */
void pm_replace_mapping(struct poolmem *pool);

#pragma GCC visibility pop

#endif
