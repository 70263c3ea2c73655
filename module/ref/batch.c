// SPDX-License-Identifier: GPL-2.0-only
/* Finding buffers, and freeing each with its last reference. */

#include "ref/batch.h"

#include "budget/wait.h"

static const struct poolmem_region *lock_region(struct poolmem_batch *batch, u64 offset)
{
	const struct poolmem_region *region = poolmem_space_find(&batch->refs->heap->space, offset);
	struct poolmem_arena *arena = region ? READ_ONCE(region->arena) : NULL;

	if (!arena)
		return NULL;

	/* If the region has moved to another arena, it was empty, so the offset was not held. */
	poolmem_batch_lock(batch, arena);
	return READ_ONCE(region->arena) == arena ? region : NULL;
}

static struct poolmem_buffer *buffer_at(const struct poolmem_span *span, u64 offset)
{
	const int slot = span ? poolmem_span_find_slot(span, offset) : -ENOENT;

	return slot < 0 ? NULL : poolmem_buffer_in(span, slot);
}

struct poolmem_buffer *poolmem_buffer_find(struct poolmem_batch *batch, u64 offset)
{
	const struct poolmem_region *region = lock_region(batch, offset);

	return region ? buffer_at(poolmem_span_at(region, offset), offset) : NULL;
}

struct poolmem_buffer *poolmem_buffer_locate(struct poolmem_batch *batch, u64 offset)
{
	const struct poolmem_region *region = lock_region(batch, offset);
	const struct poolmem_span *span = region ? poolmem_span_before(region, offset) : NULL;
	u64 slot;

	if (!span)
		return NULL;
	slot = div64_u64(offset - span->offset, span->size);
	return slot < span->slots ? buffer_at(span, span->offset + slot * span->size) : NULL;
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

static void give_back(struct poolmem_batch *batch, struct poolmem_buffer *buffer, u64 size)
{
	trace_poolmem_free(batch->refs->pool_id, poolmem_buffer_offset(buffer), size);
	batch->freed_bytes += size;
	batch->freed_buffers++;
	poolmem_span_give(buffer->span, poolmem_buffer_slot(buffer));
}

void poolmem_buffer_put(struct poolmem_batch *batch, struct poolmem_buffer *buffer)
{
	const u64 size = poolmem_buffer_size(buffer);

	poolmem_batch_lock(batch, buffer->span->arena);
	if (--buffer->refs > buffer->is_held_back) {
		batch->has_unshared = true;
		return;
	}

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
	if (likely(!buffer->refs)) {
		give_back(batch, buffer, size);
		return;
	}

	/* Uncharging will take it off the allocated bytes, but it still has its place. */
	atomic64_add(size, &batch->refs->allocated_bytes);
	atomic64_add(size, &batch->refs->held_back_bytes);
	buffer->account = NULL;
}

void poolmem_buffer_hold_back(struct poolmem_buffer *buffer)
{
	struct poolmem_arena *arena = buffer->span->arena;

	mutex_lock(&arena->lock);
	buffer->is_held_back = true;
	buffer->refs++;
	mutex_unlock(&arena->lock);
}

void poolmem_buffer_end_hold_back(struct poolmem_batch *batch, struct poolmem_buffer *buffer)
{
	const u64 size = poolmem_buffer_size(buffer);

	poolmem_batch_lock(batch, buffer->span->arena);
	buffer->is_held_back = false;
	if (--buffer->refs)
		return;

	atomic64_sub(size, &batch->refs->held_back_bytes);
	atomic64_sub(size, &batch->refs->allocated_bytes);
	give_back(batch, buffer, size);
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
