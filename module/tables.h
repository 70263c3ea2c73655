/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TABLES_H
#define POOLMEM_TABLES_H

#include <linux/seq_file.h>

#include "types.h"

/* A way to print the records of a report. */
struct poolmem_table {
	const char *name;
	u32 type;		/* POOLMEM_RECORD_* */
	void (*print_row)(struct seq_file *seq, const void *record);
	const char *heading;
};

extern const struct poolmem_table poolmem_summary_table;

/* Ends with one that has no name. */
extern const struct poolmem_table poolmem_pool_tables[];

#endif
