// SPDX-License-Identifier: MIT
/*
 * From holder, buffer and reference records to a graph.
 *
 * Cached buffers are left out. So are references whose holder or buffer is missing, which
 * happens when the pool changes while the kernel takes the report.
 */

#include <stdlib.h>

#include "../core/util.h"
#include "graph.h"

/* The holder or the buffer records, and the node that each of them became. */
struct index {
	const struct pm_records *records;
	uint64_t (*key_of)(const void *record);		/* the records are sorted by this */
	uint32_t *nodes;
	uint32_t last_found;
};

struct builder {
	struct pm_graph *graph;
	struct index holders, buffers;
	const struct pm_records *references;
};

static uint64_t holder_key(const void *record)
{
	return ((const struct poolmem_holder_record *)record)->key;
}

static uint64_t buffer_key(const void *record)
{
	return ((const struct poolmem_buffer_record *)record)->offset;
}

/* Returns the place of the record's node number, or NULL if there is no such record. */
static uint32_t *look_up(struct index *index, uint64_t key)
{
	uint32_t low = 0, high = index->records->count;

	/*
	 * A binary search. References mostly come in the order of the records, so its first
	 * two probes are the last hit and the record after that.
	 */
	for (uint32_t step = 0; low < high; step++) {
		const uint32_t guess = index->last_found + step;
		const uint32_t at = step < 2 && guess >= low && guess < high ?
					    guess : low + (high - low) / 2;
		const uint64_t found = index->key_of(pm_record_at(index->records, at));

		if (found == key) {
			index->last_found = at;
			return &index->nodes[at];
		}
		if (found < key)
			low = at + 1;
		else
			high = at;
	}
	return NULL;
}

static uint32_t node_of(struct index *index, uint64_t key)
{
	const uint32_t *node = look_up(index, key);

	return node ? *node : POOLMEM_NO_NODE;
}

static void mark_cached(struct builder *builder)
{
	for (uint32_t i = 0; i < builder->references->count; i++) {
		const struct poolmem_reference_record *reference =
			pm_record_at(builder->references, i);
		uint32_t *node = reference->kind == POOLMEM_REFERENCE_CACHED ?
					 look_up(&builder->buffers, reference->to) : NULL;

		if (node)
			*node = POOLMEM_NO_NODE;
	}
}

static uint32_t add_node(struct pm_graph *graph, uint32_t kind, uint64_t id, uint64_t bytes)
{
	graph->nodes[graph->count] =
		(struct pm_node){ .kind = kind, .id = id, .shallow_bytes = bytes };
	return graph->count++;
}

static void add_buffers(struct builder *builder)
{
	const struct index *buffers = &builder->buffers;

	for (uint32_t i = 0; i < buffers->records->count; i++) {
		const struct poolmem_buffer_record *buffer = pm_record_at(buffers->records, i);

		if (buffers->nodes[i] != POOLMEM_NO_NODE)
			buffers->nodes[i] = add_node(builder->graph, POOLMEM_NODE_BUFFER,
						     buffer->offset, buffer->bytes);
	}
}

static void add_holder(struct builder *builder, const struct poolmem_holder_record *holder)
{
	uint32_t *node = look_up(&builder->holders, holder->key);

	if (node)
		*node = add_node(builder->graph, holder->kind, holder->id, 0);
}

static int by_kind_then_id(const void *left, const void *right)
{
	const struct poolmem_holder_record *a = *(void *const *)left, *b = *(void *const *)right;

	return PM_COMPARE(a->kind, b->kind) ?: PM_COMPARE(a->id, b->id);
}

/* Kinds of holder that were added after POOLMEM_NODE_BUFFER sort after the buffers. */
static int add_nodes(struct builder *builder)
{
	const struct pm_records *holders = builder->holders.records;
	const struct poolmem_holder_record **sorted = calloc(holders->count + 1, sizeof(void *));
	uint32_t i;

	if (!sorted)
		return -1;
	for (i = 0; i < holders->count; i++)
		sorted[i] = pm_record_at(holders, i);
	qsort(sorted, holders->count, sizeof(void *), by_kind_then_id);

	mark_cached(builder);
	for (i = 0; i < holders->count && sorted[i]->kind < POOLMEM_NODE_BUFFER; i++)
		add_holder(builder, sorted[i]);
	add_buffers(builder);
	for (; i < holders->count; i++)
		add_holder(builder, sorted[i]);
	free(sorted);
	return 0;
}

struct edge {
	uint32_t from, to;
};

