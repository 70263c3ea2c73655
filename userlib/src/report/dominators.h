/* SPDX-License-Identifier: MIT */
#ifndef PM_DOMINATORS_H
#define PM_DOMINATORS_H

#include "graph.h"

#pragma GCC visibility push(hidden)

/* Sets each node's dominator and retained size. Fails only for lack of memory. */
int pm_find_dominators(struct pm_graph *graph);

#pragma GCC visibility pop

#endif
