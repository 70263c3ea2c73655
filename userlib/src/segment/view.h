/* SPDX-License-Identifier: MIT */
#ifndef PM_VIEW_H
#define PM_VIEW_H

#include "segment.h"

#pragma GCC visibility push(hidden)

/* Adds a slice of @segment at the end. An empty one is checked, and left out. */
int pm_view_append(struct poolmem_view *view, struct poolmem_segment *segment, size_t offset,
		   size_t size);

/* Moves @draft into @view if @failed is 0, and frees it otherwise. */
int pm_view_finish(struct poolmem_view *view, struct poolmem_view *draft, int failed);

/* How many bytes of the segment at @index lie before the position. It must have been entered. */
static inline size_t pm_view_passed(const struct poolmem_view *view, size_t index)
{
	const struct poolmem_segment *segment = &view->segments[index];

	return index + 1 < view->entered ? segment->size : (size_t)(view->next - segment->data);
}

#pragma GCC visibility pop

#endif
