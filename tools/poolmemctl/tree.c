// SPDX-License-Identifier: GPL-2.0-only
/* Sorting and pruning the dominator tree. A chain can be millions deep, so nothing recurses. */

#include "tree.h"

/* After the graph's nodes come two more: the parent of the shared buffers, and the root. */
struct tree {
	const struct graph *graph;
	uint32_t shared, root;
	uint64_t shared_bytes;
	uint32_t *first_child;	/* a node's children end where the next one's begin */
	uint32_t *children;
};

static uint32_t parent_of(const struct tree *tree, uint32_t node)
{
	if (node == tree->shared || graph_is_holder(tree->graph, node))
		return tree->root;
	return MIN(graph_node(tree->graph, node)->dominator, tree->shared);
}

static uint64_t retained_by(const struct tree *tree, uint32_t node)
{
	return node == tree->shared ? tree->shared_bytes :
				      graph_node(tree->graph, node)->retained_bytes;
}

static void group_children(struct tree *tree)
{
	uint32_t node, members;

	for (node = 0; node < tree->graph->count; node++)
		if (parent_of(tree, node) == tree->shared)
			tree->shared_bytes += retained_by(tree, node);
	members = tree->graph->count + !!tree->shared_bytes;

	for (node = 0; node < members; node++)
		tree->first_child[parent_of(tree, node)]++;
	for (node = 0; node <= tree->root; node++)
		tree->first_child[node + 1] += tree->first_child[node];
	for (node = members; node--;)
		tree->children[--tree->first_child[parent_of(tree, node)]] = node;
}

static int compare_siblings(const void *left, const void *right, void *tree)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return descending(retained_by(tree, a), retained_by(tree, b)) ?: descending(b, a);
}

static struct tree_row row_of(const struct tree *tree, uint32_t node, uint32_t level)
{
	return (struct tree_row){
		.kind = node == tree->shared ? ROW_SHARED : ROW_NODE,
		.level = level,
		.node = node,
		.count = tree->first_child[node + 1] - tree->first_child[node],
		.retained_bytes = retained_by(tree, node),
	};
}

/* Pushes the rows under @parent so that the largest is on top. Returns the new top. */
static struct tree_row *push_children(struct tree *tree, uint32_t parent, uint32_t level,
				      const struct tree_limits *limits, struct tree_row *top)
{
	uint32_t *children = &tree->children[tree->first_child[parent]];
	const uint32_t count = tree->first_child[parent + 1] - tree->first_child[parent];
	const uint64_t most = level > limits->depth ? 0 :
			      level ? limits->branches : limits->holders;
	struct tree_row rest = { .kind = ROW_LEFT_OUT, .level = level };
	uint32_t shown = count;

	if (most)
		qsort_r(children, count, sizeof(*children), compare_siblings, tree);
	while (shown > most ||
	       (shown && retained_by(tree, children[shown - 1]) < limits->min_bytes)) {
		rest.retained_bytes += retained_by(tree, children[--shown]);
		rest.count++;
	}
	if (rest.count)
		*top++ = rest;
	while (shown--)
		*top++ = row_of(tree, children[shown], level);
	return top;
}

struct tree_row *tree_rows(const struct graph *graph, const struct tree_limits *limits,
			   size_t *count)
{
	struct tree tree = {
		.graph = graph,
		.shared = graph->count,
		.root = graph->count + 1,
		.first_child = new_array(uint32_t, graph->count + 3),
		.children = new_array(uint32_t, graph->count + 1),
	};
	/* Each row stands for at least one node that no other does. */
	struct tree_row *rows = new_array(struct tree_row, graph->count + 1), *top;
	struct tree_row *stack = new_array(struct tree_row, graph->count + 1);

	group_children(&tree);
	top = push_children(&tree, tree.root, 0, limits, stack);
	for (*count = 0; top > stack; ++*count) {
		const struct tree_row row = *--top;

		rows[*count] = row;
		if (row.kind != ROW_LEFT_OUT)
			top = push_children(&tree, row.node, row.level + 1, limits, top);
	}
	free(stack);
	free(tree.first_child);
	free(tree.children);
	return rows;
}
