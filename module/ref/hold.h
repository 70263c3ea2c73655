/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_HOLD_H
#define POOLMEM_REF_HOLD_H

#include "ref/batch.h"
#include "ref/meter.h"

struct poolmem_extra_hold {
	struct poolmem_hold hold;
	struct rb_node by_holder;
	struct poolmem_buffer *buffer;
};

static inline struct poolmem_extra_hold *poolmem_extra_hold_of(const struct rb_node *node)
{
	return rb_entry(node, struct poolmem_extra_hold, by_holder);
}

static inline struct poolmem_buffer *poolmem_hold_buffer(struct poolmem_hold *hold)
{
	if (hold->is_extra)
		return container_of(hold, struct poolmem_extra_hold, hold)->buffer;
	return container_of(hold, struct poolmem_buffer, first_hold);
}

/* All of these need the holder's lock. */

/* Returns the holder's hold on the buffer at @offset, with the arena locked, or NULL. */
struct poolmem_hold *poolmem_hold_find(struct poolmem_batch *batch,
				       const struct poolmem_holder *holder, u64 offset);

/* The same for a buffer that the holder holds, unless @only_linked, or that a parent links. */
struct poolmem_buffer *poolmem_hold_reach(struct poolmem_batch *batch,
					  const struct poolmem_holder *holder, u64 offset,
					  bool only_linked);

/* How many more references the holder may gain. */
unsigned int poolmem_hold_room(const struct poolmem_holder *holder);

/*
 * Allocates a buffer that is already charged to @account, with one reference for
 * @holder, who has room for it. Returns it or an ERR_PTR(), as poolmem_arena_take().
 */
struct poolmem_buffer *poolmem_hold_new(struct poolmem_batch *batch, struct poolmem_holder *holder,
					struct poolmem_account *account, struct poolmem_arena *home,
					const struct poolmem_shape *shape);
int __must_check poolmem_hold_add(struct poolmem_batch *batch, struct poolmem_holder *holder,
				  struct poolmem_buffer *buffer, unsigned int count);

/* Adds one reference. While it lasts, it counts as @bytes on @meter, unless that is NULL. */
int poolmem_hold_receive(struct poolmem_batch *batch, struct poolmem_holder *holder,
			 struct poolmem_buffer *buffer, struct poolmem_meter *meter, u64 bytes,
			 bool may_fail);

/* Copies another holder's hold for @heir, who has none on that buffer. */
int __must_check poolmem_hold_inherit(struct poolmem_batch *batch, struct poolmem_holder *heir,
				      struct poolmem_hold *original);
void poolmem_hold_drop(struct poolmem_batch *batch, struct poolmem_holder *holder,
		       struct poolmem_hold *hold, unsigned int count);

/* Drops one reference. Returns false if the holder has none there. */
bool poolmem_hold_drop_at(struct poolmem_batch *batch, struct poolmem_holder *holder, u64 offset);

/* Drops every hold. */
void poolmem_hold_drop_all(struct poolmem_batch *batch, struct poolmem_holder *holder);

#endif
