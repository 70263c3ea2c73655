// SPDX-License-Identifier: GPL-2.0-only
/* Each operation, with its first allocation or user copy failing, then its second, and so on. */

#include <kselftest_harness.h>

#include "lib/bare_lane.h"
#include "lib/inject.h"
#include "lib/remains.h"

#define CACHE	1
#define BATCH	40

/* Made afresh for each fault, so that what is built on first use can fail too. */
struct scene {
	struct poolmem *observer;
	int client, stranger, key, sender, receiver, cache_file;
	uint64_t pool_id, parent, child, spare, huge;
	size_t cache_length;
	uint32_t lane;		/* from the client to the observer, once it is live */
	bool is_for_lane, has_loans;
	int others[6];		/* more ends, for the operations that need them */
	unsigned int other_count;
	int made;		/* a descriptor that the operation returned */
};

static uint64_t offsets[BATCH];
static struct poolmem_ioc_message messages[BATCH];
static char records[64 * KIB];

static int keep(struct scene *scene, int fd)
{
	return scene->made = fd;
}

static int try_mapping(int fd, size_t length)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? -1 : munmap(memory, length);
}

static int try_reading(struct scene *scene, const char *name)
{
	return read_text(DEBUGFS "/%ju/%s", (uintmax_t)scene->pool_id, name) ? 0 : -1;
}

static int try_open(struct scene *s)
{
	return keep(s, open(POOLMEM_DEVICE, O_RDWR));
}

static int try_info(struct scene *s)
{
	return raw(s->client, INFO, info, .class_sizes = (uintptr_t)records);
}

static int try_create(struct scene *s)
{
	return raw(s->stranger, ATTACH, attach, .key = s->key, .budget = 64 * KIB,
		   .flags = POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE, .guarantee = 16,
		   .pool_flags = POOLMEM_POOL_PREALLOCATE);
}

static int try_identify(struct scene *s)
{
	return raw(s->client, IDENTIFY, identify);
}

static int try_invite(struct scene *s)
{
	return keep(s, raw(s->client, INVITE, invite, .limit = MIB, .guarantee = KIB));
}

static int try_accept(struct scene *s)
{
	return keep(s, raw(s->client, ACCEPT, plain));
}

static int try_fork(struct scene *s)
{
	return keep(s, raw(s->client, FORK, plain));
}

static int try_alloc_in_new_arena(struct scene *s)
{
	return raw(poolmem_fd(s->observer), ALLOC, alloc, .bytes = 100);
}

static int try_alloc_chunk(struct scene *s)
{
	return raw(s->client, ALLOC, alloc, .bytes = CHUNK);
}

static int try_alloc_huge(struct scene *s)
{
	return raw(s->client, ALLOC, alloc, .bytes = CHUNK + 1);
}

static int try_alloc_batch(struct scene *s)
{
	return raw(s->client, ALLOC, alloc, .bytes = 4 * MIB, .count = 5,
		   .offsets = (uintptr_t)offsets);
}

static int try_alloc_committed(struct scene *s)
{
	return raw(s->client, ALLOC, alloc, .bytes = 8 * KIB, .flags = POOLMEM_ALLOC_COMMIT
		   | POOLMEM_ALLOC_ZERO);
}

static int try_alloc_refill(struct scene *s)
{
	return raw(s->client, ALLOC, alloc, .bytes = 700, .cache = CACHE,
		   .flags = POOLMEM_ALLOC_REFILL);
}

static int try_free_batch(struct scene *s)
{
	return raw(s->client, FREE, free, .offset = (uintptr_t)&s->spare, .count = 1);
}

static int try_free_to_cache(struct scene *s)
{
	return raw(s->client, FREE, free, .offset = s->spare, .cache = CACHE,
		   .flags = POOLMEM_FREE_TO_CACHE);
}

static int try_free_all(struct scene *s)
{
	return raw(s->client, FREE_ALL, plain);
}

static int try_retain(struct scene *s)
{
	return raw(poolmem_fd(s->observer), RETAIN, buffer, .offset = s->child);
}

static int try_query(struct scene *s)
{
	return raw(s->client, QUERY, buffer, .offset = s->child);
}

static int try_resize(struct scene *s)
{
	return raw(s->client, RESIZE, resize, .offset = s->huge, .bytes = MIB);
}

