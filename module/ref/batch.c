// SPDX-License-Identifier: GPL-2.0-only
/* Finding buffers, and freeing each with its last reference. */

#include "ref/batch.h"

#include "budget/wait.h"

struct poolmem_buffer *poolmem_buffer_find(struct poolmem_batch *batch, u64 offset)
{
	const struct poolmem_region *region = poolmem_space_find(&batch->refs->heap->space, offset);
	struct poolmem_arena *arena = region ? READ_ONCE(region->arena) : NULL;
	const struct poolmem_span *span;
	int slot;

	if (!arena)
		return NULL;

	/* If the region has moved to another arena, it was empty, so the offset was not held. */
	poolmem_batch_lock(batch, arena);
	if (READ_ONCE(region->arena) != arena)
		return NULL;
	span = poolmem_span_at(region, offset);
	slot = span ? poolmem_span_find_slot(span, offset) : -ENOENT;
	return slot < 0 ? NULL : poolmem_buffer_in(span, slot);
}

static void uncharge_pending(struct poolmem_batch *batch)
{
	if (!batch->pending_bytes)
		return;

	atomic64_sub(batch->pending_bytes, &batch->refs->allocated_bytes);
	batch->must_wake |= poolmem_budget_uncharge_no_wake(batch->refs->budget, batch->account,
							    batch->pending_bytes);
	batch->pending_bytes = 0;
}

void poolmem_buffer_put(struct poolmem_batch *batch, struct poolmem_buffer *buffer)
{
	const u64 size = poolmem_buffer_size(buffer);

	poolmem_batch_lock(batch, buffer->span->arena);
	if (--buffer->refs) {
		batch->has_unshared = true;
		return;
	}

	trace_poolmem_free(batch->refs->pool_id, poolmem_buffer_offset(buffer), size);
	/* The children are put at the end of the batch, so a chain needs no recursion. */
	if (buffer->links) {
		poolmem_link_push(&batch->dead_links, buffer->links);
		buffer->links = NULL;
	}
	if (batch->account != buffer->account) {
		uncharge_pending(batch);
		batch->account = buffer->account;
	}
	batch->pending_bytes += size;
	batch->freed_bytes += size;
	batch->freed_buffers++;
	poolmem_span_give(buffer->span, poolmem_buffer_slot(buffer));
}

static void free_dead_links(struct poolmem_batch *batch)
{
	struct poolmem_link *link, *next;

	while (batch->dead_links) {
		for (link = poolmem_link_pop(&batch->dead_links); link; link = next) {
			next = link->next;
			poolmem_batch_step(batch);
			poolmem_batch_lock(batch, link->child->span->arena);
			link->child->parents--;
			poolmem_buffer_put(batch, link->child);
			poolmem_meta_free(batch->refs->heap->meta, link, sizeof(*link));
			atomic64_dec(&batch->refs->links.count);
		}
	}
}

void poolmem_batch_end(struct poolmem_batch *batch)
{
	free_dead_links(batch);
	poolmem_batch_unlock(batch);
	if (batch->pending_bytes) {
		uncharge_pending(batch);
		poolmem_refs_arm_idle(batch->refs);
	}
	if (batch->must_wake)
		poolmem_waiters_wake(batch->refs->budget);
	if (batch->has_unshared)
		poolmem_refs_note_unshared(batch->refs);
	batch->must_wake = false;
	batch->has_unshared = false;
}
