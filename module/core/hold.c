// SPDX-License-Identifier: GPL-2.0-only
/* Which client holds which buffer. */

#include "hold.h"

#include "client.h"
#include "recall.h"

static int compare_client(const void *key, const struct rb_node *node)
{
	const u32 wanted = *(const u32 *)key, found = poolmem_extra_hold_of(node)->hold.client;

	return wanted < found ? -1 : wanted > found;
}

static bool sorts_before(struct rb_node *a, const struct rb_node *b)
{
	return compare_client(&poolmem_extra_hold_of(a)->hold.client, b) < 0;
}

static struct poolmem_hold *hold_on(struct poolmem_buffer *buffer,
				    const struct poolmem_client *client)
{
	struct rb_node *node;

	lockdep_assert_held(&client->lock);
	lockdep_assert_held(&buffer->span->arena->lock);

	if (buffer->first_hold.client == client->id)
		return &buffer->first_hold;
	node = rb_find(&client->id, &buffer->extra_holds, compare_client);
	return node ? &poolmem_extra_hold_of(node)->hold : NULL;
}

struct poolmem_hold *poolmem_hold_find(struct poolmem_pass *pass,
				       const struct poolmem_client *client, u64 offset)
{
	struct poolmem_buffer *buffer = poolmem_buffer_find(pass, offset);

	return buffer ? hold_on(buffer, client) : NULL;
}

struct poolmem_buffer *poolmem_hold_reach(struct poolmem_pass *pass,
					  const struct poolmem_client *client, u64 offset,
					  bool only_linked)
{
	struct poolmem_buffer *buffer = poolmem_buffer_find(pass, offset);

	if (buffer && (buffer->parents || (!only_linked && hold_on(buffer, client))))
		return buffer;
	return NULL;
}

unsigned int poolmem_hold_room(const struct poolmem_client *client)
{
	const unsigned int limit = poolmem_setting(max_references);

	return limit - min(limit, client->references);
}

static void begin(struct poolmem_client *client, struct poolmem_buffer *buffer,
		  struct poolmem_hold *hold, unsigned int count)
{
	lockdep_assert_held(&client->lock);

	hold->client = client->id;
	hold->count = count;
	list_add_tail(&hold->node, &client->holds);
	buffer->refs++;
	client->references += count;
	client->held_buffers++;
	client->held_bytes += poolmem_buffer_size(buffer);
}

void poolmem_hold_first(struct poolmem_client *client, struct poolmem_buffer *buffer)
{
	buffer->account = client->account;
	begin(client, buffer, &buffer->first_hold, 1);
}

int poolmem_hold_add(struct poolmem_pass *pass, struct poolmem_client *client,
		     struct poolmem_buffer *buffer, unsigned int count)
{
	struct poolmem_extra_hold *extra;
	struct poolmem_hold *hold;

	if (count > poolmem_hold_room(client))
		return -ENOSPC;

	poolmem_pass_enter(pass, buffer->span->arena);
	hold = hold_on(buffer, client);
	if (hold) {
		hold->count += count;
		client->references += count;
		return 0;
	}

	if (buffer->first_hold.client) {
		extra = poolmem_meta_alloc(pass->pool, sizeof(*extra));
		if (!extra)
			return -ENOMEM;
		extra->buffer = buffer;
		extra->hold.is_extra = true;
		begin(client, buffer, &extra->hold, count);
		rb_add(&extra->by_client, &buffer->extra_holds, sorts_before);
	} else {
		begin(client, buffer, &buffer->first_hold, count);
	}
	poolmem_recall_note_account(client, buffer->account);
	return 0;
}

void poolmem_hold_drop(struct poolmem_pass *pass, struct poolmem_client *client,
		       struct poolmem_hold *hold, unsigned int count)
{
	struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);

	lockdep_assert_held(&client->lock);

	client->references -= count;
	hold->count -= count;
	if (hold->count)
		return;

	poolmem_pass_enter(pass, buffer->span->arena);
	list_del(&hold->node);
	client->held_buffers--;
	client->held_bytes -= poolmem_buffer_size(buffer);
	hold->client = 0;
	if (hold->is_extra) {
		struct poolmem_extra_hold *extra = container_of(hold, typeof(*extra), hold);

		rb_erase(&extra->by_client, &buffer->extra_holds);
		poolmem_meta_free(pass->pool, extra, sizeof(*extra));
	}
	poolmem_buffer_put(pass, buffer);
}

bool poolmem_hold_drop_at(struct poolmem_pass *pass, struct poolmem_client *client, u64 offset)
{
	struct poolmem_hold *hold;

	poolmem_pass_step(pass);
	hold = poolmem_hold_find(pass, client, offset);
	if (hold)
		poolmem_hold_drop(pass, client, hold, 1);
	return hold;
}
