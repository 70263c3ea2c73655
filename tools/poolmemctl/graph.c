// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deep sizes. Each can take a walk over the whole graph, so the shapes that are
 * common in large pools, trees and chains, are settled in one pass beforehand.
 */

#include "graph.h"

static uint64_t own_bytes(const struct graph *graph, uint32_t node)
{
	return graph_is_holder(graph, node) ? 0 : graph_node(graph, node)->shallow_bytes;
}

static void index_edges(struct graph *graph)
{
	uint32_t node, edge;

	for (node = 0; node < graph->count; node++)
		graph->vertices[node + 1].first_edge = graph->vertices[node].first_edge +
						       graph_node(graph, node)->edges;
	for (edge = 0; edge < report_count(graph->report, EDGE); edge++)
		graph->vertices[graph_edge_target(graph, edge)].holders++;
}

static void index_holders(struct graph *graph)
{
	uint32_t i;

	for (i = 0; i < report_count(graph->report, HOLDER); i++) {
		const struct poolmem_holder_record *holder = report_at(graph->report, HOLDER, i);
		const uint32_t node = graph_find_holder(graph, holder->kind, holder->id);

		if (node != POOLMEM_NO_NODE)
			graph->vertices[node].holder = holder;
	}
}

static void sort_topologically(struct graph *graph)
{
	scoped uint32_t *seen_holders = new_array(uint32_t, graph->count);
	uint32_t i, edge;

	for (i = 0; i < graph->count; i++)
		if (!graph->vertices[i].holders)
			graph->order[graph->ordered++] = i;
	for (i = 0; i < graph->ordered; i++) {
		for_each_edge(graph, graph->order[i], edge) {
			const uint32_t to = graph_edge_target(graph, edge);

			if (++seen_holders[to] == graph->vertices[to].holders)
				graph->order[graph->ordered++] = to;
		}
	}
}

/*
 * A node that dominates all that it reaches has a deep size equal to its retained size. That is
 * so if every edge from its dominator subtree ends deeper in the tree than the node itself.
 * A node with a single edge adds its own size to the deep size of its child.
 */
static void settle_simple_shapes(struct graph *graph)
{
	scoped uint32_t *depth = new_array(uint32_t, graph->count);
	scoped uint32_t *highest_end = new_array(uint32_t, graph->count);
	uint32_t i, edge;

	for (i = 0; i < graph->ordered; i++) {
		const uint32_t node = graph->order[i], above = graph_node(graph, node)->dominator;

		depth[node] = above == POOLMEM_NO_NODE ? 0 : depth[above] + 1;
		highest_end[node] = UINT32_MAX;
	}
	while (i--) {
		const uint32_t node = graph->order[i];
		const struct poolmem_node_record *record = graph_node(graph, node);
		struct vertex *vertex = &graph->vertices[node];
		uint64_t below = 0;

		for_each_edge(graph, node, edge) {
			const uint32_t to = graph_edge_target(graph, edge);

			highest_end[node] = MIN(highest_end[node], depth[to]);
			below = graph->vertices[to].deep;
		}
		if (record->dominator != POOLMEM_NO_NODE)
			highest_end[record->dominator] = MIN(highest_end[record->dominator],
							     highest_end[node]);

		vertex->is_closed = highest_end[node] > depth[node];
		if (vertex->is_closed)
			vertex->deep = record->retained_bytes;
		else if (record->edges == 1 && below)
			vertex->deep = own_bytes(graph, node) + below;
	}
}

void graph_build(struct graph *graph, const struct report *report)
{
	const uint32_t count = report_count(report, NODE);

	*graph = (struct graph){
		.report = report,
		.count = count,
		.order = new_array(uint32_t, count),
		.vertices = new_array(struct vertex, count + 1),
		.stack = new_array(uint32_t, count),
	};
	index_edges(graph);
	index_holders(graph);
	sort_topologically(graph);
	settle_simple_shapes(graph);
}

void graph_free(struct graph *graph)
{
	free(graph->order);
	free(graph->vertices);
	free(graph->stack);
}

static uint64_t walk_from(struct graph *graph, uint32_t start)
{
	uint32_t height = 0, edge;
	uint64_t bytes = 0;

	graph->vertices[start].walk = ++graph->walk;
	graph->stack[height++] = start;
	while (height) {
		const uint32_t node = graph->stack[--height];

		if (graph->vertices[node].is_closed) {
			bytes += graph->vertices[node].deep;
			continue;
		}
		bytes += own_bytes(graph, node);
		for_each_edge(graph, node, edge) {
			const uint32_t to = graph_edge_target(graph, edge);

			if (graph->vertices[to].walk != graph->walk)
				graph->stack[height++] = to;
			graph->vertices[to].walk = graph->walk;
		}
	}
	return bytes;
}

uint64_t graph_deep_bytes(struct graph *graph, uint32_t node)
{
	if (!graph->vertices[node].deep)
		graph->vertices[node].deep = walk_from(graph, node);
	return graph->vertices[node].deep;
}

uint32_t graph_find(const struct graph *graph, uint32_t kind, uint64_t id)
{
	uint32_t low = 0, high = graph->count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;
		const struct poolmem_node_record *node = graph_node(graph, middle);

		if (node->kind < kind || (node->kind == kind && node->id <= id))
			low = middle + 1;
		else
			high = middle;
	}
	return low && graph_node(graph, low - 1)->kind == kind ? low - 1 : POOLMEM_NO_NODE;
}

uint32_t graph_find_holder(const struct graph *graph, uint32_t kind, uint64_t id)
{
	const uint32_t node = graph_find(graph, kind, id);

	return node != POOLMEM_NO_NODE && graph_node(graph, node)->id == id ? node :
									      POOLMEM_NO_NODE;
}
