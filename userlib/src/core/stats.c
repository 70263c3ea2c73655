// SPDX-License-Identifier: MIT
/* A pool's totals. */

#include <assert.h>

#include "hooks.h"

static_assert(sizeof(struct poolmem_stats) == sizeof(struct poolmem_totals) &&
	      offsetof(struct poolmem_stats, spare) == offsetof(struct poolmem_totals, spare),
	      "struct poolmem_stats is the kernel's totals");

int poolmem_get_stats(struct poolmem *pool, struct poolmem_stats *stats)
{
	struct poolmem_ioc_stats request = {};

	pm_notify(pool, PM_EVENT_REPORT);
	if (pm_ioctl(pool->fd, STATS, &request))
		return -1;
	memcpy(stats, &request.totals, sizeof(*stats));
	return 0;
}
