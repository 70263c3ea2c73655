// SPDX-License-Identifier: GPL-2.0-only
/* The graph in Graphviz's language. */

#include "dot.h"
#include "nodes.h"
#include "text.h"
#include "units.h"

static void print_node(const struct graph *graph, uint32_t node)
{
	const struct poolmem_node_record *record = graph_node(graph, node);
	scoped_text name = node_name(graph, node);
	scoped_text label = text_for_dot(name);
	const char *style = "";

	if (graph_is_holder(graph, node))
		style = ", style=\"rounded,filled\", fillcolor=lightblue";
	else if (record->dominator == POOLMEM_NO_NODE)
		style = ", style=filled, fillcolor=khaki, xlabel=shared";
	printf("\tn%u [label=\"%s\\nshallow %s, retained %s\"%s];\n", node, label,
	       human(record->shallow_bytes), human(record->retained_bytes), style);
}

static void print_edges(const struct graph *graph, uint32_t node, const bool *chosen)
{
	uint32_t edge, others = 0;

	for_each_edge(graph, node, edge) {
		if (chosen[graph_edge_target(graph, edge)])
			printf("\tn%u -> n%u;\n", node, graph_edge_target(graph, edge));
		else
			others++;
	}
	if (others) {
		printf("\tmore%u [label=\"%u more\", shape=plain];\n", node, others);
		printf("\tn%u -> more%u [style=dashed];\n", node, node);
	}
}

void print_dot(const struct graph *graph, const bool *chosen)
{
	uint32_t node, shown = 0;

	puts("digraph poolmem {\n\trankdir=LR;\n\tnode [shape=box];");
	for (node = 0; node < graph->count; node++) {
		if (chosen[node]) {
			print_node(graph, node);
			print_edges(graph, node, chosen);
			shown++;
		}
	}
	printf("\tlabel=\"Pool %ju: %u of %u holders and buffers\";\n}\n",
	       (uintmax_t)graph_pool_id(graph), shown, graph->count);
}
