// SPDX-License-Identifier: GPL-2.0-only
/* Changing a buffer's size without moving it. */

#include "pool/resize.h"

#include "pool/charge.h"
#include "ref/hold.h"
#include "tcache/fill.h"

struct resize {
	u64 offset;
	struct poolmem_shape shape;
	u64 charged;		/* for the growth, and not yet spent */
	u64 missing;		/* what has to be charged before another try */
};

static int resize_span(struct poolmem_client *client, struct poolmem_hold *hold,
		       struct resize *resize)
{
	struct poolmem_span *span = poolmem_hold_buffer(hold)->span;
	struct poolmem_refs *refs = &client->pool->refs;
	const s64 change = resize->shape.size - span->size;
	int err;

	if (change > (s64)resize->charged) {
		resize->missing = change - resize->charged;
		return -EAGAIN;
	}
	err = change ? poolmem_span_resize(span, &resize->shape, client->holder.key) : 0;
	if (err || !change)
		return err;

	trace_poolmem_free(refs->pool_id, span->offset, span->size - change);
	trace_poolmem_alloc(refs->pool_id, client->holder.id, span->offset, span->size);
	client->holder.bytes += change;
	if (hold->is_inherited)
		client->holder.inherited_bytes += change;
	poolmem_alloc_note_bytes(refs, change);
	resize->charged -= change;
	if (change < 0)
		poolmem_refs_arm_idle(refs);
	return 0;
}

static int try_resize(struct poolmem_client *client, struct resize *resize)
{
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	struct poolmem_hold *hold;
	int err;

	mutex_lock(&client->holder.lock);
	hold = poolmem_hold_find(&batch, &client->holder, resize->offset);
	if (!hold)
		err = -EINVAL;
	else if (!poolmem_tcache_set_owns(&client->tcaches, hold))
		err = -EBUSY;
	else
		err = resize_span(client, hold, resize);
	poolmem_batch_end(&batch);
	mutex_unlock(&client->holder.lock);
	return err;
}

u64 poolmem_resize_round(const struct poolmem_pool *pool, u64 bytes)
{
	/* A multiple of a page has a class that is one too. */
	return poolmem_classes_shape(&pool->heap.classes, bytes, POOLMEM_PAGE_SIZE).size;
}

int poolmem_resize(struct poolmem_client *client, u64 offset, u64 size)
{
	struct poolmem_pool *pool = client->pool;
	struct resize resize = {
		.offset = offset,
		.shape = poolmem_classes_shape(&pool->heap.classes, size, 0),
	};
	int err;

	/* Charging may recall caches, so it needs the locks dropped. */
	while ((err = try_resize(client, &resize)) == -EAGAIN) {
		err = fatal_signal_pending(current) ? -EINTR :
		      poolmem_charge(pool, client->account, resize.missing, 0);
		if (err)
			break;
		resize.charged += resize.missing;
	}
	if (resize.charged)
		poolmem_budget_uncharge(&pool->budget, client->account, resize.charged);
	return err;
}
