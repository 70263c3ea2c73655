// SPDX-License-Identifier: GPL-2.0-only
/* References from one buffer to another. */

#include "link.h"

#include "client.h"
#include "hold.h"
#include "recall.h"

/* A parent that nothing links cannot be reached from its child, so no cycle forms. */
static int connect_buffers(struct poolmem_pass *pass, const struct poolmem_client *client,
			   u64 parent_offset, u64 child_offset)
{
	struct poolmem_hold *child_hold = poolmem_hold_find(pass, client, child_offset);
	struct poolmem_hold *parent_hold = poolmem_hold_find(pass, client, parent_offset);
	struct poolmem_pool *pool = pass->pool;
	struct poolmem_buffer *parent, *child;
	struct poolmem_link *link;

	lockdep_assert_held(&pool->links_lock);

	if (!parent_hold || !child_hold)
		return -EINVAL;
	parent = poolmem_hold_buffer(parent_hold);
	child = poolmem_hold_buffer(child_hold);
	if (parent == child || parent->parents)
		return -ELOOP;
	if (atomic64_read(&pool->links) >= poolmem_setting(max_links))
		return -ENOSPC;
	link = poolmem_meta_alloc(pool, sizeof(*link));
	if (!link)
		return -ENOMEM;

	atomic64_inc(&pool->links);
	link->child = child;
	link->next = parent->links;
	WRITE_ONCE(parent->links, link);

	poolmem_pass_enter(pass, child->span->arena);
	child->parents++;
	child->refs++;
	poolmem_waiters_note_link(pool, parent->account, child->account);
	return 0;
}

static int try_to_link(struct poolmem_client *client, u64 parent, u64 child)
{
	struct poolmem_pool *pool = client->pool;
	struct poolmem_pass pass = { .pool = pool };
	int err;

	mutex_lock(&client->lock);
	mutex_lock(&pool->links_lock);
	err = connect_buffers(&pass, client, parent, child);
	poolmem_pass_end(&pass);
	mutex_unlock(&pool->links_lock);
	mutex_unlock(&client->lock);
	return err;
}

int poolmem_link_add(struct poolmem_client *client, u64 parent, u64 child)
{
	int err = try_to_link(client, parent, child);

	if (err != -ELOOP && err != -ENOSPC)
		return err;

	/* The links in the way may be those of buffers that wait on a ring to be freed. */
	poolmem_recall_rings(client->pool);
	return try_to_link(client, parent, child);
}

static void push_list(struct poolmem_link **stack, struct poolmem_link *list)
{
	list->next_list = *stack;
	*stack = list;
}

static struct poolmem_link *pop_list(struct poolmem_link **stack)
{
	struct poolmem_link *list = *stack;

	*stack = list->next_list;
	return list;
}

void poolmem_link_bury(struct poolmem_pass *pass, struct poolmem_buffer *parent)
{
	push_list(&pass->dead_links, parent->links);
	parent->links = NULL;
}

void poolmem_link_release_dead(struct poolmem_pass *pass)
{
	struct poolmem_link *link, *next;

	while (pass->dead_links) {
		for (link = pop_list(&pass->dead_links); link; link = next) {
			next = link->next;
			poolmem_pass_step(pass);
			poolmem_pass_enter(pass, link->child->span->arena);
			link->child->parents--;
			poolmem_buffer_put(pass, link->child);
			poolmem_meta_free(pass->pool, link, sizeof(*link));
			atomic64_dec(&pass->pool->links);
		}
	}
}

void poolmem_link_begin_walk(struct poolmem_pool *pool)
{
	mutex_lock(&pool->links_lock);
	pool->link_walk++;
}

void poolmem_link_end_walk(struct poolmem_pool *pool)
{
	mutex_unlock(&pool->links_lock);
}

static void visit(struct poolmem_link **stack, const struct poolmem_buffer *buffer, u64 walk)
{
	if (buffer->links && buffer->links->walk != walk) {
		buffer->links->walk = walk;
		push_list(stack, buffer->links);
	}
}

/* A test takes time by the buffer's size, so a large child of many parents gets only one. */
static bool needs_test(const struct poolmem_buffer *buffer, u64 walk)
{
	struct poolmem_span *span = buffer->span;
	const bool is_first = span->walk != walk;

	span->walk = walk;
	return is_first || span->slots > 1;
}

bool poolmem_link_any_below(struct poolmem_pool *pool, const struct poolmem_buffer *parent,
			    bool (*test)(const struct poolmem_buffer *, void *), void *context)
{
	struct poolmem_link *stack = NULL, *link;
	bool found = false;

	lockdep_assert_held(&pool->links_lock);

	visit(&stack, parent, pool->link_walk);
	while (stack && !found) {
		for (link = pop_list(&stack); link && !found; link = link->next) {
			found = needs_test(link->child, pool->link_walk) &&
				test(link->child, context);
			visit(&stack, link->child, pool->link_walk);
			cond_resched();
		}
	}
	return found;
}
