/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_TREE_H
#define POOLMEMCTL_TREE_H

#include "graph.h"

/*
 * A line of the dominator tree, in reading order. Level 0 has the holders,
 * and one row for the buffers that no single holder dominates.
 */
struct tree_row {
	enum { ROW_NODE, ROW_SHARED, ROW_LEFT_OUT } kind;
	uint32_t level;
	uint32_t node;		/* ROW_NODE */
	uint32_t count;		/* ROW_SHARED: its branches; ROW_LEFT_OUT: those left out */
	uint64_t retained_bytes;
};

struct tree_limits {
	uint64_t holders;	/* rows at level 0 */
	uint64_t branches;	/* rows directly under another */
	uint64_t depth;		/* the last level */
	uint64_t min_bytes;
};

/* Returns the rows, largest first among siblings, to free(). */
struct tree_row *tree_rows(const struct graph *graph, const struct tree_limits *limits,
			   size_t *count);

#endif
