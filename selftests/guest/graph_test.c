// SPDX-License-Identifier: GPL-2.0-only
/* Shallow and retained sizes: worked examples, random graphs, and pools that never rest. */

#include <pthread.h>
#include <stdatomic.h>

#include <kselftest_harness.h>

#include "lib/records.h"
#include "lib/sharing.h"

FIXTURE(graph) {
	struct poolmem *pool;
	struct poolmem_options options;
};

FIXTURE_VARIANT(graph) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(graph, plain) { POOLMEM_NO_CACHE };
FIXTURE_VARIANT_ADD(graph, cached) { 0 };

FIXTURE_SETUP(graph)
{
	self->options = (struct poolmem_options){ .flags = variant->flags };
	self->pool = open_pool_at(NULL, &self->options);
}

FIXTURE_TEARDOWN(graph)
{
	poolmem_close(self->pool);
}

static uint64_t retained_by(struct poolmem *pool, const void *buffer)
{
	const struct graph graph = graph_of(pool);
	const uint64_t bytes = node_in(&graph, POOLMEM_NODE_BUFFER,
				       poolmem_offset(pool, buffer))->retained_bytes;

	free(graph.nodes);
	return bytes;
}

enum { A, B, C, D, E };

/* A -> B, A -> C, B -> C and C -> D, with only A held. */
static void make_diamond(struct poolmem *pool, void **buffers)
{
	int i;

	for (i = A; i <= D; i++)
		buffers[i] = must_alloc(pool, KIB);
	require(!poolmem_link(pool, buffers[C], buffers[D]));
	require(!poolmem_link(pool, buffers[B], buffers[C]));
	require(!poolmem_link(pool, buffers[A], buffers[B]));
	require(!poolmem_link(pool, buffers[A], buffers[C]));
	require(poolmem_free_batch(pool, &buffers[B], 3) == 3);
}

TEST_F(graph, a_diamond_and_then_a_second_parent)
{
	static const uint64_t alone[] = { 4, 1, 2, 1 }, shared[] = { 1, 1, 2, 1, 1 };
	struct poolmem *pool = self->pool;
	void *buffers[5];
	int i;

	make_diamond(pool, buffers);
	for (i = A; i <= D; i++)
		EXPECT_EQ(alone[i] * KIB, retained_by(pool, buffers[i]));

	buffers[E] = must_alloc(pool, KIB);
	ASSERT_EQ(0, poolmem_retain(pool, buffers[B]));
	ASSERT_EQ(0, poolmem_link(pool, buffers[E], buffers[B]));
	ASSERT_EQ(0, poolmem_free(pool, buffers[B]));
	for (i = A; i <= E; i++)
		EXPECT_EQ(shared[i] * KIB, retained_by(pool, buffers[i]));
}

static bool has_sizes(struct poolmem *pool, uint32_t kind, uint64_t id, uint64_t shallow,
		      uint64_t retained)
{
	const struct graph graph = graph_of(pool);
	const struct poolmem_node_record *node = node_in(&graph, kind, id);
	const bool has = node && node->shallow_bytes == shallow && node->retained_bytes == retained;

	free(graph.nodes);
	return has;
}

TEST_F(graph, a_client_and_a_channel_share_a_buffer)
{
	struct poolmem *pool = self->pool;
	const int end = open_end(pool, "queue", O_WRONLY);
	void *buffers[4];

	make_diamond(pool, buffers);
	EXPECT_TRUE(has_sizes(pool, POOLMEM_NODE_CLIENT, 1, KIB, 4 * KIB));

	ASSERT_EQ(0, poolmem_retain(pool, buffers[C]));
	ASSERT_EQ(0, send_error(pool, end, (struct poolmem_message){ .buffer = buffers[C] }, 0));
	send_new(pool, end, 8 * KIB, 0);
	EXPECT_TRUE(has_sizes(pool, POOLMEM_NODE_CLIENT, 1, KIB, 2 * KIB));
	EXPECT_TRUE(has_sizes(pool, POOLMEM_NODE_CHANNEL, 1, 9 * KIB, 8 * KIB));
	EXPECT_EQ(2 * KIB, retained_by(pool, buffers[C]));
}

