// SPDX-License-Identifier: GPL-2.0-only
/* The tables that list, show and top share. A narrow screen cuts their last columns. */

#include "describe.h"
#include "holder.h"
#include "target.h"
#include "units.h"
#include "views.h"

#define ALWAYS(heading, key, cell)	{ heading, key, CELL_##cell, false }
#define IF_ANY(heading, key, cell)	{ heading, key, CELL_##cell, true }

static const struct column client_columns[] = {
	IF_ANY("POOL", "pool", NUMBER),
	ALWAYS("CLIENT", "id", NUMBER),
	ALWAYS("PID", "pid", NUMBER),
	ALWAYS("COMMAND", "command", TEXT),
	ALWAYS("DEEP", "deep_bytes", SIZE),
	IF_ANY("CHANGE", "change_bytes", CHANGE),
	ALWAYS("RETAINED", "retained_bytes", SIZE),
	ALWAYS("HELD", "held_bytes", SIZE),
	IF_ANY("INHERITED", "inherited_bytes", SIZE),
	ALWAYS("CACHED", "cached_bytes", SIZE),
	IF_ANY("RESERVED", "reserved_bytes", SIZE),
	ALWAYS("CHARGED", "charged_bytes", SIZE),
	ALWAYS("STATE", "state", TEXT),
	IF_ANY("AGE", "closed_ms", DURATION),
	ALWAYS("LABEL", "label", TEXT),
	ALWAYS("CGROUP", "cgroup", TEXT),
	{}
};

static const struct column channel_columns[] = {
	IF_ANY("POOL", "pool", NUMBER),
	ALWAYS("CHANNEL", "id", NUMBER),
	ALWAYS("NAME", "name", TEXT),
	ALWAYS("DEEP", "deep_bytes", SIZE),
	IF_ANY("CHANGE", "change_bytes", CHANGE),
	ALWAYS("RETAINED", "retained_bytes", SIZE),
	ALWAYS("HELD", "queued_bytes", SIZE),
	ALWAYS("QUEUED", "queued", NUMBER),
	ALWAYS("DEPTH", "depth", NUMBER),
	ALWAYS("DROPPED", "dropped", NUMBER),
	ALWAYS("SENT", "sent", NUMBER),
	ALWAYS("SENDERS", "senders", NUMBER),
	ALWAYS("RECEIVERS", "receivers", NUMBER),
	IF_ANY("TOPIC", "topic", NUMBER),
	IF_ANY("TAKEN", "taken_bytes", SIZE),
	IF_ANY("BOUND", "max_bytes", SIZE),
	IF_ANY("LANE", "lane", NUMBER),
	{}
};

static const struct column other_holder_columns[] = {
	IF_ANY("POOL", "pool", NUMBER),
	ALWAYS("HOLDER", "kind", TEXT),
	ALWAYS("ID", "id", NUMBER),
	IF_ANY("PID", "pid", NUMBER),
	IF_ANY("COMMAND", "command", TEXT),
	IF_ANY("NAME", "name", TEXT),
	ALWAYS("DEEP", "deep_bytes", SIZE),
	IF_ANY("CHANGE", "change_bytes", CHANGE),
	ALWAYS("RETAINED", "retained_bytes", SIZE),
	ALWAYS("HELD", "held_bytes", SIZE),
	IF_ANY("LABEL", "label", TEXT),
	{}
};

static const struct column account_columns[] = {
	IF_ANY("POOL", "pool", NUMBER),
	ALWAYS("ACCOUNT", "id", NUMBER),
	IF_ANY("INSIDE", "parent", NUMBER),
	ALWAYS("PID", "pid", NUMBER),
	ALWAYS("COMMAND", "command", TEXT),
	ALWAYS("CHARGED", "charged_bytes", SIZE),
	IF_ANY("CHANGE", "change_bytes", CHANGE),
	ALWAYS("PEAK", "peak_bytes", SIZE),
	IF_ANY("LIMIT", "limit_bytes", SIZE),
	IF_ANY("GUARANTEE", "guarantee_bytes", SIZE),
	IF_ANY("WAITERS", "waiters", NUMBER),
	ALWAYS("STATE", "state", TEXT),
	ALWAYS("LABEL", "label", TEXT),
	{}
};

const struct section sections[SECTIONS] = {
	{ "clients", client_columns, true },
	{ "channels", channel_columns, true },
	{ "other_holders", other_holder_columns, true },
	{ "accounts", account_columns, false },
};

