/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_STACK_H
#define POOLMEM_TCACHE_STACK_H

#include "tcache/tcache.h"

#define poolmem_for_each_open_bin(class, cache) \
	for_each_set_bit(class, (cache)->open_bins, POOLMEM_MAX_CLASS + 1)

static inline const struct poolmem_class *poolmem_stack_class(const struct poolmem_tcache *cache,
							      unsigned int class)
{
	return &cache->set->tcaches->refs->heap->classes.class[class];
}

/* All of these need the client's lock. */

unsigned int poolmem_stack_height(const struct poolmem_tcache *cache, unsigned int class);
void poolmem_stack_set_height(struct poolmem_tcache *cache, unsigned int class,
			      unsigned int height);

/* Takes the @count oldest entries off a stack of @height, to the depot if @may_keep. */
void poolmem_stack_flush(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			 unsigned int class, unsigned int height, unsigned int count,
			 bool may_keep);

/* Both set the capacity. Without memory for it, a stack grows by less. */
void poolmem_stack_grow(struct poolmem_tcache *cache, unsigned int class, unsigned int capacity);
void poolmem_stack_shrink(struct poolmem_batch *batch, struct poolmem_tcache *cache,
			  unsigned int class, unsigned int capacity);

/* Keeps the thread off the stacks, or lets it back. */
void poolmem_stacks_close(struct poolmem_tcache *cache);
void poolmem_stacks_open(struct poolmem_tcache *cache);

void poolmem_stacks_drain(struct poolmem_batch *batch, struct poolmem_tcache *cache);

/*
 * For closed stacks whose thread is @busy: frees all but the buffer that it may be
 * moving. Returns false if @busy does not say which stack that is on.
 */
bool poolmem_stacks_drain_around(struct poolmem_batch *batch, struct poolmem_tcache *cache,
				 u32 busy);

/* Ignores a push that a busy thread has yet to finish. */
void poolmem_stacks_cancel_push(struct poolmem_tcache *cache);

u64 poolmem_stacks_cached_bytes(const struct poolmem_tcache *cache);
void poolmem_stacks_visit_cached(const struct poolmem_tcache *cache, poolmem_cached_fn *visit,
				 void *context);

#endif
