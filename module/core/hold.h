/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HOLD_H
#define POOLMEM_HOLD_H

#include "buffer.h"

struct poolmem_extra_hold {
	struct poolmem_hold hold;
	struct rb_node by_client;
	struct poolmem_buffer *buffer;
};

static inline struct poolmem_extra_hold *poolmem_extra_hold_of(const struct rb_node *node)
{
	return rb_entry(node, struct poolmem_extra_hold, by_client);
}

static inline struct poolmem_buffer *poolmem_hold_buffer(struct poolmem_hold *hold)
{
	if (hold->is_extra)
		return container_of(hold, struct poolmem_extra_hold, hold)->buffer;
	return container_of(hold, struct poolmem_buffer, first_hold);
}

/* All of these need the client's lock. */

/* Returns the client's hold on the buffer at @offset, with the arena locked, or NULL. */
struct poolmem_hold *poolmem_hold_find(struct poolmem_pass *pass,
				       const struct poolmem_client *client, u64 offset);

/* The same for a buffer that the client holds, unless @only_linked, or that a parent links. */
struct poolmem_buffer *poolmem_hold_reach(struct poolmem_pass *pass,
					  const struct poolmem_client *client, u64 offset,
					  bool only_linked);

/* How many more references the client may gain. */
unsigned int poolmem_hold_room(const struct poolmem_client *client);

/* For a buffer fresh from its arena. The caller has checked the room. */
void poolmem_hold_first(struct poolmem_client *client, struct poolmem_buffer *buffer);
int __must_check poolmem_hold_add(struct poolmem_pass *pass, struct poolmem_client *client,
				  struct poolmem_buffer *buffer, unsigned int count);
void poolmem_hold_drop(struct poolmem_pass *pass, struct poolmem_client *client,
		       struct poolmem_hold *hold, unsigned int count);

/* Drops one reference. Returns false if the client has none there. */
bool poolmem_hold_drop_at(struct poolmem_pass *pass, struct poolmem_client *client, u64 offset);

#endif
