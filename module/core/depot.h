/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_DEPOT_H
#define POOLMEM_DEPOT_H

#include "cache.h"

/* Under its client's lock. The client holds these buffers like any others. */
struct poolmem_depot {
	u64 bytes;
	unsigned int buffers;
	struct list_head by_age;
	struct hlist_head by_class[POOLMEM_MAX_CLASS + 1];
};

void poolmem_depot_init(struct poolmem_depot *depot);

/* Returns false if it does not take them. */
bool poolmem_depot_put(struct poolmem_client *client, unsigned int class, const u64 *offsets,
		       unsigned int count);
unsigned int poolmem_depot_take(struct poolmem_client *client, unsigned int class, u64 *offsets,
				unsigned int count);

/* Frees at least @bytes if it can, but no batch so fresh that a thread is about to want it. */
void poolmem_depot_give_way(struct poolmem_pass *pass, struct poolmem_client *client, u64 bytes);
void poolmem_depot_empty(struct poolmem_pass *pass, struct poolmem_client *client);
void poolmem_depot_age(struct poolmem_pass *pass, struct poolmem_client *client,
		       unsigned long max_age);

void poolmem_depot_visit_runs(const struct poolmem_client *client, poolmem_cached_fn *visit,
			      void *context);

#endif
