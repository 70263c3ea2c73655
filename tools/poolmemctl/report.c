// SPDX-License-Identifier: GPL-2.0-only
/* Fetching the kernel's records, and finding them by type. */

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "report.h"

#define LONGEST_REPORT	(1UL << 30)

/*
 * The kernel would have to take a report twice to tell its length first. Room
 * for the longest costs only address space, as far as limits leave that.
 */
static bool reserve_room(struct report *report)
{
	for (report->mapped = LONGEST_REPORT; report->mapped; report->mapped /= 2) {
		report->memory = mmap(NULL, report->mapped, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (report->memory != MAP_FAILED)
			return true;
	}
	return false;
}

static void release_spare_room(struct report *report, size_t length)
{
	const size_t kept = roundup(length, getpagesize());

	if (kept < report->mapped && !munmap(report->memory + kept, report->mapped - kept))
		report->mapped = kept;
}

static void find_groups(struct report *report, size_t length)
{
	const struct poolmem_record *record;
	size_t at;

	for (at = 0; at < length; at += record->length) {
		struct record_group *group;

		record = report->memory + at;
		if (record->type >= POOLMEM_RECORD_TYPES)
			continue;
		group = &report->groups[record->type];
		if (!group->count++) {
			group->first = (const char *)record;
			group->length = record->length;
		}
	}
}

static int fetch(struct report *report, unsigned long command, struct poolmem_ioc_report *request)
{
	int err;

	*report = (struct report){};
	if (!reserve_room(report))
		return -ENOMEM;

	request->size = sizeof(*request);
	request->records = (uintptr_t)report->memory;
	request->capacity = report->mapped;
	err = device_call(command, request) ?: request->length > request->capacity ? -ENOMEM : 0;
	if (err) {
		report_free(report);
		return err;
	}
	release_spare_room(report, request->length);
	find_groups(report, request->length);
	return 0;
}

int report_take(struct report *report, const struct poolmem_target *target, uint32_t types)
{
	return fetch(report, POOLMEM_IOC_REPORT,
		     &(struct poolmem_ioc_report){ .types = types, .target = *target });
}

void report_list_pools(struct report *report)
{
	const int err = fetch(report, POOLMEM_IOC_LIST, &(struct poolmem_ioc_report){});

	if (err)
		fail(STATUS_FAILED, "cannot list the pools: %s", strerror(-err));
}

void report_free(struct report *report)
{
	if (report->mapped)
		munmap(report->memory, report->mapped);
	*report = (struct report){};
}