static uint64_t ioctls_for_a_graph(struct poolmem *pool)
{
	const uint64_t before = stats_of(pool).ioctls;

	free(graph_of(pool).nodes);
	return stats_of(pool).ioctls - before;
}

TEST_F_TIMEOUT(graph, a_long_report_is_taken_once, 200)
{
	const uint64_t when_short = ioctls_for_a_graph(self->pool);
	static void *buffers[POOLMEM_MAX_BATCH];
	int i;

	for (i = 0; i < 8; i++)
		ASSERT_EQ(0, poolmem_alloc_batch(self->pool, 16, buffers, POOLMEM_MAX_BATCH, NULL));
	ASSERT_LT(1, when_short);
	EXPECT_EQ(when_short, ioctls_for_a_graph(self->pool));
}

/* The naive model: nodes are bits, with clients first, then channels, then buffers. */
#define CLIENTS		4
#define HOLDERS		(CLIENTS + 2)
#define NODES		40
#define NODE(number)	(UINT64_C(1) << (number))

struct model {
	struct poolmem *pool, *clients[CLIENTS];
	int ends[HOLDERS];
	uint64_t ids[NODES], sizes[NODES], holds[NODES];
	uint64_t open;		/* the holders that have not gone */
	uint64_t *seed;
};

static uint64_t reached_from(const struct model *model, uint64_t nodes, uint64_t without)
{
	uint64_t before;
	int i;

	nodes &= ~without;
	do {
		before = nodes;
		for (i = 0; i < NODES; i++)
			if (nodes & NODE(i))
				nodes |= model->holds[i] & ~without;
	} while (nodes != before);
	return nodes;
}

static uint64_t bytes_in(const struct model *model, uint64_t nodes)
{
	uint64_t bytes = 0;

	for (; nodes; nodes &= nodes - 1)
		bytes += model->sizes[__builtin_ctzll(nodes)];
	return bytes;
}

static int pick(const struct model *model, uint64_t nodes)
{
	int skipped = next_random(model->seed) % __builtin_popcountll(nodes);

	while (skipped--)
		nodes &= nodes - 1;
	return __builtin_ctzll(nodes);
}

static void *address_for(const struct model *model, int client, int buffer)
{
	return poolmem_address(model->clients[client], model->ids[buffer]);
}

static void drop(struct model *model, int client, int buffer)
{
	require(!poolmem_free(model->clients[client], address_for(model, client, buffer)));
	model->holds[client] &= ~NODE(buffer);
}

static void share(struct model *model, int from, int to, int buffer)
{
	const struct poolmem_message message = { .buffer = address_for(model, from, buffer) };
	int ends[2];

	if (to >= CLIENTS) {
		require(!send_error(model->clients[from], model->ends[to], message, POOLMEM_KEEP));
	} else if (!(model->holds[to] & NODE(buffer))) {
		require(!poolmem_channel_pair(model->pool, ends, 0, NULL));
		require(!send_error(model->clients[from], ends[1], message, POOLMEM_KEEP));
		receive(model->clients[to], ends[0]);
		close(ends[0]);
		close(ends[1]);
	}
	model->holds[to] |= NODE(buffer);
}

