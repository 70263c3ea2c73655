// SPDX-License-Identifier: GPL-2.0-only
/* Fetching records, and finding them by type. */

#include <errno.h>

#include "device.h"
#include "report.h"
#include "report/fetch.h"

static int finish(struct report *report, void *memory, size_t length)
{
	*report = (struct report){ .memory = memory };
	if (!memory)
		return -errno;
	pm_records_index(report->groups, memory, length);
	return 0;
}

int report_take(struct report *report, const struct poolmem_target *target, uint32_t types)
{
	size_t length = 0;
	void *memory = pm_fetch_report(device_fd(), target, types, &length);

	return finish(report, memory, length);
}

void report_list_pools(struct report *report)
{
	size_t length = 0;
	void *memory = pm_fetch_pools(device_fd(), &length);

	if (finish(report, memory, length))
		fail(STATUS_FAILED, "cannot list the pools: %m");
}

void report_free(struct report *report)
{
	free(report->memory);
	*report = (struct report){};
}
