// SPDX-License-Identifier: GPL-2.0-only
/* Counting and listing the paths from holders to a buffer. */

#include "paths.h"

void paths_count(struct paths *paths, const struct graph *graph, uint32_t goal)
{
	uint64_t *counts = new_array(uint64_t, graph->count);
	uint32_t i, edge;

	for (i = graph->ordered; i--;) {
		const uint32_t node = graph->order[i];

		counts[node] = node == goal;
		for_each_edge(graph, node, edge)
			if (__builtin_add_overflow(counts[node],
						   counts[graph_edge_target(graph, edge)],
						   &counts[node]))
				counts[node] = UINT64_MAX;
	}
	*paths = (struct paths){
		.graph = graph,
		.goal = goal,
		.counts = counts,
		.nodes = new_array(uint32_t, graph->count),
		.next_edges = new_array(uint32_t, graph->count),
	};
}

void paths_free(struct paths *paths)
{
	free(paths->counts);
	free(paths->nodes);
	free(paths->next_edges);
}

static void extend(struct paths *paths, uint32_t node)
{
	paths->nodes[paths->length] = node;
	paths->next_edges[paths->length++] = paths->graph->vertices[node].first_edge;
}

void paths_start(struct paths *paths, uint32_t holder)
{
	paths->length = 0;
	extend(paths, holder);
}

bool paths_next(struct paths *paths)
{
	while (paths->length) {
		const uint32_t last = paths->length - 1;
		uint32_t to;

		if (paths->next_edges[last] == graph_edges_end(paths->graph, paths->nodes[last])) {
			paths->length--;
			continue;
		}
		to = graph_edge_target(paths->graph, paths->next_edges[last]++);
		if (paths->counts[to])
			extend(paths, to);
		if (paths->counts[to] && to == paths->goal)
			return true;
	}
	return false;
}
