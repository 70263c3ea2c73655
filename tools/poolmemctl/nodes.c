// SPDX-License-Identifier: GPL-2.0-only
/* Naming the nodes of the graph. */

#include "describe.h"
#include "holder.h"
#include "nodes.h"
#include "views.h"

struct json_object *describe_node(const struct graph *graph, uint32_t node)
{
	struct json_object *buffer;

	if (graph_is_holder(graph, node))
		return describe_holder(graph->vertices[node].holder);

	buffer = new_object();
	put_kind(buffer, POOLMEM_NODE_BUFFER);
	put_number(buffer, "offset", graph_node(graph, node)->id);
	return buffer;
}

char *node_name(const struct graph *graph, uint32_t node)
{
	struct json_object *holder;
	char *title;

	if (!graph_is_holder(graph, node))
		return formatted("buffer 0x%jx", (uintmax_t)graph_node(graph, node)->id);

	holder = describe_node(graph, node);
	title = holder_title(holder);
	json_object_put(holder);
	return title;
}

void print_graph_title(const struct graph *graph)
{
	struct json_object *pool = describe_identity(report_at(graph->report, POOL, 0));

	print_pool_title(pool);
	json_object_put(pool);
}

uint64_t graph_pool_id(const struct graph *graph)
{
	return ((const struct poolmem_pool_record *)report_at(graph->report, POOL, 0))->id;
}
