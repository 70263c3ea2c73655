// SPDX-License-Identifier: MIT
/* Statistics and reports. */

#include <assert.h>
#include <stdlib.h>

#include "hooks.h"

#define FIRST_CAPACITY	(32 << 10)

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

void *poolmem_report(struct poolmem *pool, uint32_t types, size_t *length)
{
	struct poolmem_ioc_report request = { .types = types, .length = FIRST_CAPACITY };
	void *records = NULL;

	pm_notify(pool, PM_EVENT_REPORT);
	do {
		free(records);
		request.capacity = request.length + request.length / 8;
		records = calloc(1, request.capacity);
		request.records = (uintptr_t)records;
		if (!records || pm_ioctl(pool->fd, REPORT, &request)) {
			free(records);
			return NULL;
		}
	} while (request.length > request.capacity);

	*length = request.length;
	return records;
}
