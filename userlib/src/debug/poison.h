/* SPDX-License-Identifier: MIT */
#ifndef PM_POISON_H
#define PM_POISON_H

/*
 * Telling AddressSanitizer and Memcheck which bytes are off limits.
 *
 * A pool starts out accessible, since any of it may be another client's buffer.
 * Only two things are poisoned: the tails of held buffers, and buffers that this client has
 * freed. The latter are kept in the set @freed, because another client may allocate that
 * memory, and the poison must then be removed.
 */

#include "ranges.h"

#pragma GCC visibility push(hidden)

bool pm_is_under_asan(void);
bool pm_is_under_memcheck(void);

/* The first @size bytes of @buffer come into use. */
void pm_poison_begin(void **freed, struct pm_range buffer, size_t size);
void pm_poison_widen(struct pm_range buffer, size_t size, size_t new_size);
void pm_poison_end(void **freed, struct pm_range buffer, bool is_still_readable);

/* Makes every freed range accessible, and empties the set. */
void pm_unpoison_freed(void **freed);

#pragma GCC visibility pop

#endif