static int try_link(struct scene *s)
{
	return raw(s->client, LINK, link, .parent = s->spare, .child = s->parent);
}

static int try_held(struct scene *s)
{
	return raw(s->client, HELD, held, .offsets = (uintptr_t)offsets, .capacity = BATCH);
}

static int try_reserve(struct scene *s)
{
	return raw(s->client, RESERVE, bytes, .bytes = KIB);
}

static int try_unreserve(struct scene *s)
{
	return raw(s->client, UNRESERVE, bytes, .bytes = 1);
}

static int try_watch(struct scene *s)
{
	return raw(s->client, WATCH, bytes, .bytes = KIB);
}

static int try_channel(struct scene *s)
{
	return keep(s, raw(s->client, CHANNEL, channel, .name = "new"));
}

static int try_channel_end(struct scene *s)
{
	return keep(s, raw(s->client, CHANNEL, channel, .name = "old"));
}

static int try_send(struct scene *s)
{
	return raw(s->client, SEND, transfer, .channel = s->sender, .count = 1,
		   .messages = (uintptr_t)&(struct poolmem_ioc_message){ .offset = s->spare });
}

static int try_recv(struct scene *s)
{
	return raw(poolmem_fd(s->observer), RECV, transfer, .channel = s->receiver,
		   .count = BATCH, .messages = (uintptr_t)messages);
}

static int try_cache_create(struct scene *s)
{
	return keep(s, raw(s->client, CACHE_CREATE, cache, .cache = 5000));
}

static int try_cache_sync(struct scene *s)
{
	return raw(s->client, CACHE_SYNC, cache, .cache = CACHE);
}

static int try_cache_destroy(struct scene *s)
{
	return raw(s->client, CACHE_DESTROY, cache, .cache = CACHE);
}

static int try_stats(struct scene *s)
{
	return raw(s->client, STATS, stats);
}

static int try_trim(struct scene *s)
{
	return raw(s->client, TRIM, trim);
}

static int try_report(struct scene *s)
{
	return raw(s->client, REPORT, report, .types = KERNEL_RECORDS,
		   .records = (uintptr_t)records, .capacity = sizeof(records));
}

static int try_list(struct scene *s)
{
	return raw(s->client, LIST, report, .records = (uintptr_t)records,
		   .capacity = sizeof(records));
}

static int try_map_pool(struct scene *s)
{
	return try_mapping(s->client, MIB);
}

static int try_map_cache(struct scene *s)
{
	return try_mapping(s->cache_file, s->cache_length);
}

static int try_read_holders(struct scene *s)
{
	return try_reading(s, "holders");
}

static int try_read_check(struct scene *s)
{
	return try_reading(s, "check");
}

static int try_close(struct scene *s)
{
	return dup2(s->key, s->client);
}

static int try_join_as_receiver(struct scene *s)
{
	return keep(s, raw(poolmem_fd(s->observer), LANE_JOIN, lane, .channel = s->receiver));
}

static int try_join_as_sender(struct scene *s)
{
	return keep(s, raw(s->client, LANE_JOIN, lane, .channel = s->sender));
}

static int try_bind(struct scene *s)
{
	return raw(s->client, LANE_BIND, lane, .channel = s->sender, .lane = s->lane,
		   .offset = s->spare);
}

static int try_seal(struct scene *s)
{
	return raw(s->client, LANE_SEAL, lane, .lane = s->lane);
}

static int try_drain(struct scene *s)
{
	return raw(s->client, DRAIN, drain, .channel = s->sender);
}

/* Returns a descriptor for the receiver's side of the lane, if the sender was to get the offer. */
static int earn_offer(struct scene *s, bool for_sender)
{
	const struct poolmem_ioc_message message = { .offset = s->parent };
	const int observer = poolmem_fd(s->observer);
	int memory = -1;

	for (int tries = 0; ; tries++) {
		const bool to_sender = bare(s->client, SEND, transfer, .channel = s->sender,
					    .messages = (uintptr_t)&message, .count = 1, .thread = 1,
					    .flags = POOLMEM_TRANSFER_KEEP).offer;
		const bool to_receiver = bare(observer, RECV, transfer, .channel = s->receiver,
					      .messages = (uintptr_t)messages, .count = BATCH,
					      .thread = 1).offer;

		require(tries < 1000);
		if (for_sender ? to_sender : to_receiver)
			return memory;
		if (to_receiver)
			memory = raw(observer, LANE_JOIN, lane, .channel = s->receiver);
	}
}

