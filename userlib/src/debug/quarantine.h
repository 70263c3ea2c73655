/* SPDX-License-Identifier: MIT */
#ifndef PM_QUARANTINE_H
#define PM_QUARANTINE_H

/*
 * Under a sanitizer, freed buffers are kept from reuse for a while, so that a stale
 * pointer still meets poison. Another client could wait for that memory for ever,
 * so only a private pool does this. All keep errno.
 */

#include "../core/handle.h"
#include "ranges.h"

#pragma GCC visibility push(hidden)

struct pm_quarantine *pm_quarantine_create(void);

/* Returns whether it took the client's last reference to @buffer. */
bool pm_quarantine_add(struct poolmem *pool, struct pm_range buffer);

/* Frees the quarantined buffers, so that statistics do not count them as used. */
void pm_quarantine_flush(const struct poolmem *pool);

/* Flushes it and turns it off, when someone may need the memory. Returns whether it was on. */
bool pm_quarantine_end(const struct poolmem *pool);
void pm_quarantine_end_locked(const struct poolmem *pool);

#pragma GCC visibility pop

#endif
