// SPDX-License-Identifier: GPL-2.0-only
/* Which holder holds which buffer. */

#include "ref/hold.h"

#include "ref/meter.h"

static int compare_holder(const void *key, const struct rb_node *node)
{
	const u32 wanted = *(const u32 *)key, found = poolmem_extra_hold_of(node)->hold.holder;

	return wanted < found ? -1 : wanted > found;
}

static bool sorts_before(struct rb_node *a, const struct rb_node *b)
{
	return poolmem_extra_hold_of(a)->hold.holder < poolmem_extra_hold_of(b)->hold.holder;
}

static struct poolmem_hold *hold_on(struct poolmem_buffer *buffer,
				    const struct poolmem_holder *holder)
{
	struct rb_node *node;

	lockdep_assert_held(&holder->lock);
	lockdep_assert_held(&buffer->span->arena->lock);

	if (buffer->first_hold.holder == holder->key)
		return &buffer->first_hold;
	node = rb_find(&holder->key, &buffer->extra_holds, compare_holder);
	return node ? &poolmem_extra_hold_of(node)->hold : NULL;
}

struct poolmem_hold *poolmem_hold_find(struct poolmem_batch *batch,
				       const struct poolmem_holder *holder, u64 offset)
{
	struct poolmem_buffer *buffer = poolmem_buffer_find(batch, offset);

	return buffer ? hold_on(buffer, holder) : NULL;
}

struct poolmem_buffer *poolmem_hold_reach(struct poolmem_batch *batch,
					  const struct poolmem_holder *holder, u64 offset,
					  bool only_linked)
{
	struct poolmem_buffer *buffer = poolmem_buffer_find(batch, offset);

	if (buffer && (buffer->parents || (!only_linked && hold_on(buffer, holder))))
		return buffer;
	return NULL;
}

unsigned int poolmem_hold_room(const struct poolmem_holder *holder)
{
	const unsigned int limit = poolmem_setting(max_references);

	return limit - min(limit, holder->references);
}

static void begin(struct poolmem_holder *holder, struct poolmem_buffer *buffer,
		  struct poolmem_hold *hold, unsigned int count)
{
	lockdep_assert_held(&holder->lock);

	hold->holder = holder->key;
	hold->is_inherited = false;
	hold->count = count;
	list_add_tail(&hold->node, &holder->holds);
	buffer->refs++;
	holder->references += count;
	holder->buffers++;
	holder->bytes += poolmem_buffer_size(buffer);
}

struct poolmem_buffer *poolmem_hold_new(struct poolmem_batch *batch, struct poolmem_holder *holder,
					struct poolmem_account *account, struct poolmem_arena *home,
					const struct poolmem_shape *shape)
{
	struct poolmem_buffer *buffer;
	struct poolmem_span *span;
	unsigned int slot;

	span = poolmem_arena_take(&batch->arena, home, shape, holder->key, &slot);
	if (IS_ERR(span))
		return ERR_CAST(span);

	buffer = poolmem_buffer_in(span, slot);
	buffer->span = span;
	buffer->account = account;
	begin(holder, buffer, &buffer->first_hold, 1);
	return buffer;
}

static void note_account(struct poolmem_holder *holder, const struct poolmem_account *account)
{
	const u64 bits = atomic64_read(&holder->account_bits);

	if (likely(!(account->path_bits & ~bits)))
		return;

	atomic64_set(&holder->account_bits, bits | account->path_bits);
	/* Either a new waiter's recall sees these bits, or the holder sees that it waits. */
	smp_mb();
	if (holder->ops->frees_are_awaited)
		holder->ops->frees_are_awaited(holder);
}

static void *allocate(const struct poolmem_batch *batch, size_t size, bool may_fail)
{
	struct poolmem_meta *meta = batch->refs->heap->meta;

	return may_fail ? poolmem_meta_alloc(meta, size) : poolmem_meta_alloc_nofail(meta, size);
}

static int add(struct poolmem_batch *batch, struct poolmem_holder *holder,
	       struct poolmem_buffer *buffer, unsigned int count, bool may_fail)
{
	struct poolmem_extra_hold *extra;
	struct poolmem_hold *hold;

	poolmem_batch_lock(batch, buffer->span->arena);
	hold = hold_on(buffer, holder);
	if (hold) {
		hold->count += count;
		holder->references += count;
		return 0;
	}