static void offer_to_receiver(struct scene *s)
{
	earn_offer(s, false);
}

static void offer_to_sender(struct scene *s)
{
	close(earn_offer(s, true));
}

/* With @has_loan, the observer has borrowed the spare buffer. */
static void start_lane(struct scene *s, bool has_loan)
{
	struct poolmem_ioc_lane lane = { .size = sizeof(lane), .channel = s->sender };
	struct poolmem_lane_receiver *received;
	struct poolmem_lane_sender *sent;
	int receivers, senders;

	if (s->lane)
		return;
	receivers = earn_offer(s, true);
	senders = ioctl(s->client, POOLMEM_IOC_LANE_JOIN, &lane);
	s->lane = lane.lane;
	sent = (void *)bare_map(senders, lane.sender_offset, sizeof(*sent));
	received = (void *)bare_map(receivers, lane.receiver_offset, sizeof(*received));
	if (has_loan) {
		require(try_bind(s) == 0);
		bare_lend(sent, 1, 0, 1, 0);
		bare_take(received, 1, 0);
	}
	require(!munmap(sent, sizeof(*sent)) && !munmap(received, sizeof(*received)));
	require(!close(senders) && !close(receivers) && stats_of(s->observer).lanes == 1);
	s->has_loans = has_loan;
}

static void start_empty_lane(struct scene *s)
{
	start_lane(s, false);
}

static void start_lane_with_loan(struct scene *s)
{
	start_lane(s, true);
}

/* A seal cannot refuse to make a loan a reference. */
static bool loans_became_references(const struct scene *s)
{
	return !s->has_loans || (!stats_of(s->observer).lanes &&
				 !raw(poolmem_fd(s->observer), FREE, free, .offset = s->spare));
}

static void add_end(struct scene *s, int fd)
{
	require(fd >= 0 && s->other_count < ARRAY_SIZE(s->others));
	s->others[s->other_count++] = fd;
}

static int try_new_topic(struct scene *s)
{
	return keep(s, raw(s->client, CHANNEL, channel, .name = "topic", .history = 2, .type = "t",
			   .channel_flags = POOLMEM_CHANNEL_BROADCAST));
}

static int try_subscribe(struct scene *s)
{
	return keep(s, raw(s->client, CHANNEL, channel, .name = "topic"));
}

static int try_publish(struct scene *s)
{
	return raw(s->client, SEND, transfer, .channel = s->others[0], .count = 1,
		   .messages = (uintptr_t)&(struct poolmem_ioc_message){ .offset = s->parent },
		   .flags = POOLMEM_TRANSFER_KEEP);
}

static int try_metered_recv(struct scene *s)
{
	return raw(poolmem_fd(s->observer), RECV, transfer, .channel = s->others[1], .count = BATCH,
		   .messages = (uintptr_t)messages, .flags = POOLMEM_TRANSFER_DONTWAIT);
}

static int try_status(struct scene *s)
{
	return raw(s->client, STATUS, status, .channel = s->sender);
}

static int try_await(struct scene *s)
{
	return raw(s->client, AWAIT, await, .channel = s->sender, .receivers = 1);
}

static int try_locate(struct scene *s)
{
	return raw(s->client, LOCATE, buffer, .offset = s->child + 1);
}

static int try_is_sole(struct scene *s)
{
	return raw(s->client, IS_SOLE, buffer, .offset = s->child);
}

/* A publisher, and a subscriber with max_bytes that has the history's one message queued. */
static void start_topic(struct scene *s)
{
	if (s->other_count)
		return;
	add_end(s, raw(s->client, CHANNEL, channel, .name = "topic", .flags = POOLMEM_END_SEND,
		       .channel_flags = POOLMEM_CHANNEL_BROADCAST, .history = 2));
	require(try_publish(s) == 1);
	add_end(s, raw(s->client, CHANNEL, channel, .name = "topic", .max_bytes = MIB));
}

static int open_connection(struct scene *s, unsigned long command, int service)
{
	struct poolmem_ioc_connection connection = { sizeof(connection), .service = service };

	if (ioctl(s->client, command, &connection))
		return -1;
	add_end(s, connection.requests);
	add_end(s, connection.replies);
	return 0;
}

