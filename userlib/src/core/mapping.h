/* SPDX-License-Identifier: MIT */
#ifndef PM_MAPPING_H
#define PM_MAPPING_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* Sets pool->base. Call pm_unmap_pool() afterwards even if this fails. */
int pm_map_pool(struct poolmem *pool, bool populate);
void pm_unmap_pool(const struct poolmem *pool);

#pragma GCC visibility pop

#endif
