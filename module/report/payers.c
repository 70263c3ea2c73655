// SPDX-License-Identifier: GPL-2.0-only
/* The cgroups that pay for a pool's RAM, as records. */

#include "report/payers.h"

#include "os/payers.h"
#include "report/record.h"

struct tally {
	struct poolmem_vector *out;
	size_t start;		/* of these records in @out */
};

static void add_bytes(u64 cgroup, u64 bytes, void *context)
{
	const struct tally *tally = context;
	struct poolmem_payer_record *record;
	size_t at;

	for (at = tally->start; at < tally->out->length; at += sizeof(*record)) {
		record = tally->out->data + at;
		if (record->cgroup == cgroup) {
			record->resident_bytes += bytes;
			return;
		}
	}

	record = poolmem_record_add(tally->out, POOLMEM_RECORD_PAYER, sizeof(*record));
	if (record) {
		record->cgroup = cgroup;
		record->resident_bytes = bytes;
	}
}

void poolmem_report_payers(struct poolmem_backing *backing, struct poolmem_vector *out)
{
	struct tally tally = { out, out->length };
	const int err = poolmem_payers_visit(backing, add_bytes, &tally);

	out->err = out->err ?: err;
}