static void add_buffer(struct model *model, int buffer)
{
	const int client = pick(model, NODE(CLIENTS) - 1);
	struct poolmem *pool = model->clients[client];
	const size_t size = 1 + next_random(model->seed) % (16 << next_random(model->seed) % 14);
	void *spare = must_alloc(pool, size), *address = must_alloc(pool, size);
	int links = next_random(model->seed) % 4;

	require(!poolmem_free(pool, spare));	/* into the cache, if there is one */
	model->ids[buffer] = poolmem_offset(pool, address);
	model->sizes[buffer] = poolmem_usable_size(pool, address);
	while (links-- && model->holds[client]) {
		const int child = pick(model, model->holds[client]);

		require(!poolmem_link(pool, address, address_for(model, client, child)));
		model->holds[buffer] |= NODE(child);
		if (next_random(model->seed) % 3)
			drop(model, client, child);
	}
	model->holds[client] |= NODE(buffer);
	if (next_random(model->seed) % 2)
		share(model, client, pick(model, model->open), pick(model, model->holds[client]));
}

static uint32_t kind_of(int node)
{
	if (node >= HOLDERS)
		return POOLMEM_NODE_BUFFER;
	return node < CLIENTS ? POOLMEM_NODE_CLIENT : POOLMEM_NODE_CHANNEL;
}

static const char *channel_name(int node)
{
	return node % 2 ? "odd" : "even";
}

static void build(struct model *model, const struct poolmem_options *options)
{
	struct graph graph;
	int i;

	model->open = NODE(HOLDERS) - 1;
	for (i = 0; i < CLIENTS; i++) {
		model->clients[i] = poolmem_accept(poolmem_invite(model->pool, O_RDWR, NULL),
						   options);
		require(model->clients[i]);
	}
	for (; i < HOLDERS; i++)
		model->ends[i] = open_end(model->pool, channel_name(i), O_WRONLY);

	/* Ids rise, and the pool's first client comes before these. */
	graph = graph_of(model->pool);
	require(graph.node_count == HOLDERS + 1);
	for (i = 0; i < HOLDERS; i++)
		model->ids[i] = graph.nodes[i + 1].id;
	free(graph.nodes);
	for (; i < NODES; i++)
		add_buffer(model, i);
}

static void compare(const struct model *model, const struct graph *graph)
{
	const uint64_t alive = reached_from(model, model->open, 0);
	int i;

	require(graph->node_count == 1U + __builtin_popcountll(alive));
	for (i = 0; i < NODES; i++) {
		const struct poolmem_node_record *node = node_in(graph, kind_of(i), model->ids[i]);
		const uint64_t lost = alive & ~reached_from(model, model->open, NODE(i));

		if (!(alive & NODE(i)))
			continue;
		require(node && node->retained_bytes == bytes_in(model, lost));
		require(node->shallow_bytes ==
			(model->sizes[i] ?: bytes_in(model, model->holds[i])));
		require((int)node->edges == __builtin_popcountll(model->holds[i]));
	}
}

/* A holder can go at any time; a buffer, if only clients hold it. */
static uint64_t removable(const struct model *model)
{
	const uint64_t alive = reached_from(model, model->open, 0);
	uint64_t nodes = alive;
	int i;

	for (i = CLIENTS; i < NODES; i++)
		if (alive & NODE(i))
			nodes &= ~model->holds[i];
	return nodes;
}

static void remove_node(struct model *model, int node)
{
	int client;

	if (node < CLIENTS) {
		poolmem_close(model->clients[node]);
	} else if (node < HOLDERS) {
		/* A named channel would keep its messages for a first receiver. */
		close(open_end(model->pool, channel_name(node), O_RDONLY));
		close(model->ends[node]);
	}
	model->open &= ~NODE(node);
	model->holds[node] = 0;
	for (client = 0; client < CLIENTS; client++)
		if (model->holds[client] & NODE(node))
			drop(model, client, node);
}

