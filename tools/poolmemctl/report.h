/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_REPORT_H
#define POOLMEMCTL_REPORT_H

#include <linux/poolmem.h>

#include "base.h"

#define RECORDS(type)	BIT(POOLMEM_RECORD_##type)
#define HOLDER_RECORDS	(RECORDS(POOL) | RECORDS(ACCOUNT) | RECORDS(CLIENT) | RECORDS(CHANNEL))
#define GRAPH_RECORDS	(RECORDS(NODE) | RECORDS(EDGE))

struct report {
	void *memory;
	size_t mapped;
	struct record_group {
		const char *first;
		size_t length;	/* of each record, which a newer kernel may have grown */
		uint32_t count;
	} groups[POOLMEM_RECORD_TYPES];
};

/* Returns 0 or a negative errno. */
int report_take(struct report *report, const struct poolmem_target *target, uint32_t types)
	__attribute__((warn_unused_result));
void report_list_pools(struct report *report);
void report_free(struct report *report);

#define report_count(report, type)	((report)->groups[POOLMEM_RECORD_##type].count)
#define report_at(report, type, index)	record_at(&(report)->groups[POOLMEM_RECORD_##type], index)

static inline const void *record_at(const struct record_group *group, uint32_t index)
{
	return group->first + index * group->length;
}

#endif
