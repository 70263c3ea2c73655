// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl why */

#include "commands.h"
#include "dot.h"
#include "nodes.h"
#include "paths.h"
#include "table.h"
#include "target.h"
#include "units.h"

#define USUAL_HOLDERS	20
#define USUAL_PATHS	5
#define USUAL_DEPTH	8

static uint32_t find_buffer(const struct graph *graph, uint64_t offset)
{
	const uint32_t node = graph_find(graph, POOLMEM_NODE_BUFFER, offset);

	if (node == POOLMEM_NO_NODE ||
	    offset - graph_node(graph, node)->id >= graph_node(graph, node)->shallow_bytes)
		fail(STATUS_NOT_FOUND, "no buffer is in use at offset 0x%jx: it is free or cached",
		     (uintmax_t)offset);
	return node;
}

/* Keeps a path's first buffers and its last, @depth in all, and marks them in @chosen. */
static struct json_object *describe_path(const struct paths *paths, uint64_t depth, bool *chosen)
{
	const uint32_t buffers = paths->length - 1, kept = MIN(buffers, MAX(depth, 1));
	struct json_object *path = new_object(), *offsets = put(path, "offsets", new_list());
	uint32_t i;

	for (i = 1; i <= kept; i++) {
		const uint32_t node = paths->nodes[i < kept ? i : buffers];

		append(offsets, must(json_object_new_uint64(graph_node(paths->graph, node)->id)));
		chosen[node] = true;
	}
	put_number(path, "buffers_left_out", buffers - kept);
	return path;
}

static struct json_object *describe_holder_paths(struct paths *paths, uint32_t node,
						 const struct options *options, bool *chosen)
{
	struct json_object *holder = describe_node(paths->graph, node), *list;
	scoped_text name = node_name(paths->graph, node);

	put_text(holder, "title", name);
	put_number(holder, "path_count", paths->counts[node]);
	list = put(holder, "paths", new_list());
	chosen[node] = true;
	paths_start(paths, node);
	while (length_of(list) < option_limit(options, USUAL_PATHS) && paths_next(paths))
		append(list, describe_path(paths, option_depth(options, USUAL_DEPTH), chosen));
	return holder;
}

static struct json_object *describe_answer(struct graph *graph, uint32_t goal,
					   const struct options *options, bool *chosen)
{
	const struct poolmem_node_record *buffer = graph_node(graph, goal);
	struct json_object *answer = new_object(), *holders = new_list();
	uint32_t node, count = 0;
	struct paths paths;

	paths_count(&paths, graph, goal);
	for (node = 0; node < graph->count; node++)
		if (graph_is_holder(graph, node) && paths.counts[node] &&
		    count++ < option_limit(options, USUAL_HOLDERS))
			append(holders, describe_holder_paths(&paths, node, options, chosen));
	paths_free(&paths);

	put_number(answer, "pool", graph_pool_id(graph));
	put_number(answer, "offset", buffer->id);
	put_number(answer, "shallow_bytes", buffer->shallow_bytes);
	put_number(answer, "deep_bytes", graph_deep_bytes(graph, goal));
	put_number(answer, "retained_bytes", buffer->retained_bytes);
	put_number(answer, "holder_count", count);
	put(answer, "holders", holders);
	return answer;
}

static void print_path(const struct json_object *path)
{
	const struct json_object *offsets = get(path, "offsets");
	const uint64_t left_out = get_number(path, "buffers_left_out");
	size_t i;

	putchar(' ');
	for (i = 0; i < length_of(offsets); i++) {
		if (left_out && i == length_of(offsets) - 1)
			printf(" -> (%ju more; see --depth)", (uintmax_t)left_out);
		printf(" -> 0x%jx",
		       (uintmax_t)json_object_get_uint64(json_object_array_get_idx(offsets, i)));
	}
	putchar('\n');
}

static void print_answer(const struct json_object *answer)
{
	const uint64_t count = get_number(answer, "holder_count");
	struct json_object *holder, *path;

	printf("Buffer 0x%jx (%s, retaining %s) is kept by %ju holder%s:\n",
	       (uintmax_t)get_number(answer, "offset"), human(get_number(answer, "shallow_bytes")),
	       human(get_number(answer, "retained_bytes")), (uintmax_t)count, plural(count));
	for_each_item(holder, get(answer, "holders")) {
		const uint64_t paths = get_number(holder, "path_count");
		const uint64_t more = paths - length_of(get(holder, "paths"));

		print_escaped(stdout, formatted("%s", get_text(holder, "title")));
		putchar('\n');
		for_each_item(path, get(holder, "paths"))
			print_path(path);
		if (more)
			printf("  ... and %s%ju more path%s (see --limit)\n",
			       paths == UINT64_MAX ? "at least " : "", (uintmax_t)more,
			       plural(more));
	}
	print_left_out(stdout, count - length_of(get(answer, "holders")));
}

void run_why(const struct options *options)
{
	scoped bool *chosen = NULL;
	struct json_object *answer;
	struct report report;
	struct graph graph;
	uint64_t offset;

	if (!parse_size(options->offset, &offset))
		fail(STATUS_USAGE, "OFFSET is a number such as 8192 or 0x2000, not '%s'",
		     options->offset);

	target_report(options->pool, SUMMARY_RECORDS | GRAPH_RECORDS, &report);
	graph_build(&graph, &report);
	chosen = new_array(bool, graph.count);
	answer = describe_answer(&graph, find_buffer(&graph, offset), options, chosen);
	if (option_given(options, OPTION_JSON))
		print_document(json_object_get(answer));
	else if (option_given(options, OPTION_DOT))
		print_dot(&graph, chosen);
	else
		print_answer(answer);
	json_object_put(answer);
	graph_free(&graph);
	report_free(&report);
}
