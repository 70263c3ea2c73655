/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_RUN_H
#define POOLMEM_HEAP_RUN_H

#include "heap/request.h"

/* Pages are numbered from the start of the range. All of these need the arena's lock. */

/* Returns the first page that it took; -ERANGE if there is no room. */
int __must_check poolmem_run_take(struct poolmem_arena *arena,
				  const struct poolmem_request *request);
void poolmem_run_give(struct poolmem_arena *arena, unsigned int first, unsigned int pages);

/* Moves the end of a run. Gives -ERANGE if the pages after it are not to be had. */
int __must_check poolmem_run_resize(struct poolmem_arena *arena, unsigned int first,
				    unsigned int pages, unsigned int new_pages);

#endif
