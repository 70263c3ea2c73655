// SPDX-License-Identifier: GPL-2.0-only
/* Naming the nodes of the graph. */

#include "describe.h"
#include "nodes.h"
#include "views.h"

static int compare_client(const void *id, const void *record)
{
	return descending(((const struct poolmem_client_record *)record)->id, *(const __u64 *)id);
}

static int compare_channel(const void *id, const void *record)
{
	return descending(((const struct poolmem_channel_record *)record)->id, *(const __u64 *)id);
}

/* NULL for a holder that came while the report was being taken. */
static const void *find_record(const struct graph *graph, unsigned int type, __u64 id,
			       int (*compare)(const void *, const void *))
{
	const struct record_group *group = &graph->report->groups[type];

	return group->count ? bsearch(&id, group->first, group->count, group->length, compare) :
			      NULL;
}

struct json_object *describe_node(const struct graph *graph, uint32_t node)
{
	const struct poolmem_node_record *record = graph_node(graph, node);
	const struct poolmem_channel_record *channel;
	const struct poolmem_client_record *client;
	struct json_object *object = new_object();

	if (record->kind == POOLMEM_NODE_BUFFER) {
		put_text(object, "kind", "buffer");
		put_number(object, "offset", record->id);
		return object;
	}

	put_text(object, "kind", record->kind == POOLMEM_NODE_CLIENT ? "client" : "channel");
	put_number(object, "id", record->id);
	if (record->kind == POOLMEM_NODE_CLIENT) {
		client = find_record(graph, POOLMEM_RECORD_CLIENT, record->id, compare_client);
		if (client)
			put_owner(object, &client->owner);
	} else {
		channel = find_record(graph, POOLMEM_RECORD_CHANNEL, record->id, compare_channel);
		put_text(object, "name", channel && channel->name[0] ? channel->name : NULL);
	}
	return object;
}

char *node_name(const struct graph *graph, uint32_t node)
{
	const uintmax_t id = graph_node(graph, node)->id;
	struct json_object *holder;
	scoped_text name = NULL;
	bool has_owner;

	if (node >= graph->first_buffer)
		return formatted("buffer 0x%jx", id);

	holder = describe_node(graph, node);
	name = holder_name(holder);
	has_owner = get(holder, "command");
	json_object_put(holder);
	return has_owner ? formatted("client %ju %s", id, name) : formatted("%s", name);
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
