/* SPDX-License-Identifier: GPL-2.0-only */
/* A pool's graph, as poolmem_report() gives it. */
#ifndef SELFTESTS_RECORDS_H
#define SELFTESTS_RECORDS_H

#include "common.h"

struct graph {
	struct poolmem_node_record *nodes;	/* to free() */
	struct poolmem_edge_record *edges;
	uint32_t node_count, edge_count;
};

static inline struct graph graph_of(struct poolmem *pool)
{
	size_t length;
	struct graph graph = { .nodes = poolmem_report(pool, POOLMEM_RECORDS_DERIVED, &length) };
	const void *end = (void *)graph.nodes + length;

	require(graph.nodes);
	while ((void *)&graph.nodes[graph.node_count] < end &&
	       graph.nodes[graph.node_count].record.type == POOLMEM_RECORD_NODE)
		graph.node_count++;
	graph.edges = (void *)&graph.nodes[graph.node_count];
	graph.edge_count = (end - (void *)graph.edges) / sizeof(*graph.edges);
	return graph;
}

static inline const struct poolmem_node_record *node_in(const struct graph *graph, uint32_t kind,
							uint64_t id)
{
	uint32_t i;

	for (i = 0; i < graph->node_count; i++)
		if (graph->nodes[i].kind == kind && graph->nodes[i].id == id)
			return &graph->nodes[i];
	return NULL;
}

#endif
