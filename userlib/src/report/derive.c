// SPDX-License-Identifier: MIT
/* Putting node and edge records into a report from the kernel. */

#include <stdlib.h>
#include <string.h>

#include "derive.h"
#include "dominators.h"

#define NODES		(1U << POOLMEM_RECORD_NODE)
#define EDGES		(1U << POOLMEM_RECORD_EDGE)
#define BEFORE_NODES	(NODES - 1)

/* Returns the length of the records of @types, and copies them to @out unless that is NULL. */
static size_t copy_records(void *out, const void *source, size_t source_length, uint32_t types)
{
	const struct poolmem_record *record;
	size_t length = 0;

	for (size_t at = 0; types && at < source_length; at += record->length) {
		record = source + at;
		/* Records come in order of type, so nothing that is wanted can follow. */
		if (!(types >> record->type))
			break;
		if (!(types >> record->type & 1))
			continue;
		if (out)
			memcpy(out + length, record, record->length);
		length += record->length;
	}
	return length;
}

/* The next two return the end of what they wrote. */

static void *write_nodes(struct poolmem_node_record *out, const struct pm_graph *graph)
{
	for (const struct pm_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
		*out++ = (struct poolmem_node_record){
			.record = { POOLMEM_RECORD_NODE, sizeof(*out) },
			.kind = node->kind,
			.dominator = node->dominator,
			.edges = node[1].first_edge - node->first_edge,
			.id = node->id,
			.shallow_bytes = node->shallow_bytes,
			.retained_bytes = node->retained_bytes,
		};
	return out;
}

static void *write_edges(struct poolmem_edge_record *out, const struct pm_graph *graph)
{
	for (uint32_t from = 0; from < graph->count; from++)
		pm_for_each_edge(graph, from, edge)
			*out++ = (struct poolmem_edge_record){
				.record = { POOLMEM_RECORD_EDGE, sizeof(*out) },
				.from = from,
				.to = graph->targets[edge],
			};
	return out;
}

static void *write_report(const struct pm_graph *graph, const void *source, size_t source_length,
			  uint32_t types, size_t *length)
{
	const size_t nodes = types & NODES ? graph->count : 0;
	const size_t edges = types & EDGES ? graph->nodes[graph->count].first_edge : 0;
	const size_t total = copy_records(NULL, source, source_length, types) +
			     nodes * sizeof(struct poolmem_node_record) +
			     edges * sizeof(struct poolmem_edge_record);
	void *report = malloc(total ?: 1), *end;

	if (!report)
		return NULL;

	end = report + copy_records(report, source, source_length, types & BEFORE_NODES);
	if (nodes)
		end = write_nodes(end, graph);
	if (edges)
		end = write_edges(end, graph);
	copy_records(end, source, source_length, types & ~BEFORE_NODES);
	*length = total;
	return report;
}

void *pm_derive_report(const void *source, size_t source_length, uint32_t types, size_t *length)
{
	struct pm_records groups[POOLMEM_RECORD_TYPES];
	struct pm_graph graph;
	void *report = NULL;

	pm_records_index(groups, source, source_length);
	if (!pm_graph_build(&graph, groups) && !pm_find_dominators(&graph))
		report = write_report(&graph, source, source_length, types, length);
	pm_graph_free(&graph);
	return report;
}
