/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_LINK_H
#define POOLMEM_LINK_H

#include "types.h"

/*
 * A parent's links are a list that only grows, under links_lock and the arena's
 * lock, and is frozen while anything links the parent. Its head stands for the
 * whole list in a walk.
 */
struct poolmem_link {
	struct poolmem_link *next;
	struct poolmem_buffer *child;
	struct poolmem_link *next_list;
	u64 walk;			/* the last one that came by */
};

int __must_check poolmem_link_add(struct poolmem_client *client, u64 parent, u64 child);

/* Keeps a dying parent's links for the end of the pass, which needs no recursion. */
void poolmem_link_bury(struct poolmem_pass *pass, struct poolmem_buffer *parent);
void poolmem_link_release_dead(struct poolmem_pass *pass);

/* A walk holds links_lock throughout: two at once would wipe out each other's marks. */
void poolmem_link_begin_walk(struct poolmem_pool *pool);
void poolmem_link_end_walk(struct poolmem_pool *pool);

/*
 * Is @test true of anything under @parent, which the caller holds? Lists that
 * this walk has passed before are skipped, so stop asking once this is true.
 */
bool poolmem_link_any_below(struct poolmem_pool *pool, const struct poolmem_buffer *parent,
			    bool (*test)(const struct poolmem_buffer *, void *), void *context);

#endif
