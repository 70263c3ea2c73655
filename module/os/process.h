/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_PROCESS_H
#define POOLMEM_OS_PROCESS_H

#include "types.h"

struct mm_struct;

/* One program that a process runs or has run. It can be examined after an exit or an exec. */
struct poolmem_process {
	struct poolmem_threads *threads;
	struct mm_struct *mm;		/* NULL if it was first seen while it exited */
};

void poolmem_process_get_current(struct poolmem_process *process);
void poolmem_process_put(struct poolmem_process *process);

bool poolmem_process_is_current(const struct poolmem_process *process);
bool poolmem_process_is_running(const struct poolmem_process *process);

/* Has it ever pinned a page? Its parent's pins do not count. */
bool poolmem_process_has_pinned(const struct poolmem_process *process);

/* Can I/O that it has started be using pinned pages, its own or those of an inherited ring? */
bool poolmem_process_may_have_io(const struct poolmem_process *process);

static inline bool poolmem_process_equal(const struct poolmem_process *a,
					 const struct poolmem_process *b)
{
	return a->threads == b->threads && a->mm == b->mm;
}

#endif
