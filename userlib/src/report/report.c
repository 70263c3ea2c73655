// SPDX-License-Identifier: MIT
/* The report of a handle's own pool. */

#include "../core/hooks.h"
#include "fetch.h"

void *poolmem_report(struct poolmem *pool, uint32_t types, size_t *length)
{
	const struct poolmem_target own_pool = {};

	pm_notify(pool, PM_EVENT_REPORT);
	return pm_fetch_report(pool->fd, &own_pool, types, length);
}