const struct column subscriber_columns[] = {
	ALWAYS("SUBSCRIBER", "id", NUMBER),
	ALWAYS("TOPIC", "topic", NUMBER),
	ALWAYS("NAME", "name", TEXT),
	ALWAYS("PID", "pid", NUMBER),
	ALWAYS("COMMAND", "command", TEXT),
	ALWAYS("QUEUED", "queued", NUMBER),
	ALWAYS("DEPTH", "depth", NUMBER),
	ALWAYS("BACKLOG", "queued_bytes", SIZE),
	ALWAYS("TAKEN", "held_bytes", SIZE),
	IF_ANY("BOUND", "max_bytes", SIZE),
	ALWAYS("DROPPED", "dropped", NUMBER),
	IF_ANY("LOSSY", "drop_oldest", NUMBER),
	ALWAYS("LABEL", "label", TEXT),
	{}
};

const struct column end_columns[] = {
	ALWAYS("CHANNEL", "channel", NUMBER),
	ALWAYS("NAME", "name", TEXT),
	ALWAYS("END", "id", NUMBER),
	ALWAYS("ROLE", "role", TEXT),
	ALWAYS("PID", "pid", NUMBER),
	ALWAYS("COMMAND", "command", TEXT),
	ALWAYS("STATE", "state", TEXT),
	ALWAYS("LABEL", "label", TEXT),
	{}
};

const struct column payer_columns[] = {
	ALWAYS("RESIDENT", "resident_bytes", SIZE),
	ALWAYS("PAID BY CGROUP", "cgroup", TEXT),
	{}
};

const struct column refusal_columns[] = {
	ALWAYS("REFUSED", "count", NUMBER),
	ALWAYS("LAST", "bytes", SIZE),
	ALWAYS("AGO", "age_ms", DURATION),
	ALWAYS("REASON", "reason", TEXT),
	IF_ANY("CLIENT", "client", NUMBER),
	ALWAYS("PID", "pid", NUMBER),
	ALWAYS("COMMAND", "command", TEXT),
	ALWAYS("LABEL", "label", TEXT),
	{}
};

static const struct column pool_columns[] = {
	ALWAYS("POOL", "id", NUMBER),
	ALWAYS("NAME", "name", TEXT),
	ALWAYS("USED", "used_bytes", SIZE),
	ALWAYS("LARGEST HOLDER", "largest", TEXT),
	ALWAYS("CACHED", "cached_bytes", SIZE),
	ALWAYS("RESIDENT", "resident_bytes", SIZE),
	IF_ANY("FREE-RESIDENT", "free_resident_bytes", SIZE),
	IF_ANY("HELD-BACK", "held_back_bytes", SIZE),
	ALWAYS("PEAK", "peak_bytes", SIZE),
	ALWAYS("BUDGET", "budget_bytes", SIZE),
	IF_ANY("WAITERS", "waiters", NUMBER),
	{}
};

static void put_largest_holder(struct json_object *row, const struct json_object *pool)
{
	const struct json_object *largest = NULL;
	size_t i;

	for (i = 0; i < SECTIONS; i++) {
		const struct json_object *first =
			json_object_array_get_idx(get(pool, sections[i].key), 0);

		if (sections[i].has_holders && holder_bytes(first) > holder_bytes(largest))
			largest = first;
	}
	if (holder_bytes(largest)) {
		scoped_text name = holder_name(largest);
		scoped_text text = formatted("%s %s", human(holder_bytes(largest)), name);

		put_text(row, "largest", text);
	}
}

void print_pools(FILE *out, const struct json_object *pools, uint64_t limit)
{
	struct json_object *rows, *pool;

	if (!length_of(pools)) {
		fputs(sees_every_pool() ? "No pools.\n" :
		      "No pools whose files you can read, nor of your own. Root sees them all.\n",
		      out);
		return;
	}

	rows = new_list();
	for_each_item(pool, pools) {
		scoped_text name = pool_name(pool);
		struct json_object *row = NULL;

		json_object_deep_copy(get(pool, "totals"), &row, NULL);
		append(rows, must(row));
		put_number(row, "id", get_number(pool, "id"));
		put_text(row, "name", name);
		put_largest_holder(row, pool);
	}
	print_table(out, pool_columns, rows, limit);
	json_object_put(rows);
}

void print_pool_title(const struct json_object *pool)
{
	printf("Pool %s: ", get_text(pool, "id"));
	print_escaped(stdout, pool_name(pool));
	putchar('\n');
}
