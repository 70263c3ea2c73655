// SPDX-License-Identifier: GPL-2.0-only
/* A pool, with its holders and accounts, as a document. */

#include <errno.h>

#include "cgroup.h"
#include "describe.h"
#include "fields.h"
#include "graph.h"
#include "holder.h"

struct json_object *describe_identity(const struct poolmem_pool_record *record)
{
	struct json_object *pool = new_object();

	put_number(pool, "id", record->id);
	put_text(pool, "path", record->path[0] ? record->path : NULL);
	put_flag(pool, "deleted", record->flags & POOLMEM_POOL_DELETED);
	put_flag(pool, "classic", record->flags & POOLMEM_POOL_CLASSIC);
	put_flag(pool, "no_trim", record->flags & POOLMEM_POOL_NO_TRIM);
	put_flag(pool, "preallocated", record->flags & POOLMEM_POOL_PREALLOCATE);
	return pool;
}

static struct json_object *describe_totals(const struct poolmem_pool_record *record)
{
	const uint64_t allocated = record->totals.used_bytes + record->totals.cached_bytes;
	struct json_object *totals = new_object();

	put_fields(totals, pool_fields, record);
	/* A lower bound: allocated pages that were never touched are not resident. */
	put_number(totals, "free_resident_bytes",
		   MAX(record->totals.resident_bytes, allocated) - allocated);
	return totals;
}

static void put_graph_sizes(struct json_object *holder, struct graph *graph, uint32_t kind)
{
	const uint32_t node = graph_find_holder(graph, kind, get_number(holder, "id"));

	if (node == POOLMEM_NO_NODE)
		return;
	put_number(holder, "deep_bytes", graph_deep_bytes(graph, node));
	put_number(holder, "retained_bytes", graph_node(graph, node)->retained_bytes);
}

static struct json_object *describe_client(const void *record, struct graph *graph)
{
	const struct poolmem_client_record *client = record;
	const bool closed = client->flags & POOLMEM_CLIENT_CLOSED;
	scoped_text cgroup = closed ? NULL : cgroup_of(client->owner.pid);
	struct json_object *object = new_object();

	put_kind(object, POOLMEM_NODE_CLIENT);
	put_fields(object, client_fields, client);
	put_graph_sizes(object, graph, POOLMEM_NODE_CLIENT);
	put_text(object, "state", closed ? "closed" :
		 client->flags & POOLMEM_CLIENT_READ_ONLY ? "read" : "write");
	put_owner(object, &client->owner);
	put_text(object, "cgroup", cgroup);
	return object;
}

static struct json_object *describe_channel(const void *record, struct graph *graph)
{
	const struct poolmem_channel_record *channel = record;
	struct json_object *object = new_object();

	put_kind(object, POOLMEM_NODE_CHANNEL);
	put_fields(object, channel_fields, channel);
	put_graph_sizes(object, graph, POOLMEM_NODE_CHANNEL);
	put_flag(object, "drop_oldest", channel->flags & POOLMEM_CHANNEL_DROP_OLDEST);
	put_flag(object, "persist", channel->flags & POOLMEM_CHANNEL_PERSIST);
	put_flag(object, "broadcast", channel->flags & POOLMEM_CHANNEL_BROADCAST);
	put_flag(object, "service", channel->flags & POOLMEM_CHANNEL_SERVICE);
	put_flag(object, "lane", channel->flags & POOLMEM_CHANNEL_HAS_LANE);
	put_text(object, "name", channel->name[0] ? channel->name : NULL);
	return object;
}

/* Returns NULL for a channel that is no subscriber's queue. */
static struct json_object *describe_subscriber(const void *record,
					       struct graph *graph __attribute__((unused)))
{
	const struct poolmem_channel_record *queue = record;
	struct json_object *object;

	if (!queue->topic)
		return NULL;
	object = new_object();
	put_fields(object, subscriber_fields, queue);
	put_flag(object, "drop_oldest", queue->flags & POOLMEM_CHANNEL_DROP_OLDEST);
	put_text(object, "name", queue->name[0] ? queue->name : NULL);
	put_owner(object, &queue->owner);
	return object;
}

