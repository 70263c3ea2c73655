// SPDX-License-Identifier: GPL-2.0-only
/* The text of the debugfs files. Sizes are in bytes. */

#include <linux/string_helpers.h>

#include "tables.h"

static const char * const list_names[] = POOLMEM_LIST_NAMES;

/* Users' text comes last in its row, quoted, with all but printable ASCII escaped. */
static void print_text(struct seq_file *seq, const char *text)
{
	seq_puts(seq, " \"");
	seq_escape_str(seq, text, ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\"\\");
	seq_putc(seq, '"');
}

static void print_owner(struct seq_file *seq, const struct poolmem_owner *owner)
{
	seq_printf(seq, " %7d", owner->pid);
	print_text(seq, owner->command);
	print_text(seq, owner->label);
	seq_putc(seq, '\n');
}

static void print_path(struct seq_file *seq, const struct poolmem_pool_record *pool)
{
	if (pool->path[0])
		print_text(seq, pool->path);
	else
		seq_puts(seq, " (anonymous)");
	seq_puts(seq, pool->flags & POOLMEM_POOL_DELETED ? " (deleted)\n" : "\n");
}

static void print_summary(struct seq_file *seq, const void *record)
{
	const struct poolmem_pool_record *pool = record;
	const struct poolmem_totals *totals = &pool->totals;

	seq_printf(seq, "%5llu %7llu %9llu %12llu %12llu %12llu %13llu", pool->id, totals->clients,
		   totals->buffers, totals->used_bytes, totals->cached_bytes,
		   totals->resident_bytes, totals->budget_bytes);
	print_path(seq, pool);
}

#define TOTAL(field) { #field, offsetof(struct poolmem_totals, field) }

static void print_totals(struct seq_file *seq, const void *record)
{
	static const struct {
		const char *name;
		size_t offset;
	} fields[] = {
		TOTAL(used_bytes), TOTAL(cached_bytes), TOTAL(resident_bytes), TOTAL(peak_bytes),
		TOTAL(budget_bytes), TOTAL(reserved_bytes), TOTAL(held_back_bytes),
		TOTAL(metadata_bytes), TOTAL(buffers), TOTAL(allocations), TOTAL(frees),
		TOTAL(failures), TOTAL(ioctls), TOTAL(recalls), TOTAL(trims), TOTAL(trimmed_bytes),
		TOTAL(trim_ns), TOTAL(reclaimed_buffers), TOTAL(reclaimed_bytes), TOTAL(clients),
		TOTAL(caches), TOTAL(channels), TOTAL(links), TOTAL(chunks), TOTAL(waiters),
		TOTAL(lanes), TOTAL(lane_messages),
	};
	const struct poolmem_pool_record *pool = record;
	unsigned int i;

	seq_printf(seq, "%-18s", "name");
	print_path(seq, pool);
	seq_printf(seq, "%-18s %s\n", "size_classes",
		   pool->flags & POOLMEM_POOL_CLASSIC ? "classic" : "fine");
	seq_printf(seq, "%-18s %s\n", "trimming",
		   pool->flags & POOLMEM_POOL_NO_TRIM ? "off" : "on");
	seq_printf(seq, "%-18s %u\n", "page_bytes", POOLMEM_PAGE_SIZE);
	seq_printf(seq, "%-18s %u\n", "chunk_bytes", POOLMEM_CHUNK_SIZE);
	seq_printf(seq, "%-18s %llu\n", "range_bytes", pool->range);
	seq_printf(seq, "%-18s %u\n", "max_arenas", pool->arenas);
	for (i = 0; i < ARRAY_SIZE(fields); i++)
		seq_printf(seq, "%-18s %llu\n", fields[i].name,
			   *(const u64 *)((const void *)&pool->totals + fields[i].offset));
}

static void print_arena(struct seq_file *seq, const void *record)
{
	static const char * const kinds[] = { "tiny", "small", "normal", "huge" };
	const struct poolmem_arena_record *arena = record;
	unsigned int kind;

	for (kind = 0; kind < POOLMEM_KINDS; kind++) {
		if ((kind == POOLMEM_KIND_HUGE) != (arena->index == POOLMEM_ARENA_HUGE))
			continue;
		if (kind == POOLMEM_KIND_HUGE)
			seq_printf(seq, "%5s %7s %12llu", "-", "-", arena->allocated_bytes);
		else if (kind == POOLMEM_KIND_TINY)
			seq_printf(seq, "%5u %7u %12llu", arena->index, arena->threads,
				   arena->allocated_bytes);
		else
			seq_printf(seq, "%26s", "");
		seq_printf(seq, " %-6s %12llu %12llu %10llu\n", kinds[kind],
			   arena->allocations[kind], arena->frees[kind],
			   arena->allocations[kind] - arena->frees[kind]);
	}
}

static void print_lists(struct seq_file *seq, const void *record)
{
	const struct poolmem_arena_record *arena = record;
	unsigned int list;

	if (arena->index == POOLMEM_ARENA_HUGE)
		return;

	seq_printf(seq, "%5u", arena->index);
	for (list = 0; list < POOLMEM_LISTS; list++)
		seq_printf(seq, " %12u", arena->chunks[list]);
	seq_putc(seq, '\n');
}

