// SPDX-License-Identifier: GPL-2.0-only
/* Naming the nodes of the graph. */

#include "describe.h"
#include "holder.h"
#include "nodes.h"
#include "views.h"

static int compare_client(const void *id, const void *record)
{
	return descending(((const struct poolmem_client_record *)record)->id, *(const __u64 *)id);
}

static struct json_object *describe_with_inheritance(const struct report *report,
						     const struct poolmem_holder_record *holder)
{
	const struct pm_records *clients = &report->groups[POOLMEM_RECORD_CLIENT];
	struct json_object *object = describe_holder(holder);
	const struct poolmem_client_record *client = NULL;

	if (holder->kind == POOLMEM_NODE_CLIENT && clients->count)
		client = bsearch(&holder->id, clients->first, clients->count, clients->length,
				 compare_client);
	if (client && client->inherited_bytes) {
		put_number(object, "held_bytes", client->held_bytes);
		put_number(object, "inherited_bytes", client->inherited_bytes);
	}
	return object;
}

struct json_object *describe_node(const struct graph *graph, uint32_t node)
{
	struct json_object *buffer;

	if (graph_is_holder(graph, node))
		return describe_with_inheritance(graph->report, graph->vertices[node].holder);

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