static struct json_object *describe_account(const void *record,
					    struct graph *graph __attribute__((unused)))
{
	const struct poolmem_account_record *account = record;
	struct json_object *object = new_object();

	put_text(object, "kind", "account");
	put_fields(object, account_fields, account);
	put_text(object, "state", account->clients ? "live" : "dead");
	put_owner(object, &account->owner);
	return object;
}

/* Returns NULL for the kinds that have a record type, and so a list, of their own. */
static struct json_object *describe_other(const void *record, struct graph *graph)
{
	const struct poolmem_holder_record *holder = record;
	struct json_object *object;

	if (holder->kind == POOLMEM_NODE_CLIENT || holder->kind == POOLMEM_NODE_CHANNEL)
		return NULL;
	object = describe_holder(holder);
	put_fields(object, holder_fields, holder);
	put_graph_sizes(object, graph, holder->kind);
	return object;
}

static struct json_object *describe_all(struct graph *graph, unsigned int type,
					struct json_object *(*one)(const void *, struct graph *))
{
	const struct pm_records *group = &graph->report->groups[type];
	struct json_object *list = new_list();
	uint32_t i;

	for (i = 0; i < group->count; i++) {
		struct json_object *object = one(pm_record_at(group, i), graph);

		if (object)
			append(list, object);
	}
	sort_holders(list);
	return list;
}

static int compare_payers(const void *left, const void *right)
{
	return descending(get_number(*(void *const *)left, "resident_bytes"),
			  get_number(*(void *const *)right, "resident_bytes"));
}

struct json_object *describe_payers(const struct report *report)
{
	struct json_object *list = new_list();

	for (uint32_t i = 0; i < report_count(report, PAYER); i++) {
		const struct poolmem_payer_record *payer = report_at(report, PAYER, i);
		scoped_text cgroup = cgroup_with_inode(payer->cgroup);
		struct json_object *object = append(list, new_object());

		put_number(object, "id", payer->cgroup);
		put_text(object, "cgroup", cgroup);
		put_number(object, "resident_bytes", payer->resident_bytes);
	}
	json_object_array_sort(list, compare_payers);
	return list;
}

static struct json_object *describe_refusals(const struct report *report)
{
	struct json_object *list = new_list();

	for (uint32_t i = 0; i < report_count(report, REFUSAL); i++) {
		const struct poolmem_refusal_record *refusal = report_at(report, REFUSAL, i);
		struct json_object *object = new_object();

		put_fields(object, refusal_fields, refusal);
		put_text(object, "reason", refusal->error == ETIMEDOUT ? "timed out" : "no memory");
		put_owner(object, &refusal->owner);
		append(list, object);
	}
	return list;
}

struct json_object *describe_pool(const struct report *report)
{
	struct json_object *pool = describe_identity(report_at(report, POOL, 0));
	struct graph graph;

	graph_build(&graph, report);
	put(pool, "totals", describe_totals(report_at(report, POOL, 0)));
	put(pool, "clients", describe_all(&graph, POOLMEM_RECORD_CLIENT, describe_client));
	put(pool, "channels", describe_all(&graph, POOLMEM_RECORD_CHANNEL, describe_channel));
	put(pool, "subscribers", describe_all(&graph, POOLMEM_RECORD_CHANNEL, describe_subscriber));
	put(pool, "other_holders", describe_all(&graph, POOLMEM_RECORD_HOLDER, describe_other));
	put(pool, "accounts", describe_all(&graph, POOLMEM_RECORD_ACCOUNT, describe_account));
	put(pool, "refusals", describe_refusals(report));
	graph_free(&graph);
	return pool;
}

char *pool_name(const struct json_object *pool)
{
	return formatted("%s%s", get(pool, "path") ? get_text(pool, "path") : "(anonymous)",
			 get_number(pool, "deleted") ? " (deleted)" : "");
}
