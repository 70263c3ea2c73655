/* SPDX-License-Identifier: MIT */
#ifndef PM_RECORDS_H
#define PM_RECORDS_H

#include <stddef.h>
#include <stdint.h>

#include <linux/poolmem.h>

#pragma GCC visibility push(hidden)

/* A report's records of one type. */
struct pm_records {
	const char *first;
	size_t length;		/* of each record, which a newer kernel may have grown */
	uint32_t count;
};

/* Finds the records of each type. Types that this build does not know are skipped. */
void pm_records_index(struct pm_records groups[POOLMEM_RECORD_TYPES], const void *report,
		      size_t length);

static inline const void *pm_record_at(const struct pm_records *group, uint32_t index)
{
	return group->first + index * group->length;
}

#pragma GCC visibility pop

#endif
