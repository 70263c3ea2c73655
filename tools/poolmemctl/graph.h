/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_GRAPH_H
#define POOLMEMCTL_GRAPH_H

#include "report.h"

/* Who holds what, over a report's nodes and edges. */
struct graph {
	const struct report *report;
	uint32_t count;
	uint32_t ordered;	/* below @count only if a busy pool showed a false cycle */
	uint32_t *order;	/* holders before what they hold */
	struct vertex *vertices;
	uint32_t *stack;
	uint32_t walk;
};

struct vertex {
	const struct poolmem_holder_record *holder;	/* NULL for a buffer */
	uint64_t deep;		/* 0 until it is known */
	uint32_t first_edge;	/* its edges end where the next vertex's begin */
	uint32_t holders;
	uint32_t walk;		/* the last walk that visited it */
	bool is_closed;		/* it dominates all that it reaches */
};

void graph_build(struct graph *graph, const struct report *report);
void graph_free(struct graph *graph);
uint64_t graph_deep_bytes(struct graph *graph, uint32_t node);

/* The last node that is not after (@kind, @id), if it is of that kind; else POOLMEM_NO_NODE. */
uint32_t graph_find(const struct graph *graph, uint32_t kind, uint64_t id);

/* Exactly that holder, or POOLMEM_NO_NODE. */
uint32_t graph_find_holder(const struct graph *graph, uint32_t kind, uint64_t id);

static inline const struct poolmem_node_record *graph_node(const struct graph *graph, uint32_t node)
{
	return report_at(graph->report, NODE, node);
}

static inline bool graph_is_holder(const struct graph *graph, uint32_t node)
{
	return graph_node(graph, node)->kind != POOLMEM_NODE_BUFFER;
}

static inline uint32_t graph_edge_target(const struct graph *graph, uint32_t edge)
{
	return ((const struct poolmem_edge_record *)report_at(graph->report, EDGE, edge))->to;
}

static inline uint32_t graph_edges_end(const struct graph *graph, uint32_t node)
{
	return graph->vertices[node + 1].first_edge;
}

#define for_each_edge(graph, node, edge) \
	for (edge = (graph)->vertices[node].first_edge; edge < graph_edges_end(graph, node); edge++)

#endif
