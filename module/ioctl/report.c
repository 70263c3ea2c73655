// SPDX-License-Identifier: GPL-2.0-only
/* The commands that name a target pool: statistics, reports and trimming. */

#include "ioctl/call.h"
#include "pool/registry.h"
#include "report/report.h"

int poolmem_ioctl_stats(struct poolmem_call *call)
{
	struct poolmem_pool *pool = poolmem_registry_find(call->client, &call->arg.stats.target,
							  false);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	poolmem_report_totals(pool, &call->arg.stats.totals);
	poolmem_pool_put(pool);
	return poolmem_call_reply(call);
}

int poolmem_ioctl_trim(struct poolmem_call *call)
{
	struct poolmem_pool *pool = poolmem_registry_find(call->client, &call->arg.trim.target,
							  true);
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	err = poolmem_trim_all(&pool->trimmer);
	poolmem_pool_put(pool);
	return err;
}

static int deliver_report(struct poolmem_call *call, struct poolmem_vector *records, int err)
{
	struct poolmem_ioc_report *report = &call->arg.report;

	report->length = records->length;
	if (!err && report->length <= report->capacity)
		err = poolmem_call_copy_out(report->records, records->data, records->length);
	poolmem_vector_free(records);
	return err ?: poolmem_call_reply(call);
}

int poolmem_ioctl_report(struct poolmem_call *call)
{
	struct poolmem_vector records = {};
	struct poolmem_pool *pool;
	int err;

	if (call->arg.report.types & POOLMEM_RECORDS_DERIVED)
		return -EOPNOTSUPP;
	pool = poolmem_registry_find(call->client, &call->arg.report.target, false);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	err = poolmem_report_pool(pool, call->arg.report.types, &records);
	poolmem_pool_put(pool);
	return deliver_report(call, &records, err);
}

int poolmem_ioctl_list(struct poolmem_call *call)
{
	const struct poolmem_target *target = &call->arg.report.target;
	struct poolmem_vector records = {};

	if (target->kind || target->reserved || target->value)
		return -EINVAL;
	return deliver_report(call, &records, poolmem_report_pools(call->client, &records));
}
