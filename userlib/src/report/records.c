// SPDX-License-Identifier: MIT
/* Finding a report's records by type. */

#include <string.h>

#include "records.h"

void pm_records_index(struct pm_records groups[POOLMEM_RECORD_TYPES], const void *report,
		      size_t length)
{
	const struct poolmem_record *record;

	memset(groups, 0, POOLMEM_RECORD_TYPES * sizeof(*groups));
	for (size_t at = 0; at < length; at += record->length) {
		record = report + at;
		if (record->type < POOLMEM_RECORD_TYPES && !groups[record->type].count++) {
			groups[record->type].first = (const char *)record;
			groups[record->type].length = record->length;
		}
	}
}