	if (buffer->first_hold.holder) {
		extra = allocate(batch, sizeof(*extra), may_fail);
		if (!extra)
			return -ENOMEM;
		extra->buffer = buffer;
		extra->hold.is_extra = true;
		begin(holder, buffer, &extra->hold, count);
		rb_add(&extra->by_holder, &buffer->extra_holds, sorts_before);
	} else {
		begin(holder, buffer, &buffer->first_hold, count);
	}
	note_account(holder, buffer->account);
	return 0;
}

int poolmem_hold_add(struct poolmem_batch *batch, struct poolmem_holder *holder,
		     struct poolmem_buffer *buffer, unsigned int count)
{
	if (count > poolmem_hold_room(holder))
		return -ENOSPC;
	return add(batch, holder, buffer, count, true);
}

int poolmem_hold_receive(struct poolmem_batch *batch, struct poolmem_holder *holder,
			 struct poolmem_buffer *buffer, struct poolmem_meter *meter, u64 bytes,
			 bool may_fail)
{
	struct poolmem_receipt *receipt = NULL;
	int err;

	if (may_fail && !poolmem_hold_room(holder))
		return -ENOSPC;
	if (meter) {
		receipt = allocate(batch, sizeof(*receipt), may_fail);
		if (!receipt)
			return -ENOMEM;
	}

	err = add(batch, holder, buffer, 1, may_fail);
	if (receipt && err) {
		poolmem_meta_free(batch->refs->heap->meta, receipt, sizeof(*receipt));
	} else if (receipt) {
		*receipt = (struct poolmem_receipt){
			.buffer = buffer,
			.level = hold_on(buffer, holder)->count,
			.bytes = bytes,
			.meter = meter,
		};
		poolmem_meter_add(holder, receipt);
	}
	return err;
}

int poolmem_hold_inherit(struct poolmem_batch *batch, struct poolmem_holder *heir,
			 struct poolmem_hold *original)
{
	struct poolmem_buffer *buffer = poolmem_hold_buffer(original);
	const int err = poolmem_hold_add(batch, heir, buffer, original->count);

	if (err)
		return err;
	list_last_entry(&heir->holds, struct poolmem_hold, node)->is_inherited = true;
	heir->inherited_buffers++;
	heir->inherited_bytes += poolmem_buffer_size(buffer);
	return 0;
}

void poolmem_hold_drop(struct poolmem_batch *batch, struct poolmem_holder *holder,
		       struct poolmem_hold *hold, unsigned int count)
{
	struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

	lockdep_assert_held(&holder->lock);

	holder->references -= count;
	hold->count -= count;
	if (unlikely(!RB_EMPTY_ROOT(&holder->receipts)))
		poolmem_meter_note_drop(batch->refs, holder, buffer, hold->count);
	if (hold->count)
		return;

	poolmem_batch_lock(batch, buffer->span->arena);
	list_del(&hold->node);
	holder->buffers--;
	holder->bytes -= poolmem_buffer_size(buffer);
	if (unlikely(hold->is_inherited)) {
		holder->inherited_buffers--;
		holder->inherited_bytes -= poolmem_buffer_size(buffer);
	}
	hold->holder = 0;
	if (hold->is_extra) {
		struct poolmem_extra_hold *extra = container_of(hold, typeof(*extra), hold);

		rb_erase(&extra->by_holder, &buffer->extra_holds);
		poolmem_meta_free(batch->refs->heap->meta, extra, sizeof(*extra));
	}
	poolmem_buffer_put(batch, buffer);
}

bool poolmem_hold_drop_at(struct poolmem_batch *batch, struct poolmem_holder *holder, u64 offset)
{
	struct poolmem_hold *hold;

	poolmem_batch_step(batch);
	hold = poolmem_hold_find(batch, holder, offset);
	if (hold)
		poolmem_hold_drop(batch, holder, hold, 1);
	return hold;
}

void poolmem_hold_drop_all(struct poolmem_batch *batch, struct poolmem_holder *holder)
{
	struct poolmem_hold *hold, *next;

	list_for_each_entry_safe(hold, next, &holder->holds, node) {
		poolmem_batch_step(batch);
		poolmem_hold_drop(batch, holder, hold, hold->count);
	}
}