TEST_F_TIMEOUT(graph, random_graphs_free_just_what_they_retain, 200)
{
	uint64_t seed = test_seed();
	unsigned int round;

	for (round = 0; round < scaled(30); round++) {
		struct model model = { .pool = self->pool, .seed = &seed };

		build(&model, &self->options);
		while (model.open) {
			const struct graph graph = graph_of(self->pool);
			const uint64_t before = stats_of(self->pool).used_bytes;
			const int node = pick(&model, removable(&model));

			compare(&model, &graph);
			remove_node(&model, node);
			ASSERT_EQ(node_in(&graph, kind_of(node), model.ids[node])->retained_bytes,
				  before - stats_of(self->pool).used_bytes);
			free(graph.nodes);
		}
		ASSERT_TRUE(ends_up_empty(self->pool));
	}
}

TEST_F_TIMEOUT(graph, a_long_chain, 200)
{
	const unsigned int length = scaled(50000);
	void *head = must_alloc(self->pool, 16);
	unsigned int i;

	for (i = 1; i < length; i++) {
		void *next = head;

		head = must_alloc(self->pool, 16);
		ASSERT_EQ(0, poolmem_link(self->pool, head, next));
		ASSERT_EQ(0, poolmem_free(self->pool, next));
	}
	EXPECT_EQ(16 * length, retained_by(self->pool, head));
}

static atomic_uint laps;
static atomic_bool stop;

static void *churn_graphs(void *host)
{
	while (!stop) {
		struct poolmem *pool = poolmem_accept(poolmem_invite(host, O_RDWR, NULL), NULL);
		void *buffers[4];
		int ends[2], i;

		require(pool && !poolmem_channel_pair(pool, ends, 0, NULL));
		for (i = 0; i < 8; i++) {
			make_diamond(pool, buffers);
			require(!send_error(pool, ends[1],
					    (struct poolmem_message){ .buffer = buffers[A] }, 0));
			if (i % 2)
				require(!poolmem_free(pool, receive(pool, ends[0]).buffer));
		}
		must_alloc(pool, 20 * MIB);
		poolmem_close(pool);
		close(ends[0]);
		close(ends[1]);
		laps++;
	}
	return NULL;
}

/* What the ABI promises of any report, so that a reader can index with its numbers. */
static void check_shape(const struct graph *graph)
{
	uint32_t i, edge = 0, own, above, steps;

	for (i = 0; i < graph->node_count; i++) {
		const struct poolmem_node_record *node = &graph->nodes[i];

		require(!i || node[-1].kind < node->kind ||
			(node[-1].kind == node->kind && node[-1].id < node->id));
		for (own = 0; own < node->edges; own++, edge++) {
			require(edge < graph->edge_count && graph->edges[edge].from == i);
			require(graph->edges[edge].to < graph->node_count);
			require(graph->nodes[graph->edges[edge].to].kind == POOLMEM_NODE_BUFFER);
		}
		for (above = node->dominator, steps = 0; above != POOLMEM_NO_NODE;
		     above = graph->nodes[above].dominator) {
			require(above < graph->node_count && ++steps < graph->node_count);
			require(graph->nodes[above].retained_bytes >= node->retained_bytes);
		}
	}
	require(edge == graph->edge_count);
}

TEST_F_TIMEOUT(graph, reports_stay_sound_while_the_pool_churns, 200)
{
	void *resting[4], *all;
	pthread_t threads[2];
	unsigned int reports;
	size_t length;
	int i;

	make_diamond(self->pool, resting);
	for (i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, churn_graphs, self->pool));
	for (reports = 0; reports < scaled(100) || laps < scaled(50); reports++) {
		const struct graph graph = graph_of(self->pool);

		check_shape(&graph);
		free(graph.nodes);
		all = poolmem_report(self->pool, (1U << POOLMEM_RECORD_TYPES) - 1, &length);
		ASSERT_NE(NULL, all);
		free(all);
		ASSERT_EQ(4 * KIB, retained_by(self->pool, resting[A]));
	}
	stop = true;
	for (i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	ASSERT_EQ(0, poolmem_free(self->pool, resting[A]));
	EXPECT_TRUE(ends_up_empty(self->pool));
}

TEST_HARNESS_MAIN
