// SPDX-License-Identifier: GPL-2.0-only
/* How much of what it was given a holder still holds. */

#include "ref/meter.h"

struct poolmem_meter *poolmem_meter_create(void)
{
	struct poolmem_meter *meter = kzalloc(sizeof(*meter), GFP_KERNEL_ACCOUNT);

	if (!meter)
		return NULL;
	kref_init(&meter->kref);
	spin_lock_init(&meter->lock);
	return meter;
}

void poolmem_meter_set_waits(struct poolmem_meter *meter, wait_queue_head_t *first,
			     wait_queue_head_t *second)
{
	spin_lock(&meter->lock);
	meter->waits[0] = first;
	meter->waits[1] = second;
	spin_unlock(&meter->lock);
}

static void release(struct kref *kref)
{
	kfree(container_of(kref, struct poolmem_meter, kref));
}

void poolmem_meter_put(struct poolmem_meter *meter)
{
	kref_put(&meter->kref, release);
}

/* Finds any receipt for the buffer of @key that is above its level. */
static int compare(const void *key, const struct rb_node *node)
{
	const struct poolmem_receipt *wanted = key, *found = rb_entry(node, typeof(*found), node);

	if (wanted->buffer != found->buffer)
		return wanted->buffer < found->buffer ? -1 : 1;
	return wanted->level >= found->level;
}

static bool sorts_before(struct rb_node *a, const struct rb_node *b)
{
	return compare(rb_entry(a, struct poolmem_receipt, node), b) <= 0;
}

void poolmem_meter_add(struct poolmem_holder *holder, struct poolmem_receipt *receipt)
{
	struct poolmem_meter *meter = receipt->meter;

	lockdep_assert_held(&holder->lock);

	kref_get(&meter->kref);
	atomic64_add(receipt->bytes, &meter->bytes);
	rb_add(&receipt->node, &holder->receipts, sorts_before);
	if (meter->is_urgent && !holder->urgent_receipts++)
		holder->ops->frees_are_awaited(holder);
}

static void wake(struct poolmem_meter *meter)
{
	unsigned int i;

	spin_lock(&meter->lock);
	for (i = 0; i < ARRAY_SIZE(meter->waits); i++)
		if (meter->waits[i] && wq_has_sleeper(meter->waits[i]))
			wake_up_interruptible_all(meter->waits[i]);
	spin_unlock(&meter->lock);
}

void poolmem_meter_note_drop(struct poolmem_refs *refs, struct poolmem_holder *holder,
			     const struct poolmem_buffer *buffer, unsigned int references_left)
{
	const struct poolmem_receipt key = { .buffer = buffer, .level = references_left };
	struct rb_node *node;

	lockdep_assert_held(&holder->lock);

	while ((node = rb_find(&key, &holder->receipts, compare))) {
		struct poolmem_receipt *receipt = rb_entry(node, typeof(*receipt), node);
		struct poolmem_meter *meter = receipt->meter;

		rb_erase(node, &holder->receipts);
		atomic64_sub(receipt->bytes, &meter->bytes);
		holder->urgent_receipts -= meter->is_urgent;
		if (meter->is_urgent)
			wake(meter);
		poolmem_meter_put(meter);
		poolmem_meta_free(refs->heap->meta, receipt, sizeof(*receipt));
		cond_resched();
	}
}
