// SPDX-License-Identifier: MIT
/*
 * Dominators and retained sizes.
 *
 * Links form no cycle, so the dominator tree can be built in topological order: a node's
 * dominator is the lowest common ancestor, in the tree so far, of all the nodes that hold it.
 * Jump pointers make that search logarithmic, and nothing recurses, since a chain of links can
 * be millions long.
 *
 * The report of a busy pool can show a false cycle. The nodes on it and below it never enter the
 * tree; they get no dominator, and retain only themselves.
 */

#include <stdlib.h>

#include "dominators.h"

/* A node's place in the tree. The root is an extra one, above all nodes that nothing holds. */
struct place {
	uint32_t parent;	/* before it enters the tree: the best candidate so far */
	uint32_t jump;		/* a farther ancestor */
	uint32_t depth;
	uint32_t edges_seen;
};

/* Two jumps of equal length merge into one, so the lengths form a skew-binary number. */
static void enter_tree(struct place *tree, uint32_t node)
{
	struct place *place = &tree[node];
	const struct place *parent = &tree[place->parent];
	const struct place *first = &tree[parent->jump], *second = &tree[first->jump];
	const int merge = parent->depth - first->depth == first->depth - second->depth;

	place->jump = merge ? first->jump : place->parent;
	place->depth = parent->depth + 1;
}

static uint32_t climb_to_depth(const struct place *tree, uint32_t node, uint32_t depth)
{
	while (tree[node].depth > depth)
		node = tree[tree[node].jump].depth < depth ? tree[node].parent : tree[node].jump;
	return node;
}

static uint32_t common_ancestor(const struct place *tree, uint32_t a, uint32_t b)
{
	a = climb_to_depth(tree, a, tree[b].depth);
	b = climb_to_depth(tree, b, tree[a].depth);

	/* At equal depths, the jumps have equal lengths. */
	while (a != b) {
		if (tree[a].jump == tree[b].jump) {
			a = tree[a].parent;
			b = tree[b].parent;
		} else {
			a = tree[a].jump;
			b = tree[b].jump;
		}
	}
	return a;
}

/* Fills @order with the nodes as they enter the tree, and returns their number. */
static uint32_t build_tree(const struct pm_graph *graph, struct place *tree, uint32_t *order)
{
	const uint32_t root = graph->count;
	uint32_t count = 0;

	tree[root] = (struct place){ .parent = root, .jump = root };
	for (uint32_t node = 0; node < graph->count; node++) {
		tree[node].parent = root;
		if (!graph->nodes[node].in_degree)
			order[count++] = node;
	}

	for (uint32_t i = 0; i < count; i++) {
		const uint32_t from = order[i];

		enter_tree(tree, from);
		pm_for_each_edge(graph, from, edge) {
			const uint32_t to = graph->targets[edge];
			struct place *place = &tree[to];

			place->parent = place->edges_seen++ ?
						common_ancestor(tree, place->parent, from) : from;
			if (place->edges_seen == graph->nodes[to].in_degree)
				order[count++] = to;
		}
	}
	return count;
}

static void add_up_sizes(struct pm_graph *graph, const struct place *tree, const uint32_t *order,
			 uint32_t count)
{
	for (struct pm_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
		node->dominator = POOLMEM_NO_NODE;
		node->retained_bytes = node->kind == POOLMEM_NODE_BUFFER ? node->shallow_bytes : 0;
	}

	/* In reverse order, a node's size is complete before it is added to its dominator's. */
	while (count--) {
		struct pm_node *node = &graph->nodes[order[count]];
		const uint32_t parent = tree[order[count]].parent;

		if (parent != graph->count) {
			node->dominator = parent;
			graph->nodes[parent].retained_bytes += node->retained_bytes;
		}
	}
}

int pm_find_dominators(struct pm_graph *graph)
{
	struct place *tree = calloc(graph->count + 1, sizeof(*tree));
	uint32_t *order = calloc(graph->count + 1, sizeof(*order));
	const int ret = tree && order ? 0 : -1;

	if (!ret)
		add_up_sizes(graph, tree, order, build_tree(graph, tree, order));
	free(tree);
	free(order);
	return ret;
}
