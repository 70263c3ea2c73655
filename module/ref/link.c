// SPDX-License-Identifier: GPL-2.0-only
/* References from one buffer to another. */

#include "ref/link.h"

#include "budget/wait.h"
#include "ref/hold.h"

/* A parent that nothing links cannot be reached from its child, so no cycle forms. */
static int connect_buffers(struct poolmem_batch *batch, const struct poolmem_holder *holder,
			   u64 parent_offset, u64 child_offset)
{
	struct poolmem_hold *child_hold = poolmem_hold_find(batch, holder, child_offset);
	struct poolmem_hold *parent_hold = poolmem_hold_find(batch, holder, parent_offset);
	struct poolmem_refs *refs = batch->refs;
	struct poolmem_buffer *parent, *child;
	struct poolmem_link *link;

	lockdep_assert_held(&refs->links.lock);

	if (!parent_hold || !child_hold)
		return -EINVAL;
	parent = poolmem_hold_buffer(parent_hold);
	child = poolmem_hold_buffer(child_hold);
	if (parent == child || parent->parents)
		return -ELOOP;
	if (atomic64_read(&refs->links.count) >= poolmem_setting(max_links))
		return -ENOSPC;
	link = poolmem_meta_alloc(refs->heap->meta, sizeof(*link));
	if (!link)
		return -ENOMEM;

	atomic64_inc(&refs->links.count);
	link->child = child;
	link->next = parent->links;
	WRITE_ONCE(parent->links, link);

	poolmem_batch_lock(batch, child->span->arena);
	child->parents++;
	child->refs++;
	poolmem_waiters_note_link(refs->budget, parent->account, child->account);
	return 0;
}

int poolmem_link_add(struct poolmem_refs *refs, struct poolmem_holder *holder, u64 parent,
		     u64 child)
{
	struct poolmem_batch batch = { .refs = refs };
	int err;

	mutex_lock(&holder->lock);
	mutex_lock(&refs->links.lock);
	err = connect_buffers(&batch, holder, parent, child);
	poolmem_batch_end(&batch);
	mutex_unlock(&refs->links.lock);
	mutex_unlock(&holder->lock);
	return err;
}

void poolmem_link_begin_walk(struct poolmem_links *links)
{
	mutex_lock(&links->lock);
	links->walk++;
}

void poolmem_link_end_walk(struct poolmem_links *links)
{
	mutex_unlock(&links->lock);
}

static void push_unvisited(struct poolmem_link **stack, const struct poolmem_buffer *buffer,
			   u64 walk)
{
	if (buffer->links && buffer->links->walk != walk) {
		buffer->links->walk = walk;
		poolmem_link_push(stack, buffer->links);
	}
}

/* A visit takes time in proportion to the size, so visit a large child of many parents once. */
static bool needs_visit(const struct poolmem_buffer *buffer, u64 walk)
{
	struct poolmem_span *span = buffer->span;
	const bool is_first = span->mark != walk;

	span->mark = walk;
	return is_first || span->slots > 1;
}

void poolmem_link_visit_below(struct poolmem_links *links, const struct poolmem_buffer *parent,
			      void (*visit)(struct poolmem_buffer *, void *), void *context)
{
	struct poolmem_link *stack = NULL, *link;

	lockdep_assert_held(&links->lock);

	push_unvisited(&stack, parent, links->walk);
	while (stack) {
		for (link = poolmem_link_pop(&stack); link; link = link->next) {
			if (needs_visit(link->child, links->walk))
				visit(link->child, context);
			push_unvisited(&stack, link->child, links->walk);
			cond_resched();
		}
	}
}
