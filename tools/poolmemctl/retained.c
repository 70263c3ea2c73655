// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl retained */

#include "commands.h"
#include "dot.h"
#include "nodes.h"
#include "table.h"
#include "target.h"
#include "tree.h"
#include "units.h"

#define USUAL_HOLDERS	20
#define USUAL_BRANCHES	5
#define USUAL_DEPTH	3
#define DEEPEST_INDENT	16	/* or a chain's text would grow with the square of its length */

static void print_row(struct graph *graph, const struct tree_row *row)
{
	printf("%10s  ", human(row->retained_bytes));
	if (row->kind == ROW_NODE)
		printf("%10s  %10s  ", human(graph_deep_bytes(graph, row->node)),
		       human(graph_node(graph, row->node)->shallow_bytes));
	else
		printf("%10s  %10s  ", "", "");
	printf("%*s", 2 * MIN(row->level, DEEPEST_INDENT), "");
	if (row->level > DEEPEST_INDENT)
		printf("[level %u] ", row->level);

	if (row->kind == ROW_SHARED) {
		fputs("shared: no single holder's going would free these", stdout);
	} else if (row->kind == ROW_LEFT_OUT) {
		printf("... %u more", row->count);
	} else {
		print_escaped(stdout, node_name(graph, row->node));
		if (graph->vertices[row->node].holders > 1)
			printf(" (%u holders)", graph->vertices[row->node].holders);
	}
	putchar('\n');
}

static void print_text(struct graph *graph, const struct tree_row *rows, size_t count)
{
	size_t shown = 0, i;

	print_graph_title(graph);
	printf("%10s  %10s  %10s  %s\n", "RETAINED", "DEEP", "SHALLOW", "HOLDER");
	for (i = 0; i < count; i++) {
		print_row(graph, &rows[i]);
		shown += rows[i].kind == ROW_NODE;
	}
	if (shown < graph->count)
		printf("Left out: %zu of %u holders and buffers (see %s)\n", graph->count - shown,
		       graph->count, "--limit, --depth, --min and --all");
}

static struct json_object *describe_row(struct graph *graph, const struct tree_row *row)
{
	struct json_object *object;

	if (row->kind == ROW_NODE) {
		object = describe_node(graph, row->node);
		put_number(object, "holders", graph->vertices[row->node].holders);
		put_number(object, "shallow_bytes", graph_node(graph, row->node)->shallow_bytes);
		put_number(object, "deep_bytes", graph_deep_bytes(graph, row->node));
	} else {
		object = new_object();
		put_text(object, "kind", row->kind == ROW_SHARED ? "shared" : "left_out");
		put_number(object, "count", row->count);
	}
	put_number(object, "retained_bytes", row->retained_bytes);
	put_number(object, "level", row->level);
	return object;
}

/* A flat list, since few parsers take deep nesting. */
static void print_json(struct graph *graph, const struct tree_row *rows, size_t count)
{
	size_t i;

	print_list_start(graph_pool_id(graph), "rows");
	for (i = 0; i < count; i++)
		print_list_item(describe_row(graph, &rows[i]), !i);
	puts("\n]}");
}

static void print_graph(const struct graph *graph, const struct tree_row *rows, size_t count)
{
	scoped bool *chosen = new_array(bool, graph->count);

	while (count--)
		if (rows[count].kind == ROW_NODE)
			chosen[rows[count].node] = true;
	print_dot(graph, chosen);
}

void run_retained(const struct options *options)
{
	const struct tree_limits limits = {
		.holders = option_limit(options, USUAL_HOLDERS),
		.branches = option_limit(options, USUAL_BRANCHES),
		.depth = option_depth(options, USUAL_DEPTH),
		.min_bytes = options->min_bytes,
	};
	scoped struct tree_row *rows = NULL;
	struct report report;
	struct graph graph;
	size_t count;

	target_report(options->pool, SUMMARY_RECORDS | GRAPH_RECORDS, &report);
	graph_build(&graph, &report);
	rows = tree_rows(&graph, &limits, &count);
	if (option_given(options, OPTION_JSON))
		print_json(&graph, rows, count);
	else if (option_given(options, OPTION_DOT))
		print_graph(&graph, rows, count);
	else
		print_text(&graph, rows, count);
	graph_free(&graph);
	report_free(&report);
}
