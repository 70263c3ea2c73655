/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_GRAPH_H
#define POOLMEM_GRAPH_H

#include "vector.h"

/* Appends the node and edge records that @types asks for. */
int __must_check poolmem_graph_report(struct poolmem_pool *pool, u32 types,
				      struct poolmem_vector *out);

#endif
