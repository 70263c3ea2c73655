/* SPDX-License-Identifier: MIT */
#ifndef PM_GRAPH_H
#define PM_GRAPH_H

#include "records.h"

#pragma GCC visibility push(hidden)

/* A holder, or a buffer in use. The fields are those of struct poolmem_node_record. */
struct pm_node {
	uint64_t id;
	uint64_t shallow_bytes;
	uint64_t retained_bytes;
	uint32_t kind;
	uint32_t dominator;
	uint32_t first_edge;	/* its edges end where the next node's begin */
	uint32_t in_degree;	/* how many nodes hold it */
};

/* Who holds what. The nodes are in order of kind and then id. */
struct pm_graph {
	uint32_t count;
	struct pm_node *nodes;	/* with one more at the end, for its first_edge */
	uint32_t *targets;	/* the node that each edge leads to */
};

#define pm_for_each_edge(graph, node, edge) \
	for (uint32_t edge = (graph)->nodes[node].first_edge; \
	     edge < (graph)->nodes[(node) + 1].first_edge; edge++)

/* Fills in all but the dominators and retained sizes. Free the graph even if this fails. */
int pm_graph_build(struct pm_graph *graph, const struct pm_records groups[POOLMEM_RECORD_TYPES]);
void pm_graph_free(struct pm_graph *graph);

#pragma GCC visibility pop

#endif
