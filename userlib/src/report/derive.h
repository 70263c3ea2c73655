/* SPDX-License-Identifier: MIT */
#ifndef PM_DERIVE_H
#define PM_DERIVE_H

#include "records.h"

#pragma GCC visibility push(hidden)

/* What node and edge records are derived from. */
#define PM_SOURCE_RECORDS \
	(1U << POOLMEM_RECORD_HOLDER | 1U << POOLMEM_RECORD_BUFFER | 1U << POOLMEM_RECORD_REFERENCE)

/*
 * Makes a report of @types from @source, a kernel report that includes PM_SOURCE_RECORDS.
 * Returns memory to free(), or NULL.
 */
void *pm_derive_report(const void *source, size_t source_length, uint32_t types, size_t *length);

#pragma GCC visibility pop

#endif
