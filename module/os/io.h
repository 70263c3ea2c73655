/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_IO_H
#define POOLMEM_OS_IO_H

#include "os/backing.h"

void poolmem_io_init(void);
void poolmem_io_exit(void);

/*
 * Is the kernel using any of @range for I/O? If so, @range becomes the first
 * such part. If not, it may widen to more that is known to be quiet.
 * Unless @count_pins, only I/O that holds a plain reference is found.
 */
bool poolmem_backing_find_io(struct poolmem_backing *backing, struct poolmem_range *range,
			     bool count_pins);

static inline bool poolmem_backing_find_busy(struct poolmem_backing *backing,
					     struct poolmem_range *range)
{
	return poolmem_backing_find_io(backing, range, true);
}

/*
 * A new page waits in a per-CPU LRU batch, whose reference makes it look busy.
 * The first drains this CPU's batches; the second asks every CPU, and does not wait.
 */
void poolmem_lru_drain_local(void);
void poolmem_lru_drain_all(void);

#endif
