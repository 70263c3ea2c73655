/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_REPORT_H
#define POOLMEMCTL_REPORT_H

#include "base.h"
#include "report/records.h"

#define RECORDS(type)	BIT(POOLMEM_RECORD_##type)
#define GRAPH_RECORDS	POOLMEM_RECORDS_DERIVED
#define SUMMARY_RECORDS	\
	(RECORDS(POOL) | RECORDS(ACCOUNT) | RECORDS(CLIENT) | RECORDS(CHANNEL) | RECORDS(HOLDER) | \
	 RECORDS(REFUSAL))

struct report {
	void *memory;
	struct pm_records groups[POOLMEM_RECORD_TYPES];
};

/* Returns 0 or a negative errno. */
int report_take(struct report *report, const struct poolmem_target *target, uint32_t types)
	__attribute__((warn_unused_result));
void report_list_pools(struct report *report);
void report_free(struct report *report);

#define report_count(report, type)	((report)->groups[POOLMEM_RECORD_##type].count)
#define report_at(report, type, index) \
	pm_record_at(&(report)->groups[POOLMEM_RECORD_##type], index)

#endif
