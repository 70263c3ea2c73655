/* SPDX-License-Identifier: MIT */
#ifndef PM_POISON_H
#define PM_POISON_H

/*
 * Telling AddressSanitizer and Memcheck which bytes are off limits.
 *
 * A pool starts out accessible, since any of it may be another client's buffer.
 * Only the tails of held buffers are poisoned, and the graves of those that were
 * let go. The graves are kept in a set, as another client may get their memory.
 */

#include "ranges.h"

#pragma GCC visibility push(hidden)

bool pm_is_under_asan(void);
bool pm_is_under_memcheck(void);

/* The first @size bytes of @buffer come into use. */
void pm_poison_begin(void **graves, struct pm_range buffer, size_t size);
void pm_poison_widen(struct pm_range buffer, size_t size, size_t new_size);
void pm_poison_end(void **graves, struct pm_range buffer, bool is_still_readable);

/* Makes every grave accessible, and forgets it. */
void pm_poison_pardon(void **graves);

/* For memory that the kernel or another process has filled, unseen by Memcheck. */
void pm_poison_lift(void *start, size_t size);

#pragma GCC visibility pop

#endif
