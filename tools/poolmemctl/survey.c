// SPDX-License-Identifier: GPL-2.0-only
/* Describing one pool or all of them. */

#include <errno.h>
#include <fcntl.h>

#include "describe.h"
#include "ends.h"
#include "survey.h"
#include "target.h"

/* The tool is needed most when memory is short, so if the graph does not fit, go without it. */
static int add_pool(struct json_object *pools, const struct poolmem_target *target, uint32_t extras)
{
	struct report report;
	int err = report_take(&report, target, SUMMARY_RECORDS | extras);

	if ((extras & GRAPH_RECORDS) && (err == -ENOMEM || err == -EOVERFLOW))
		err = report_take(&report, target, SUMMARY_RECORDS | (extras & ~GRAPH_RECORDS));
	if (!err) {
		struct json_object *pool = append(pools, describe_pool(&report));

		if (extras & RECORDS(END))
			put(pool, "ends", describe_ends(&report));
		if (extras & RECORDS(PAYER))
			put(pool, "payers", describe_payers(&report));
	}
	report_free(&report);
	target_close(target);
	return err;
}

static void add_listed_pools(struct json_object *pools, uint32_t extras)
{
	struct report list;
	uint32_t i;

	report_list_pools(&list);
	for (i = 0; i < report_count(&list, POOL); i++) {
		const struct poolmem_pool_record *pool = report_at(&list, POOL, i);
		scoped_text id = formatted("%ju", (uintmax_t)pool->id);
		struct poolmem_target target;
		const int err = target_open_listed(pool, &target) ?:
				add_pool(pools, &target, extras);

		if (err != -ENOENT && err != -EACCES && err != -EPERM && err != -ENODEV)
			target_check(id, err);
	}
	report_free(&list);
}

static uint64_t pool_bytes(const struct json_object *pool)
{
	const struct json_object *totals = get(pool, "totals");

	return MAX(get_number(totals, "used_bytes") + get_number(totals, "cached_bytes"),
		   get_number(totals, "resident_bytes"));
}

static int compare_pools(const void *left, const void *right)
{
	const struct json_object *a = *(void *const *)left, *b = *(void *const *)right;

	return descending(pool_bytes(a), pool_bytes(b)) ?:
	       descending(get_number(b, "id"), get_number(a, "id"));
}

struct json_object *survey_pools(const char *name, uint32_t extras)
{
	struct json_object *pools = new_list();

	if (name) {
		const struct poolmem_target target = target_open(name, O_RDONLY);

		target_check(name, add_pool(pools, &target, extras));
	} else {
		add_listed_pools(pools, extras);
	}
	json_object_array_sort(pools, compare_pools);
	return pools;
}

void print_survey(struct json_object *pools)
{
	struct json_object *document = new_object();

	put(document, "pools", pools);
	print_document(document);
}
