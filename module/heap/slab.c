// SPDX-License-Identifier: GPL-2.0-only
/*
 * The choice between slabs that have free slots.
 *
 * Neighbouring small buffers share cache lines. So a thread that borrows from
 * another arena gets a slab that is lent to its own arena until it is full.
 */

#include "heap/slab.h"

#include "heap/heap.h"

static bool borrows_slab(const struct poolmem_arena *arena, const struct poolmem_request *request)
{
	return request->home != arena && request->shape->size < POOLMEM_PAGE_SIZE;
}

void poolmem_slab_add(struct poolmem_span *span, const struct poolmem_request *request)
{
	struct poolmem_arena_bin *bin = &span->arena->bins[span->class];

	span->is_lent = borrows_slab(span->arena, request);
	span->borrower = request->home->index;
	list_add(&span->node, span->is_lent ? &bin->lent : &bin->spans);
}

static struct poolmem_span *find_to_lend(struct poolmem_arena_bin *bin,
					 const struct poolmem_request *request)
{
	struct poolmem_span *span;

	/* There is at most one for each arena. */
	list_for_each_entry(span, &bin->lent, node)
		if (span->borrower == request->home->index)
			return span;

	/* The arena's own threads are using the first. */
	if (list_empty(&bin->spans) || list_is_singular(&bin->spans))
		return NULL;
	span = list_last_entry(&bin->spans, struct poolmem_span, node);
	list_del(&span->node);
	poolmem_slab_add(span, request);
	return span;
}

struct poolmem_span *poolmem_slab_find(struct poolmem_arena *arena,
				       const struct poolmem_request *request)
{
	struct poolmem_arena_bin *bin = &arena->bins[request->shape->class];
	struct poolmem_span *own = list_first_entry_or_null(&bin->spans, struct poolmem_span, node);

	lockdep_assert_held(&arena->lock);

	if (request->may_share)
		return own ?: list_first_entry_or_null(&bin->lent, struct poolmem_span, node);
	return borrows_slab(arena, request) ? find_to_lend(bin, request) : own;
}
