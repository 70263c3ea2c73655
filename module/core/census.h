/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_CENSUS_H
#define POOLMEM_CENSUS_H

#include "vector.h"

/* A node's key is its kind above its id, so that nodes sort as the ABI promises. */
#define POOLMEM_KIND_SHIFT	62

struct poolmem_census_node {
	u64 key;
	u64 size;
};

struct poolmem_census_edge {
	u64 from;
	u64 to;
};

/* Taken in steps while the pool is in use, so an edge may name a node that is missing. */
struct poolmem_census {
	struct poolmem_vector nodes;	/* in order of key */
	struct poolmem_vector edges;
	struct poolmem_vector cached;	/* keys of buffers that are held but not in use */
};

int __must_check poolmem_census_take(struct poolmem_pool *pool, struct poolmem_census *census);
void poolmem_census_free(struct poolmem_census *census);

#endif
