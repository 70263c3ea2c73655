// SPDX-License-Identifier: GPL-2.0-only
/* A plugin with the static library, and more thread-local data than the loader has spare. */

#include "plugin.h"

/* Not static, or the compiler would drop the unused part. */
__thread void *buffers[8192];

static int work(struct poolmem *pool, int count)
{
	while (count--) {
		buffers[0] = poolmem_alloc(pool, 100);
		if (!buffers[0] || poolmem_free(pool, buffers[0]))
			return -1;
	}
	return 0;
}

const struct plugin plugin = { poolmem_open, poolmem_close, poolmem_get_stats, work };
