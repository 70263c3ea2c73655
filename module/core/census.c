// SPDX-License-Identifier: GPL-2.0-only
/* Copying out who holds what, with no lock held for long. */

#include "census.h"

#include "channel.h"
#include "client.h"
#include "hold.h"
#include "link.h"

static u64 key_of(u64 kind, u64 id)
{
	return kind << POOLMEM_KIND_SHIFT | id;
}

static u64 buffer_key(const struct poolmem_buffer *buffer)
{
	return key_of(POOLMEM_NODE_BUFFER, poolmem_buffer_offset(buffer));
}

/* These two never allocate. They return false if there is no room. */
static bool add_node(struct poolmem_census *census, u64 key, u64 size)
{
	struct poolmem_census_node *node = poolmem_vector_try_add(&census->nodes, sizeof(*node));

	if (node)
		*node = (struct poolmem_census_node){ key, size };
	return node;
}

static bool add_edge(struct poolmem_census *census, u64 from, u64 to)
{
	struct poolmem_census_edge *edge = poolmem_vector_try_add(&census->edges, sizeof(*edge));

	if (edge)
		*edge = (struct poolmem_census_edge){ from, to };
	return edge;
}

static bool make_room(struct poolmem_census *census, size_t nodes, size_t edges)
{
	return poolmem_vector_reserve(&census->nodes, nodes * sizeof(struct poolmem_census_node)) &&
	       poolmem_vector_reserve(&census->edges, edges * sizeof(struct poolmem_census_edge));
}

static void add_cached(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	u64 *keys = count ? poolmem_vector_add(context, count * sizeof(*keys)) : NULL;

	while (keys && count--)
		keys[count] = key_of(POOLMEM_NODE_BUFFER,
				     READ_ONCE(offsets[count]) % POOLMEM_MAX_RANGE);
}

static void count_clients(struct poolmem_pool *pool, struct poolmem_census *census)
{
	struct poolmem_client *client;
	unsigned long id;

	mutex_lock(&pool->clients_lock);
	xa_for_each(&pool->clients, id, client) {
		if (!make_room(census, 1, 0))
			break;
		add_node(census, key_of(POOLMEM_NODE_CLIENT, id), 0);
		mutex_lock(&client->lock);
		poolmem_cache_visit_runs(client, add_cached, &census->cached);
		mutex_unlock(&client->lock);
	}
	mutex_unlock(&pool->clients_lock);
}

static void count_channels(struct poolmem_pool *pool, struct poolmem_census *census)
{
	struct poolmem_channel *channel;
	unsigned long id;
	unsigned int i;

	mutex_lock(&pool->channels_lock);
	xa_for_each(&pool->channels, id, channel) {
		const u64 key = key_of(POOLMEM_NODE_CHANNEL, id);

		if (!make_room(census, 1, channel->depth))
			break;
		add_node(census, key, 0);
		mutex_lock(&channel->lock);
		for (i = 0; i < channel->count; i++)
			add_edge(census, key, buffer_key(poolmem_channel_at(channel, i)->buffer));
		mutex_unlock(&channel->lock);
		cond_resched();
	}
	mutex_unlock(&pool->channels_lock);
}

static bool add_buffer(struct poolmem_census *census, const struct poolmem_buffer *buffer)
{
	const u64 key = buffer_key(buffer);
	bool fits = add_node(census, key, poolmem_buffer_size(buffer));
	const struct poolmem_link *link;
	const struct rb_node *node;

	if (fits && buffer->first_hold.client)
		fits = add_edge(census, key_of(POOLMEM_NODE_CLIENT, buffer->first_hold.client),
				key);
	for (node = rb_first(&buffer->extra_holds); fits && node; node = rb_next(node))
		fits = add_edge(census, key_of(POOLMEM_NODE_CLIENT,
					       poolmem_extra_hold_of(node)->hold.client), key);
	for (link = buffer->links; fits && link; link = link->next) {
		fits = add_edge(census, key, buffer_key(link->child));
		cond_resched();
	}
	return fits;
}

/* Adds the buffers that start in one page: all of them, or none if there is no room. */
static bool add_page(struct poolmem_census *census, const struct poolmem_region *region, u64 page)
{
	const size_t nodes = census->nodes.length, edges = census->edges.length;
	const struct poolmem_span *span = poolmem_span_at(region, page);
	unsigned int slot;

	if (!span)
		return true;

	for_each_set_bit(slot, span->taken, span->slots) {
		const struct poolmem_buffer *buffer = &span->buffers[slot];

		if (poolmem_buffer_offset(buffer) - page < POOLMEM_PAGE_SIZE &&
		    !add_buffer(census, buffer)) {
			census->nodes.length = nodes;
			census->edges.length = edges;
			return false;
		}
	}
	return true;
}

/* Returns the page to go on from. It stops early, and asks for more room, if that runs out. */
static u64 add_stretch(struct poolmem_space *space, struct poolmem_census *census, u64 page,
		       size_t *edge_room)
{
	const struct poolmem_region *region = poolmem_space_find(space, page);
	const size_t enough = census->nodes.length +
			      POOLMEM_MAX_SLOTS * sizeof(struct poolmem_census_node);
	const u64 end = poolmem_region_start(region) + POOLMEM_CHUNK_SIZE;

	poolmem_space_lock_region(space, region);
	while (page < end && census->nodes.length < enough) {
		if (!add_page(census, region, page)) {
			*edge_room *= 2;
			break;
		}
		page = region->chunk ? page + POOLMEM_PAGE_SIZE : end;
	}
	poolmem_space_unlock_region(space, region);
	return page;
}

int poolmem_census_take(struct poolmem_pool *pool, struct poolmem_census *census)
{
	size_t edge_room = 2UL * POOLMEM_MAX_SLOTS;
	u64 page = 0;

	count_clients(pool, census);
	count_channels(pool, census);
	while (page < poolmem_space_extent(&pool->space) &&
	       make_room(census, 2UL * POOLMEM_MAX_SLOTS, edge_room)) {
		page = add_stretch(&pool->space, census, page, &edge_room);
		cond_resched();
	}
	return census->nodes.err ?: census->edges.err ?: census->cached.err;
}

void poolmem_census_free(struct poolmem_census *census)
{
	poolmem_vector_free(&census->nodes);
	poolmem_vector_free(&census->edges);
	poolmem_vector_free(&census->cached);
}