static int try_connect(struct scene *s)
{
	return open_connection(s, POOLMEM_IOC_CONNECT, s->others[1]);
}

static int try_answer(struct scene *s)
{
	return open_connection(s, POOLMEM_IOC_ANSWER, s->others[0]);
}

/* A server's end and a caller's, with one connection waiting. */
static void start_service(struct scene *s)
{
	if (s->other_count)
		return;
	for (uint32_t flags = 0; flags <= POOLMEM_END_SEND; flags++)
		add_end(s, raw(s->client, CHANNEL, channel, .name = "service", .flags = flags,
			       .channel_flags = POOLMEM_CHANNEL_SERVICE));
	require(!try_connect(s));
}

#define TRY(name)		{ #name, try_##name, NULL }
#define TRY_AFTER(first, name)	{ #name, try_##name, first }

static const struct operation {
	const char *name;
	int (*run)(struct scene *scene);
	void (*prepare)(struct scene *scene);	/* before each run, and with no fault */
} operations[] = {
	TRY(open), TRY(info), TRY(create), TRY(identify), TRY(invite), TRY(fork),
	TRY(alloc_in_new_arena), TRY(alloc_chunk), TRY(alloc_huge), TRY(alloc_batch),
	TRY(alloc_committed), TRY(alloc_refill), TRY(free_batch), TRY(free_to_cache),
	TRY(free_all), TRY(retain), TRY(query), TRY(link), TRY(held), TRY(reserve),
	TRY(unreserve), TRY(watch), TRY(channel), TRY(channel_end), TRY(send), TRY(recv),
	TRY(cache_create), TRY(cache_sync), TRY(cache_destroy), TRY(stats), TRY(trim),
	TRY(report), TRY(list), TRY(map_pool), TRY(map_cache), TRY(read_holders), TRY(read_check),
	TRY(resize), TRY(close),
	TRY(accept),
	TRY_AFTER(offer_to_receiver, join_as_receiver), TRY_AFTER(offer_to_sender, join_as_sender),
	TRY_AFTER(start_empty_lane, bind), TRY_AFTER(start_lane_with_loan, seal),
	TRY_AFTER(start_lane_with_loan, drain),
	TRY(status), TRY(await), TRY(locate), TRY(is_sole), TRY(new_topic),
	TRY_AFTER(start_topic, subscribe), TRY_AFTER(start_topic, publish),
	TRY_AFTER(start_topic, metered_recv),
	TRY_AFTER(start_service, connect), TRY_AFTER(start_service, answer),
};

static void build(struct scene *scene, int key, bool is_for_lane)
{
	const uint32_t flags = POOLMEM_NO_CACHE | (is_for_lane ? POOLMEM_NO_TRIM : 0);
	struct poolmem_ioc_message message = {};
	int client;

	*scene = (struct scene){ .key = key, .made = -1, .stranger = bare_open() };
	scene->is_for_lane = is_for_lane;
	scene->observer = open_pool(.budget = 64 * MIB, .flags = flags);
	scene->pool_id = pool_id(scene->observer);
	client = scene->client = poolmem_invite(scene->observer, O_RDWR, NULL);
	scene->parent = bare_alloc(client, 8 * KIB);
	scene->child = bare_alloc(client, 8 * KIB);
	scene->spare = bare_alloc(client, 8 * KIB);
	scene->huge = bare_alloc(client, CHUNK + 1);
	bare(client, LINK, link, .parent = scene->parent, .child = scene->child);
	bare(client, RESERVE, bytes, .bytes = 1);
	scene->cache_length = bare(client, INFO, info).cache_length;
	scene->cache_file = raw(client, CACHE_CREATE, cache, .cache = CACHE);
	scene->receiver = raw(client, CHANNEL, channel, .name = "old", .depth = 4,
			      .flags = POOLMEM_END_NONBLOCK);
	scene->sender = raw(client, CHANNEL, channel, .name = "old", .flags = POOLMEM_END_SEND);
	message.offset = scene->parent;
	bare(client, SEND, transfer, .channel = scene->sender, .messages = (uintptr_t)&message,
	     .count = 1, .flags = POOLMEM_TRANSFER_KEEP);
}

struct picture {
	uint64_t used, reserved, clients, caches, channels, links, held, list_length, next_fd;
};