static bool resolve(struct builder *builder, const struct poolmem_reference_record *reference,
		    struct edge *edge)
{
	if (reference->kind == POOLMEM_REFERENCE_HELD)
		edge->from = node_of(&builder->holders, reference->from);
	else if (reference->kind == POOLMEM_REFERENCE_LINKED)
		edge->from = node_of(&builder->buffers, reference->from);
	else
		return false;
	edge->to = node_of(&builder->buffers, reference->to);
	return edge->from != POOLMEM_NO_NODE && edge->to != POOLMEM_NO_NODE;
}

/* For each node, the holder that has lent it and so has one reference that does not count. */
static uint32_t *find_lenders(struct builder *builder)
{
	const size_t size = (builder->graph->count + 1UL) * sizeof(uint32_t);
	uint32_t *lenders = malloc(size);

	if (!lenders)
		return NULL;
	memset(lenders, UINT8_MAX, size);
	for (uint32_t i = 0; i < builder->references->count; i++) {
		const struct poolmem_reference_record *reference =
			pm_record_at(builder->references, i);
		const uint32_t node = reference->kind == POOLMEM_REFERENCE_LENT ?
					      node_of(&builder->buffers, reference->to) :
					      POOLMEM_NO_NODE;

		if (node != POOLMEM_NO_NODE)
			lenders[node] = node_of(&builder->holders, reference->from);
	}
	return lenders;
}

/* A stable counting sort by source node. */
static int add_edges(struct builder *builder)
{
	struct edge *edges = calloc(builder->references->count + 1, sizeof(*edges));
	const struct pm_graph *graph = builder->graph;
	uint32_t *lenders = edges ? find_lenders(builder) : NULL;
	uint32_t count = 0;

	if (!lenders) {
		free(edges);
		return -1;
	}
	for (uint32_t i = 0; i < builder->references->count; i++) {
		if (!resolve(builder, pm_record_at(builder->references, i), &edges[count]))
			continue;
		if (lenders[edges[count].to] == edges[count].from)
			lenders[edges[count].to] = POOLMEM_NO_NODE;
		else
			graph->nodes[edges[count++].from].first_edge++;
	}
	for (uint32_t i = 0; i < graph->count; i++)
		graph->nodes[i + 1].first_edge += graph->nodes[i].first_edge;
	while (count--)
		graph->targets[--graph->nodes[edges[count].from].first_edge] = edges[count].to;
	free(lenders);
	free(edges);
	return 0;
}

/* Keeps one edge for each pair of nodes, and adds up the holders' shallow sizes. */
static int merge_edges(struct pm_graph *graph)
{
	/* For each node, 1 plus the last node that was seen to hold it. */
	uint32_t *last_source = calloc(graph->count + 1, sizeof(*last_source));
	uint32_t kept = 0;

	if (!last_source)
		return -1;
	for (uint32_t from = 0; from < graph->count; from++) {
		struct pm_node *node = &graph->nodes[from];
		const uint32_t first = kept;

		pm_for_each_edge(graph, from, edge) {
			const uint32_t to = graph->targets[edge];

			if (last_source[to] == from + 1)
				continue;
			last_source[to] = from + 1;
			graph->targets[kept++] = to;
			graph->nodes[to].in_degree++;
			if (node->kind != POOLMEM_NODE_BUFFER)
				node->shallow_bytes += graph->nodes[to].shallow_bytes;
		}
		node->first_edge = first;
	}
	graph->nodes[graph->count].first_edge = kept;
	free(last_source);
	return 0;
}

int pm_graph_build(struct pm_graph *graph, const struct pm_records groups[POOLMEM_RECORD_TYPES])
{
	const struct pm_records *holders = &groups[POOLMEM_RECORD_HOLDER];
	const struct pm_records *buffers = &groups[POOLMEM_RECORD_BUFFER];
	const size_t most_nodes = holders->count + buffers->count;
	uint32_t *numbers = calloc(most_nodes + 1, sizeof(*numbers));
	struct builder builder = {
		.graph = graph,
		.holders = { .records = holders, .key_of = holder_key },
		.buffers = { .records = buffers, .key_of = buffer_key },
		.references = &groups[POOLMEM_RECORD_REFERENCE],
	};
	int ret = -1;

	*graph = (struct pm_graph){
		.nodes = calloc(most_nodes + 1, sizeof(*graph->nodes)),
		.targets = calloc(builder.references->count + 1, sizeof(*graph->targets)),
	};
	if (numbers && graph->nodes && graph->targets) {
		builder.holders.nodes = numbers;
		builder.buffers.nodes = numbers + holders->count;
		ret = add_nodes(&builder) ?: add_edges(&builder) ?: merge_edges(graph);
	}
	free(numbers);
	return ret;
}

void pm_graph_free(struct pm_graph *graph)
{
	free(graph->nodes);
	free(graph->targets);
}
