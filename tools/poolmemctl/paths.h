/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_PATHS_H
#define POOLMEMCTL_PATHS_H

#include "graph.h"

/* The paths to one buffer. There can be exponentially many, so they come one at a time. */
struct paths {
	const struct graph *graph;
	uint32_t goal;
	uint64_t *counts;	/* from each node; UINT64_MAX stands for any more */
	uint32_t *nodes;	/* the current path, from its holder to the goal */
	uint32_t *next_edges;	/* for each of those, the edge to try next */
	uint32_t length;
};

void paths_count(struct paths *paths, const struct graph *graph, uint32_t goal);
void paths_free(struct paths *paths);

/* After paths_start(), each paths_next() that returns true has found another from @holder. */
void paths_start(struct paths *paths, uint32_t holder);
bool paths_next(struct paths *paths);

#endif
