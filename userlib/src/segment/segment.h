/* SPDX-License-Identifier: MIT */
#ifndef PM_SEGMENT_H
#define PM_SEGMENT_H

#include <poolmem/segment.h>

#include "../core/handle.h"

#pragma GCC visibility push(hidden)

/* What a segment and its slices share. */
struct poolmem_memory {
	size_t segments;
	struct poolmem *pool;		/* NULL for wrapped memory */
	void *start;
	size_t size;
	void *owner;
	void (*cleanup)(void *memory, size_t size, void *owner);
};

static inline int pm_segment_check(const struct poolmem_segment *segment, size_t offset,
				   size_t length, bool writes)
{
	const int error = poolmem_segment_error_(segment, offset, length, writes);

	return error ? pm_fail(-error) : 0;
}

#pragma GCC visibility pop

#endif
