/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_LINK_H
#define POOLMEM_REF_LINK_H

#include "ref/buffer.h"

struct poolmem_holder;
struct poolmem_refs;

/*
 * A parent's links are a list that only grows, under the links' lock and the
 * arena's, and cannot change while anything links the parent. The last two
 * fields are used only in the head of a list.
 */
struct poolmem_link {
	struct poolmem_link *next;
	struct poolmem_buffer *child;
	struct poolmem_link *next_list;	/* in a stack of lists that are still to be visited */
	u64 walk;			/* the last walk that visited the list */
};

struct poolmem_links {
	struct mutex lock;		/* adding links, and walking them */
	atomic64_t count;
	u64 walk;			/* the number of the latest walk */
};

static inline void poolmem_link_push(struct poolmem_link **stack, struct poolmem_link *list)
{
	list->next_list = *stack;
	*stack = list;
}

static inline struct poolmem_link *poolmem_link_pop(struct poolmem_link **stack)
{
	struct poolmem_link *list = *stack;

	*stack = list->next_list;
	return list;
}

int __must_check poolmem_link_add(struct poolmem_refs *refs, struct poolmem_holder *holder,
				  u64 parent, u64 child);

/* A walk holds the lock throughout, since two at once would overwrite each other's marks. */
void poolmem_link_begin_walk(struct poolmem_links *links);
void poolmem_link_end_walk(struct poolmem_links *links);

/* Visits all under @parent, which the caller holds, but for lists that this walk has visited. */
void poolmem_link_visit_below(struct poolmem_links *links, const struct poolmem_buffer *parent,
			      void (*visit)(struct poolmem_buffer *, void *), void *context);

#endif
