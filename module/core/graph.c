// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dominators and retained sizes, worked out from a census with no lock held.
 *
 * Links form no cycle, so in topological order a node's dominator is the lowest
 * common ancestor, in the tree so far, of the nodes that hold it.
 */

#include "graph.h"

#include "census.h"
#include "report.h"

#define CACHED	U64_MAX		/* in place of a size */

struct vertex {
	u64 retained;
	u32 first_edge;		/* its edges end where the next vertex's begin */
	u32 unseen_holders;
	u32 dominator;
	u32 depth;
	u32 jump;		/* an ancestor, spaced so that any is a logarithm of steps away */
	u32 order;		/* the vertex with this place in topological order */
};

struct graph {
	struct poolmem_census census;
	struct poolmem_census_node *nodes;
	u32 count;		/* also the number of the root, which holds all holders */
	struct vertex *vertices;
	u32 *targets;
};

static void breathe(size_t step)
{
	if (step % 1024 == 0)
		cond_resched();
}

static int compare_key(const void *key, const void *node)
{
	const u64 a = *(const u64 *)key, b = ((const struct poolmem_census_node *)node)->key;

	return a < b ? -1 : a > b;
}

/* The census has its edges in order, so the node after *@near, or that one, is a good guess. */
static u32 number_of(const struct graph *graph, u64 key, u32 *near)
{
	const struct poolmem_census_node *node;

	if (*near + 1 < graph->count && graph->nodes[*near + 1].key == key)
		return ++*near;
	if (*near < graph->count && graph->nodes[*near].key == key)
		return *near;

	node = bsearch(&key, graph->nodes, graph->count, sizeof(*node), compare_key);
	if (!node)
		return POOLMEM_NO_NODE;
	*near = node - graph->nodes;
	return *near;
}

static void remove_cached(struct graph *graph)
{
	const u64 *keys = graph->census.cached.data;
	u32 kept = 0, near = 0;
	size_t i;

	for (i = 0; i < graph->census.cached.length / sizeof(*keys); breathe(++i)) {
		const u32 number = number_of(graph, keys[i], &near);

		if (number != POOLMEM_NO_NODE)
			graph->nodes[number].size = CACHED;
	}
	for (i = 0; i < graph->count; breathe(++i))
		if (graph->nodes[i].size != CACHED)
			graph->nodes[kept++] = graph->nodes[i];
	graph->count = kept;
}

/* A counting sort by holder. Edges to missing nodes are left out. */
static void sort_edges(struct graph *graph, size_t count)
{
	struct poolmem_census_edge *edges = graph->census.edges.data;
	struct vertex *vertices = graph->vertices;
	u32 near_from = 0, near_to = 0;
	size_t i;

	for (i = 0; i < count; breathe(++i)) {
		edges[i].to = number_of(graph, edges[i].to, &near_to);
		edges[i].from = edges[i].to == POOLMEM_NO_NODE ? POOLMEM_NO_NODE :
				number_of(graph, edges[i].from, &near_from);
		if (edges[i].from != POOLMEM_NO_NODE)
			vertices[edges[i].from].first_edge++;
	}
	for (i = 1; i <= graph->count; breathe(++i))
		vertices[i].first_edge += vertices[i - 1].first_edge;
	for (i = count; i > 0; breathe(--i))
		if (edges[i - 1].from != POOLMEM_NO_NODE)
			graph->targets[--vertices[edges[i - 1].from].first_edge] = edges[i - 1].to;
}

static bool is_buffer(const struct graph *graph, u32 number)
{
	return graph->nodes[number].key >> POOLMEM_KIND_SHIFT == POOLMEM_NODE_BUFFER;
}

/* Keeps each pair once, and gives clients and channels their shallow sizes. */
static void merge_edges(struct graph *graph)
{
	struct vertex *vertices = graph->vertices;
	u32 from, edge = 0, kept = 0;

	for (from = 0; from < graph->count; breathe(++from)) {
		vertices[from].first_edge = kept;
		for (; edge < vertices[from + 1].first_edge; breathe(++edge)) {
			const u32 to = graph->targets[edge];

			/* Until the tree is built, @jump tells which holder came by last. */
			if (vertices[to].jump == from + 1)
				continue;
			vertices[to].jump = from + 1;
			vertices[to].unseen_holders++;
			graph->targets[kept++] = to;
			if (!is_buffer(graph, from))
				graph->nodes[from].size += graph->nodes[to].size;
		}
	}
	vertices[graph->count].first_edge = kept;
}

static void add_to_tree(struct vertex *vertices, u32 number)
{
	struct vertex *vertex = &vertices[number];
	const struct vertex *parent = &vertices[vertex->dominator];
	const struct vertex *far = &vertices[parent->jump];

	vertex->depth = parent->depth + 1;
	if (parent->depth - far->depth == far->depth - vertices[far->jump].depth)
		vertex->jump = far->jump;
	else
		vertex->jump = vertex->dominator;
}

