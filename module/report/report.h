/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_REPORT_H
#define POOLMEM_REPORT_REPORT_H

#include "pool/client.h"
#include "util/vector.h"

void poolmem_report_totals(struct poolmem_pool *pool, struct poolmem_totals *totals);

/* The caller keeps the client open. */
void poolmem_report_client(struct poolmem_client *client, struct poolmem_client_record *record);

/* Both append records to @out. Bit N of @types asks for those of type N. */
int __must_check poolmem_report_pool(struct poolmem_pool *pool, u32 types,
				     struct poolmem_vector *out);

/* The pools that the calling task may see through @asker; all of them if that is NULL. */
int __must_check poolmem_report_pools(const struct poolmem_client *asker,
				      struct poolmem_vector *out);

#endif
