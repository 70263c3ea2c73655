/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_RECORD_H
#define POOLMEM_REPORT_RECORD_H

#include "util/vector.h"

/* Appends a zeroed record with its header filled in, and returns it or NULL. */
static inline void *poolmem_record_add(struct poolmem_vector *out, u32 type, size_t length)
{
	struct poolmem_record *record = poolmem_vector_add(out, length);

	if (record) {
		record->type = type;
		record->length = length;
	}
	return record;
}

#endif
