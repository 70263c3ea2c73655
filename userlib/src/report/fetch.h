/* SPDX-License-Identifier: MIT */
#ifndef PM_FETCH_H
#define PM_FETCH_H

/* Reports through any open descriptor of the device. Both return memory to free(), or NULL. */

#include "records.h"

#pragma GCC visibility push(hidden)

/* The records of @target's pool whose bits are set in @types, derived ones included. */
void *pm_fetch_report(int fd, const struct poolmem_target *target, uint32_t types, size_t *length);

/* A record for each pool that the caller may see. */
void *pm_fetch_pools(int fd, size_t *length);

#pragma GCC visibility pop

#endif
