// SPDX-License-Identifier: MIT
/* Reserving, watching and giving back memory. */

#include "hooks.h"

int poolmem_reserve(struct poolmem *pool, uint64_t bytes, int timeout_ms)
{
	struct poolmem_ioc_bytes request = { .bytes = bytes, .timeout_ms = timeout_ms };

	pm_notify(pool, PM_EVENT_WAIT);
	return pm_ioctl(pool->fd, RESERVE, &request);
}

int poolmem_unreserve(struct poolmem *pool, uint64_t bytes)
{
	struct poolmem_ioc_bytes request = { .bytes = bytes };

	return pm_ioctl(pool->fd, UNRESERVE, &request);
}

int poolmem_watch(struct poolmem *pool, size_t size)
{
	struct poolmem_ioc_bytes request = { .bytes = size };

	pm_notify(pool, PM_EVENT_WAIT);
	return pm_ioctl(pool->fd, WATCH, &request);
}

int poolmem_trim(struct poolmem *pool)
{
	struct poolmem_ioc_trim request = {};

	pm_notify(pool, PM_EVENT_REPORT);
	return pm_ioctl(pool->fd, TRIM, &request);
}
