/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether clients that have gone left anything behind. */
#ifndef SELFTESTS_REMAINS_H
#define SELFTESTS_REMAINS_H

#include "bare_client.h"

/* Is the pool as new, with this client alone in it? */
static inline bool has_only_one_client(int fd)
{
	const struct poolmem_totals totals = bare_totals(fd);

	return totals.clients == 1 && totals.allocations == totals.frees &&
	       !(totals.used_bytes | totals.cached_bytes | totals.reserved_bytes | totals.buffers |
		 totals.held_back_bytes | totals.caches | totals.channels | totals.links |
		 totals.waiters);
}

static inline bool no_pool_remains(void)
{
	const int fd = bare_open();
	const bool is_empty = !bare(fd, LIST, report).length;

	close(fd);
	return is_empty;
}

#endif
