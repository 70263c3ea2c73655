// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl trim */

#include <fcntl.h>

#include "commands.h"
#include "describe.h"
#include "device.h"
#include "target.h"
#include "units.h"

void run_trim(const struct options *options)
{
	const struct poolmem_target target = target_open(options->pool, O_RDWR);
	struct poolmem_ioc_stats stats = { .size = sizeof(stats), .target = target };
	struct poolmem_ioc_trim trim = { .size = sizeof(trim), .target = target };
	const struct poolmem_pool_record *before;
	struct json_object *result;
	struct report report;
	uint64_t trimmed;

	target_check(options->pool, report_take(&report, &target, RECORDS(POOL)));
	target_check(options->pool, device_call(POOLMEM_IOC_TRIM, &trim));
	target_check(options->pool, device_call(POOLMEM_IOC_STATS, &stats));
	before = report_at(&report, POOL, 0);
	trimmed = stats.totals.trimmed_bytes - before->totals.trimmed_bytes;

	if (option_given(options, OPTION_JSON)) {
		result = describe_identity(before);
		put_number(result, "trimmed_bytes", trimmed);
		put_number(result, "resident_bytes", stats.totals.resident_bytes);
		print_document(result);
	} else {
		printf("Gave back %s; %s is still resident.%s\n", human(trimmed),
		       human(stats.totals.resident_bytes), before->flags & POOLMEM_POOL_NO_TRIM ?
		       " This pool was created never to give RAM back." : "");
	}
	report_free(&report);
	target_close(&target);
}