static struct picture picture_of(const struct scene *scene)
{
	const struct poolmem_stats stats = stats_of(scene->observer);
	const int observer = poolmem_fd(scene->observer), next_fd = dup(scene->key);
	/* Asking what a client holds seals its lanes. */
	const uint64_t held = scene->is_for_lane ? 0 : bare(observer, HELD, held).count;

	close(next_fd);
	return (struct picture){
		stats.used_bytes, stats.reserved_bytes, stats.clients, stats.caches, stats.channels,
		stats.links, held, bare(scene->stranger, LIST, report).length, next_fd,
	};
}

static bool looks_like(const struct scene *scene, const struct picture *before)
{
	const struct picture now = picture_of(scene);

	return !memcmp(&now, before, sizeof(now));
}

/* Returns whether that left the pool empty. */
static bool strike(struct scene *scene)
{
	const int fds[] = { scene->made, scene->client, scene->stranger, scene->sender,
			    scene->receiver, scene->cache_file };
	bool is_empty;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	while (scene->other_count)
		close(scene->others[--scene->other_count]);
	require(!poolmem_free_all(scene->observer));
	is_empty = eventually(has_only_one_client(poolmem_fd(scene->observer)));
	poolmem_close(scene->observer);
	return is_empty;
}

FIXTURE(inject) {
	int injector, key;
};

FIXTURE_SETUP(inject)
{
	if (!injection_enable())
		SKIP(return, "it needs the guest and a kernel with fault injection: KERNEL=debug");
	knob_set_number(MODULE_KNOB("lane_after"), 1);
	self->injector = injection_open();
	self->key = open("/tmp", O_TMPFILE | O_RDWR, 0600);
}

FIXTURE_TEARDOWN(inject)
{
	knobs_restore();
}

TEST_F_TIMEOUT(inject, every_fault_is_survived_or_changes_nothing, 850)
{
	unsigned int faults = 0, errors = 0;

	for (const struct operation *op = operations; op < operations + ARRAY_SIZE(operations); op++) {
		bool was_injected = true;

		for (unsigned int nth = 1; was_injected; nth++) {
			struct picture before;
			struct scene scene;
			int error;

			build(&scene, self->key, op->prepare);
			if (op->prepare)
				op->prepare(&scene);
			before = picture_of(&scene);
			injection_arm(self->injector, nth);
			error = error_of(op->run(&scene));
			was_injected = injection_disarm(self->injector);
			faults += was_injected;
			errors += !!error;

#define IN_THIS_CASE TH_LOG("%s, fault %u: %s", op->name, nth, strerror(error))
			if (error) {
				ASSERT_TRUE(was_injected) IN_THIS_CASE;
				EXPECT_TRUE(error == ENOMEM || error == EFAULT) IN_THIS_CASE;
				EXPECT_TRUE(looks_like(&scene, &before)) IN_THIS_CASE;
				if (op->prepare)
					op->prepare(&scene);
				EXPECT_EQ(0, error_of(op->run(&scene))) IN_THIS_CASE;
			}
			EXPECT_TRUE(loans_became_references(&scene)) IN_THIS_CASE;
			EXPECT_TRUE(books_are_right(scene.observer)) IN_THIS_CASE;
			EXPECT_TRUE(strike(&scene)) IN_THIS_CASE;
		}
	}
	TH_LOG("%zu operations, %u faults, %u errors", ARRAY_SIZE(operations), faults, errors);
	EXPECT_GE(errors, ARRAY_SIZE(operations));
	EXPECT_TRUE(eventually(no_pool_remains()));
}

/* Each of these buffers needs a record of its own, so a fault can come partway. */
TEST_F(inject, a_batch_without_kernel_memory_recalls_no_cache)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_TRIM);
	bool was_injected = true;
	uint64_t offsets[4];

	ASSERT_EQ(0, poolmem_free(pool, poolmem_alloc(pool, 64)));
	for (unsigned int nth = 1; was_injected; nth++) {
		int error;

		injection_arm(self->injector, nth);
		error = error_of(raw(poolmem_fd(pool), ALLOC, alloc, .bytes = 8 * KIB,
				     .count = ARRAY_SIZE(offsets), .offsets = (uintptr_t)offsets));
		was_injected = injection_disarm(self->injector);
		EXPECT_TRUE(!error || error == ENOMEM || error == EFAULT);
		ASSERT_EQ(64, stats_of(pool).cached_bytes);
	}
}

TEST_HARNESS_MAIN
