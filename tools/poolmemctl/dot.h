/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DOT_H
#define POOLMEMCTL_DOT_H

#include "graph.h"

/* Prints the nodes that @chosen marks, the edges between them, and how many lead elsewhere. */
void print_dot(const struct graph *graph, const bool *chosen);

#endif
