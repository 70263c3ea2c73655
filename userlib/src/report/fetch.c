// SPDX-License-Identifier: MIT
/*
 * Getting reports from the kernel.
 *
 * The kernel learns a report's length only by taking the whole report, and throws that away if
 * it does not fit. So the first attempt gets ample room: pages that stay untouched cost no RAM.
 */

#include <stdlib.h>
#include <sys/param.h>

#include "../core/util.h"
#include "derive.h"
#include "fetch.h"

#define BASE_CAPACITY	(256 << 10)
#define MAX_CAPACITY	(1 << 30)

/* Each buffer and each reference takes kernel memory, and at most this much more in a report. */
#define REPORT_TO_METADATA	4

#define PER_BUFFER_RECORDS	(1U << POOLMEM_RECORD_BUFFER | 1U << POOLMEM_RECORD_REFERENCE)

static size_t estimate_capacity(int fd, const struct poolmem_ioc_report *request)
{
	struct poolmem_ioc_stats stats = { .target = request->target };

	if (!(request->types & PER_BUFFER_RECORDS) || pm_ioctl(fd, STATS, &stats))
		return BASE_CAPACITY;
	return MIN(BASE_CAPACITY + REPORT_TO_METADATA * stats.totals.metadata_bytes, MAX_CAPACITY);
}

/* Zeroed, because Memcheck does not see the kernel fill it. Settles for @least if need be. */
static void *make_room(struct poolmem_ioc_report *request, size_t wanted, size_t least)
{
	void *records = calloc(1, wanted);

	request->capacity = records ? wanted : least;
	records = records ?: calloc(1, least);
	request->records = (uintptr_t)records;
	return records;
}

static void *fetch(int fd, unsigned long command, struct poolmem_ioc_report *request,
		   size_t *length)
{
	void *records = make_room(request, estimate_capacity(fd, request), BASE_CAPACITY);

	while (records && !pm_sized_ioctl(fd, command, request, sizeof(*request))) {
		if (request->length <= request->capacity) {
			*length = request->length;
			return realloc(records, *length ?: 1) ?: records;
		}
		free(records);
		records = make_room(request, request->length + request->length / 8,
				    request->length);
	}
	free(records);
	return NULL;
}

void *pm_fetch_report(int fd, const struct poolmem_target *target, uint32_t types, size_t *length)
{
	struct poolmem_ioc_report request = { .types = types, .target = *target };
	size_t source_length;
	void *source, *report;

	if (!(types & POOLMEM_RECORDS_DERIVED))
		return fetch(fd, POOLMEM_IOC_REPORT, &request, length);

	request.types = (types & ~POOLMEM_RECORDS_DERIVED) | PM_SOURCE_RECORDS;
	source = fetch(fd, POOLMEM_IOC_REPORT, &request, &source_length);
	report = source ? pm_derive_report(source, source_length, types, length) : NULL;
	free(source);
	return report;
}

void *pm_fetch_pools(int fd, size_t *length)
{
	struct poolmem_ioc_report request = {};

	return fetch(fd, POOLMEM_IOC_LIST, &request, length);
}