static void print_chunk(struct seq_file *seq, const void *record)
{
	const struct poolmem_chunk_record *chunk = record;

	seq_printf(seq, "%7llu %#13llx %5u %-5s %4u%% %9u\n", chunk->ordinal, chunk->offset,
		   chunk->arena, list_names[chunk->list], chunk->usage, chunk->free_bytes);
}

static void print_huge(struct seq_file *seq, const void *record)
{
	const struct poolmem_huge_record *huge = record;

	seq_printf(seq, "%#13llx %13llu\n", huge->offset, huge->bytes);
}

static void print_class(struct seq_file *seq, const void *record)
{
	const struct poolmem_class_record *class = record;

	seq_printf(seq, "%5u %9u %-4s %5u %5u %8llu %10llu %10llu\n", class->arena, class->size,
		   class->slots > 1 ? "slab" : "run", class->pages, class->slots, class->spans,
		   class->buffers, class->spans * class->slots - class->buffers);
}

static void print_client(struct seq_file *seq, const void *record)
{
	const struct poolmem_client_record *client = record;
	const char *state = client->flags & POOLMEM_CLIENT_READ_ONLY ? "read" : "write";

	seq_printf(seq, "%6llu %7llu %-6s %6u %9llu %12llu %12llu %12llu %12llu", client->id,
		   client->account, client->flags & POOLMEM_CLIENT_CLOSED ? "closed" : state,
		   client->caches, client->held_buffers, client->held_bytes, client->cached_bytes,
		   client->reserved_bytes, client->charged_bytes);
	print_owner(seq, &client->owner);
}

static void print_account(struct seq_file *seq, const void *record)
{
	const struct poolmem_account_record *account = record;

	seq_printf(seq, "%7llu %6llu %7u %7u %12llu %12llu %12llu %12llu", account->id,
		   account->parent, account->clients, account->waiters, account->charged_bytes,
		   account->peak_bytes, account->limit, account->guarantee);
	print_owner(seq, &account->owner);
}

static void print_channel(struct seq_file *seq, const void *record)
{
	const struct poolmem_channel_record *channel = record;

	seq_printf(seq, "%7llu %7u %9u %5u %6u %12llu %10llu %10llu %10llu", channel->id,
		   channel->senders, channel->receivers, channel->depth, channel->queued,
		   channel->queued_bytes, channel->sent, channel->received, channel->dropped);
	print_text(seq, channel->name);
	seq_putc(seq, '\n');
}

static void print_subscriber(struct seq_file *seq, const void *record)
{
	const struct poolmem_channel_record *queue = record;

	if (!queue->topic)
		return;
	seq_printf(seq, "%7llu %7llu %6u %12llu %12llu %12llu %10llu", queue->id, queue->topic,
		   queue->queued, queue->queued_bytes, queue->held_bytes, queue->max_bytes,
		   queue->dropped);
	print_owner(seq, &queue->owner);
}

static void print_end(struct seq_file *seq, const void *record)
{
	const struct poolmem_end_record *end = record;

	seq_printf(seq, "%7llu %5llu %-7s %6llu", end->channel, end->id,
		   end->flags & POOLMEM_END_SEND ? "send" : "receive", end->client);
	print_owner(seq, &end->owner);
}

static void print_holder(struct seq_file *seq, const void *record)
{
	static const char * const kinds[] = POOLMEM_NODE_NAMES;
	const struct poolmem_holder_record *holder = record;

	seq_printf(seq, "%-7s %7llu %13llu", kinds[holder->kind], holder->id, holder->held_bytes);
	print_owner(seq, &holder->owner);
}

const struct poolmem_table poolmem_summary_table = {
	"summary", POOLMEM_RECORD_POOL, print_summary,
	" pool clients   buffers         used       cached     resident        budget name\n",
};

const struct poolmem_table poolmem_pool_tables[] = {
	{ "totals", POOLMEM_RECORD_POOL, print_totals, "" },
	{ "arenas", POOLMEM_RECORD_ARENA, print_arena,
	  "arena threads    allocated kind    allocations        frees     active\n" },
	{ "lists", POOLMEM_RECORD_ARENA, print_lists,
	  "arena   qInit:0-25    q000:1-50   q025:25-75  q050:50-100  q075:75-100     q100:100\n" },
	{ "chunks", POOLMEM_RECORD_CHUNK, print_chunk,
	  "  chunk        offset arena list  usage      free\n" },
	{ "huge", POOLMEM_RECORD_HUGE, print_huge, "       offset          size\n" },
	{ "slabs", POOLMEM_RECORD_CLASS, print_class,
	  "arena      size kind pages slots    count used_slots free_slots\n" },
	{ "clients", POOLMEM_RECORD_CLIENT, print_client,
	  "client account state  caches   buffers         held       cached     reserved      charged     pid command label\n" },
	{ "accounts", POOLMEM_RECORD_ACCOUNT, print_account,
	  "account parent clients waiters      charged         peak        limit    guarantee     pid command label\n" },
	{ "channels", POOLMEM_RECORD_CHANNEL, print_channel,
	  "channel senders receivers depth queued        bytes       sent   received    dropped name\n" },
	{ "subscribers", POOLMEM_RECORD_CHANNEL, print_subscriber,
	  "channel   topic queued        bytes         held    max_bytes    dropped     pid command label\n" },
	{ "ends", POOLMEM_RECORD_END, print_end,
	  "channel   end side    client     pid command label\n" },
	{ "holders", POOLMEM_RECORD_HOLDER, print_holder,
	  "holder       id          held     pid command label\n" },
	{}
};