static u32 common_ancestor(const struct vertex *vertices, u32 a, u32 b)
{
	if (vertices[a].depth < vertices[b].depth)
		swap(a, b);
	while (vertices[a].depth > vertices[b].depth)
		a = vertices[vertices[a].jump].depth >= vertices[b].depth ? vertices[a].jump :
									    vertices[a].dominator;
	while (a != b) {
		const bool leap = vertices[a].jump != vertices[b].jump;

		a = leap ? vertices[a].jump : vertices[a].dominator;
		b = leap ? vertices[b].jump : vertices[b].dominator;
	}
	return a;
}

/* Returns how many vertices it ordered. A census of a busy pool can show a false cycle. */
static u32 build_tree(struct graph *graph)
{
	struct vertex *vertices = graph->vertices;
	const u32 root = graph->count;
	u32 i, edge, ordered = 0;

	vertices[root].dominator = root;
	vertices[root].jump = root;
	for (i = 0; i < graph->count; breathe(++i)) {
		vertices[i].retained = is_buffer(graph, i) ? graph->nodes[i].size : 0;
		vertices[i].dominator = vertices[i].unseen_holders ? POOLMEM_NO_NODE : root;
		if (!vertices[i].unseen_holders)
			vertices[ordered++].order = i;
	}

	for (i = 0; i < ordered; breathe(++i)) {
		const u32 from = vertices[i].order;

		add_to_tree(vertices, from);
		for (edge = vertices[from].first_edge; edge < vertices[from + 1].first_edge;
		     breathe(++edge)) {
			struct vertex *to = &vertices[graph->targets[edge]];

			to->dominator = to->dominator == POOLMEM_NO_NODE ? from :
					common_ancestor(vertices, to->dominator, from);
			if (!--to->unseen_holders)
				vertices[ordered++].order = graph->targets[edge];
		}
	}
	return ordered;
}

static void add_up_retained(struct vertex *vertices, u32 ordered)
{
	for (; ordered; breathe(--ordered)) {
		const struct vertex *vertex = &vertices[vertices[ordered - 1].order];

		vertices[vertex->dominator].retained += vertex->retained;
	}
}

static void write_nodes(const struct graph *graph, struct poolmem_vector *out)
{
	struct poolmem_node_record *record;
	u32 i;

	if (!poolmem_vector_reserve(out, array_size(graph->count, sizeof(*record))))
		return;

	for (i = 0; i < graph->count; breathe(++i)) {
		const struct vertex *vertex = &graph->vertices[i];

		record = poolmem_report_add(out, POOLMEM_RECORD_NODE, sizeof(*record));
		record->kind = graph->nodes[i].key >> POOLMEM_KIND_SHIFT;
		record->id = graph->nodes[i].key & (BIT_ULL(POOLMEM_KIND_SHIFT) - 1);
		record->dominator = vertex->unseen_holders || vertex->dominator == graph->count ?
				    POOLMEM_NO_NODE : vertex->dominator;
		record->edges = vertex[1].first_edge - vertex->first_edge;
		record->shallow_bytes = graph->nodes[i].size;
		record->retained_bytes = vertex->retained;
	}
}

static void write_edges(const struct graph *graph, struct poolmem_vector *out)
{
	const u32 count = graph->vertices[graph->count].first_edge;
	struct poolmem_edge_record *record;
	u32 edge, from = 0;

	if (!poolmem_vector_reserve(out, array_size(count, sizeof(*record))))
		return;

	for (edge = 0; edge < count; breathe(++edge)) {
		while (edge >= graph->vertices[from + 1].first_edge)
			breathe(++from);
		record = poolmem_report_add(out, POOLMEM_RECORD_EDGE, sizeof(*record));
		record->from = from;
		record->to = graph->targets[edge];
	}
}

static int analyse(struct graph *graph)
{
	const size_t edges = graph->census.edges.length / sizeof(struct poolmem_census_edge);
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;

	graph->nodes = graph->census.nodes.data;
	graph->count = graph->census.nodes.length / sizeof(*graph->nodes);
	remove_cached(graph);

	graph->vertices = kvcalloc(graph->count + 1, sizeof(*graph->vertices), gfp);
	graph->targets = kvmalloc_array(edges + 1, sizeof(*graph->targets), gfp);
	if (!graph->vertices || !graph->targets)
		return -ENOMEM;

	sort_edges(graph, edges);
	poolmem_vector_free(&graph->census.edges);
	merge_edges(graph);
	add_up_retained(graph->vertices, build_tree(graph));
	return 0;
}

int poolmem_graph_report(struct poolmem_pool *pool, u32 types, struct poolmem_vector *out)
{
	struct graph graph = {};
	int err = poolmem_census_take(pool, &graph.census) ?: analyse(&graph);

	if (!err && (types & BIT(POOLMEM_RECORD_NODE)))
		write_nodes(&graph, out);
	if (!err && (types & BIT(POOLMEM_RECORD_EDGE)))
		write_edges(&graph, out);

	kvfree(graph.targets);
	kvfree(graph.vertices);
	poolmem_census_free(&graph.census);
	return err ?: out->err;
}
