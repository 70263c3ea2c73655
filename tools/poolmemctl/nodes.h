/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_NODES_H
#define POOLMEMCTL_NODES_H

#include "document.h"
#include "graph.h"

/* The kind, and a buffer's offset or a holder's id and owner or name. */
struct json_object *describe_node(const struct graph *graph, uint32_t node);

/* For people, and not yet escaped. Returns text to free(). */
char *node_name(const struct graph *graph, uint32_t node);

void print_graph_title(const struct graph *graph);
uint64_t graph_pool_id(const struct graph *graph);

#endif
