// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "../../userlib/src/report/fetch.h"
#include "lib/common.h"
#include "model.h"
#include "platform_hooks.h"
#include "pool/client.h"
#include "report/check.h"
#include "script.h"

#define BUDGET		(96 * MIB)
#define CACHE_ID	1
#define LOSSY		1	/* the channel that drops its oldest */
#define BURST		150

static const uint8_t *next_byte, *script_end;
static struct model model;
static uint32_t class_sizes[POOLMEM_MAX_CLASS + 1];
static uint64_t cache_length;
static int host, ends[CHANNELS][2];
static unsigned int last_account;

static struct client {
	int fd;
	unsigned int account;
	uint64_t id, limit, reserved;
	struct poolmem_cache_area *area;
} clients[CLIENTS];

static unsigned int choose(unsigned int bound)
{
	return next_byte < script_end ? *next_byte++ % bound : 0;
}

/* Lets one of the call's first allocations fail, now and then. Says whether one did. */
#define shakily(result, call) ({				\
	const long nth_ = choose(8) ? 0 : 1 + choose(6);	\
	bool failed_;						\
								\
	shim_fail_nth = nth_;					\
	result = (call);					\
	failed_ = nth_ && !shim_fail_nth && result < 0;		\
	shim_fail_nth = 0;					\
	require(!failed_ || errno == ENOMEM);			\
	failed_;						\
})

static uint64_t class_size(uint64_t bytes)
{
	unsigned int class = 1;

	while (class_sizes[class] && class_sizes[class] < bytes)
		class++;
	return class_sizes[class] ?: bytes;
}

static uint64_t choose_size(void)
{
	const unsigned int bits = choose(4) ? choose(16) : choose(26);

	return (UINT64_C(1) << bits) + ((uint64_t)choose(256) << bits >> 8);
}

/* Mostly a live buffer. */
static int choose_buffer(void)
{
	int buffer = choose(BUFFERS), tries = choose(8) ? BUFFERS : 0;

	while (tries-- && !model.buffers[buffer].is_live)
		buffer = (buffer + 1) % BUFFERS;
	return buffer;
}

/* Mostly one that holds it. */
static int choose_holder(int buffer)
{
	int client = choose(CLIENTS), tries = choose(8) ? CLIENTS : 0;

	while (tries-- && !model.buffers[buffer].holds[client])
		client = (client + 1) % CLIENTS;
	return client;
}

/* A dead buffer's offset may be cached, and so held: name one that never starts a buffer. */
static uint64_t offset_of(int buffer)
{
	return model.buffers[buffer].offset + (model.buffers[buffer].is_live ? 0 : 8);
}

static bool fits(const struct client *client, uint64_t bytes)
{
	uint64_t pool = model_live_bytes(&model, NO_NODE);
	uint64_t account = model_charged(&model, client->account);
	int i;

	for (i = 0; i < CLIENTS; i++) {
		pool += clients[i].reserved;
		account += clients[i].account == client->account ? clients[i].reserved : 0;
	}
	return pool + bytes <= BUDGET && account + bytes <= client->limit;
}

/* How many messages the lossy channel must drop for the request to fit; -1 if that cannot help. */
static int drops_to_fit(const struct client *client, uint64_t bytes)
{
	static struct model saved;
	int drops = 0;

	if (fits(client, bytes))
		return 0;

	saved = model;
	for (; !fits(client, bytes) && model.queued[LOSSY] > 1; drops++) {
		model_dequeue(&model, LOSSY);
		model_sweep(&model);
	}
	drops = fits(client, bytes) ? drops : -1;
	model = saved;
	return drops;
}

/* Drops from the model what the kernel has dropped, and returns how many that is. */
static int follow_drops(void)
{
	const struct poolmem_channel *channel =
		xa_load(&shim_client_of(host)->pool->channels.all, LOSSY + 1);
	const int drops = model.queued[LOSSY] - channel->count;

	while (model.queued[LOSSY] > channel->count)
		model_dequeue(&model, LOSSY);
	model_sweep(&model);
	return drops;
}

static int alloc(const struct client *client, struct poolmem_ioc_alloc *request)
{
	request->size = sizeof(*request);
	request->cache = CACHE_ID;
	return ioctl(client->fd, POOLMEM_IOC_ALLOC, request);
}

static void op_alloc(void)
{
	const int index = choose(CLIENTS), buffer = model_find_unused(&model);
	struct poolmem_ioc_alloc request = { .bytes = choose_size() };
	uint64_t alignment = request.bytes % 4096 ? POOLMEM_MIN_ALIGNMENT : 4096, size;
	int result, drops;

	if (buffer < 0)
		return;
	if (choose(2))
		request.flags = POOLMEM_ALLOC_REFILL;
	else if (!choose(4))
		request.alignment = 1 << choose(22);
	alignment = max_t(uint64_t, alignment, request.alignment);
	size = request.bytes > POOLMEM_CHUNK_SIZE ? request.bytes :
	       class_size(ALIGN(request.bytes, alignment));

	drops = drops_to_fit(&clients[index], size);
	if (shakily(result, alloc(&clients[index], &request))) {
		follow_drops();
		return;
	}
	require(error_of(result) == (drops < 0 ? ENOMEM : 0) && follow_drops() == max(drops, 0));
	if (result < 0)
		return;

	require(request.usable == size && request.offset % alignment == 0);
	require(request.offset + size <= request.extent);
	require(!model_overlaps(&model, request.offset, size));
	model.buffers[buffer] = (struct model_buffer){
		.is_live = true, .offset = request.offset, .size = size,
		.account = clients[index].account,
	};
	model.buffers[buffer].holds[index] = 1;
}

/* Enough of one size to fill slabs and stacks, and to reach the depot. */
static void op_burst(void)
{
	const struct client *client = &clients[choose(CLIENTS)];
	struct poolmem_ioc_alloc request = {
		.flags = POOLMEM_ALLOC_REFILL, .bytes = 16 << choose(12),
	};
	uint64_t offsets[BURST];
	int count, i;

	for (count = 0; count < BURST && !alloc(client, &request); count++) {
		follow_drops();
		require(!model_overlaps(&model, request.offset, request.usable));
		for (i = 0; i < count; i++)
			require(offsets[i] != request.offset);
		offsets[count] = request.offset;
	}
	require(count == BURST ||
		drops_to_fit(client, (count + 1) * class_size(request.bytes)) < 0);
	while (count--)
		require(!raw(client->fd, FREE, free, .flags = POOLMEM_FREE_TO_CACHE,
			     .cache = CACHE_ID, .offset = offsets[count]));
}

static void op_free(void)
{
	const int buffer = choose_buffer(), index = choose_holder(buffer);
	unsigned int *holds = &model.buffers[buffer].holds[index];
	struct poolmem_cache_area *area = clients[index].area;

	if (choose(3)) {
		require(error_of(raw(clients[index].fd, FREE, free, .cache = CACHE_ID,
				     .flags = choose(2) ? POOLMEM_FREE_TO_CACHE : 0,
				     .offset = offset_of(buffer))) == (*holds ? 0 : EINVAL));
	} else {
		area->ring[area->ring_tail++ % POOLMEM_RING_ENTRIES] = offset_of(buffer);
	}
	*holds -= !!*holds;
}

/* Whether the pages after a buffer are free is the heap's business, so ERANGE is always allowed. */
static void op_resize(void)
{
	const int index = choose_buffer(), holder = choose_holder(index);
	struct model_buffer *buffer = &model.buffers[index];
	const struct client *client = &clients[holder];
	struct poolmem_ioc_resize request = { sizeof(request), 0, offset_of(index), choose_size() };
	const uint64_t size = buffer->size;
	int result, error;

	shakily(result, ioctl(client->fd, POOLMEM_IOC_RESIZE, &request));
	error = error_of(result);
	require((error == EINVAL) == !buffer->holds[holder]);
	follow_drops();
	if (error)
		return;

	require(buffer->holds[holder] == 1 && buffer->account == client->account);
	require(request.usable >= request.bytes && !model_is_linked(&model, index));
	require(request.usable <= size ||
		!model_overlaps(&model, buffer->offset + size, request.usable - size));
	buffer->size = request.usable;
	require(fits(client, 0));
}

static void op_retain(void)
{
	const int buffer = choose_buffer(), index = choose(CLIENTS);
	unsigned int *holds = &model.buffers[buffer].holds[index];
	struct poolmem_ioc_buffer request = { sizeof(request), 0, offset_of(buffer) };
	const bool may = *holds || model_is_linked(&model, buffer);
	int result;

	if (shakily(result, ioctl(clients[index].fd, POOLMEM_IOC_RETAIN, &request)))
		return;
	require(error_of(result) == (may ? 0 : EINVAL));
	*holds += may;
}

static void op_link(void)
{
	const int parent = choose_buffer(), index = choose_holder(parent);
	struct poolmem_ioc_link request = { sizeof(request), 0, offset_of(parent) };
	int child = choose_buffer(), tries = choose(8) ? BUFFERS : 0, result;

	while (tries-- && !model.buffers[child].holds[index])
		child = (child + 1) % BUFFERS;
	request.child = offset_of(child);
	if (model.link_count == LINKS ||
	    shakily(result, ioctl(clients[index].fd, POOLMEM_IOC_LINK, &request)))
		return;

	if (!model.buffers[parent].holds[index] || !model.buffers[child].holds[index]) {
		require(error_of(result) == EINVAL);
	} else if (parent == child || model_is_linked(&model, parent)) {
		require(error_of(result) == ELOOP);
	} else {
		require(!result);
		model.links[model.link_count].parent = parent;
		model.links[model.link_count++].child = child;
	}
}

static void op_send(void)
{
	const int buffer = choose_buffer(), index = choose_holder(buffer);
	const int channel = choose(CHANNELS), keep = choose(2), too_long = !choose(16);
	const struct poolmem_ioc_message message = {
		offset_of(buffer), model.buffers[buffer].size + too_long, buffer
	};
	unsigned int *holds = &model.buffers[buffer].holds[index];
	const int error = error_of(raw(clients[index].fd, SEND, transfer, .count = 1,
				       .flags = keep ? POOLMEM_TRANSFER_KEEP : 0,
				       .messages = (uintptr_t)&message,
				       .channel = ends[channel][1]));

	require(error == (!*holds ? EINVAL : too_long ? EMSGSIZE :
			  !channel && model.queued[0] == DEPTH ? EAGAIN : 0));
	if (error)
		return;
	*holds -= !keep;
	model.queues[channel][model.queued[channel]++] = buffer;
	if (model.queued[channel] > DEPTH)
		model_dequeue(&model, channel);
}

static void op_receive(void)
{
	const int index = choose(CLIENTS), channel = choose(CHANNELS), count = 1 + choose(DEPTH);
	struct poolmem_ioc_message messages[DEPTH];
	struct poolmem_ioc_transfer request = {
		.size = sizeof(request), .messages = (uintptr_t)messages, .count = count,
		.channel = ends[channel][0],
	};
	int result, i;

	if (shakily(result, ioctl(clients[index].fd, POOLMEM_IOC_RECV, &request)))
		return;
	require(error_of(result) == (model.queued[channel] ? 0 : EAGAIN));
	require(result <= min(count, model.queued[channel]));
	for (i = 0; i < result; i++) {
		const int buffer = model_dequeue(&model, channel);

		require(messages[i].offset == offset_of(buffer) && messages[i].tag == buffer);
		model.buffers[buffer].holds[index]++;
	}
}

static void op_reserve(void)
{
	struct client *client = &clients[choose(CLIENTS)];
	const uint64_t bytes = choose_size();

	if (choose(2)) {
		const int drops = drops_to_fit(client, bytes);
		const bool may = drops >= 0;

		require(error_of(raw(client->fd, RESERVE, bytes, .bytes = bytes)) ==
			(may ? 0 : ENOMEM));
		require(follow_drops() == max(drops, 0));
		client->reserved += may ? bytes : 0;
	} else {
		const bool may = bytes <= client->reserved;

		require(error_of(raw(client->fd, UNRESERVE, bytes, .bytes = bytes)) ==
			(may ? 0 : ERANGE));
		client->reserved -= may ? bytes : 0;
	}
}

static void set_holds(int index, int like)
{
	int i;

	for (i = 0; i < BUFFERS; i++)
		model.buffers[i].holds[index] = like < 0 ? 0 : model.buffers[i].holds[like];
	clients[index].reserved = 0;
}

static void leave(const struct client *client)
{
	munmap(client->area, cache_length);
	close(client->fd);
}

static void settle_in(struct client *client, int fd, unsigned int account, uint64_t limit)
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };
	const int cache = raw(fd, CACHE_CREATE, cache, .cache = CACHE_ID);

	require(cache >= 0 && !ioctl(fd, POOLMEM_IOC_INFO, &info));
	*client = (struct client){
		.fd = fd, .account = account, .id = info.client, .limit = limit,
		.area = mmap(NULL, cache_length, PROT_READ | PROT_WRITE, MAP_SHARED, cache, 0),
	};
	close(cache);
}

static void invite(struct client *client)
{
	const uint64_t limit = choose(2) ? 2 * BUDGET : (1 + choose(64)) * MIB;

	settle_in(client, raw(host, INVITE, invite, .limit = limit), ++last_account, limit);
}

static void op_start_over(void)
{
	const int index = choose(CLIENTS);

	if (choose(2)) {
		require(!raw(clients[index].fd, FREE_ALL, plain));
	} else {
		leave(&clients[index]);
		invite(&clients[index]);
	}
	set_holds(index, -1);
}

static void op_fork(void)
{
	const int parent = choose(CLIENTS), child = (parent + 1 + choose(CLIENTS - 1)) % CLIENTS;
	int fd;

	if (shakily(fd, raw(clients[parent].fd, FORK, plain)))
		return;
	leave(&clients[child]);
	settle_in(&clients[child], fd, clients[parent].account, clients[parent].limit);
	set_holds(child, parent);
}

static void op_tidy(void)
{
	if (choose(4))
		shim_run_pending_work();
	else
		require(!raw(host, TRIM, trim));
}

static int node_of(const struct poolmem_node_record *record)
{
	int i;

	if (record->kind == POOLMEM_NODE_BUFFER) {
		require(model_find(&model, record->id) >= 0);
		return BUFFER_NODE(model_find(&model, record->id));
	}
	if (record->kind == POOLMEM_NODE_CHANNEL)
		return CHANNEL_NODE(record->id - 1);
	for (i = 0; i < CLIENTS; i++)
		if (clients[i].id == record->id)
			return i;
	return NO_NODE;
}

static void op_audit(void)
{
	const struct poolmem_target own = {};
	struct poolmem_node_record *nodes;
	struct poolmem_pool *pool = shim_client_of(host)->pool;
	const char *fault = poolmem_check_structure(pool) ?: poolmem_check_balance(pool);
	struct poolmem_ioc_stats stats = { .size = sizeof(stats) };
	const uint64_t live = model_live_bytes(&model, NO_NODE);
	size_t length, i;
	bool failed;
	int result;

	if (fault)
		give_up(__FILE__, __LINE__, fault);
	require(!ioctl(host, POOLMEM_IOC_STATS, &stats) && stats.totals.used_bytes == live);
	require(stats.totals.links == model.link_count);
	failed = shakily(result, (nodes = pm_fetch_report(host, &own, BIT(POOLMEM_RECORD_NODE),
							  &length)) ? 0 : -1);
	if (failed)
		return;
	require(!result);
	for (i = 0; i < length / sizeof(*nodes); i++)
		require(nodes[i].retained_bytes ==
			live - model_live_bytes(&model, node_of(&nodes[i])));
	free(nodes);
}

static void (*const operations[])(void) = {
	op_alloc, op_free, op_link, op_send, op_alloc, op_receive, op_retain, op_alloc, op_free,
	op_resize,
};

static void (*const rare_operations[])(void) = {
	op_burst, op_reserve, op_start_over, op_fork, op_tidy, op_audit, op_tidy,
};

static void set_up(void)
{
	struct poolmem_ioc_info info = {
		.size = sizeof(info), .class_sizes = (uintptr_t)class_sizes,
	};
	int i;

	memset(&model, 0, sizeof(model));
	shim_work_is_manual = true;
	poolmem_settings.idle_ms = 0;
	host = open(POOLMEM_DEVICE, O_RDWR);
	require(!raw(host, ATTACH, attach, .budget = BUDGET, .range = 64 * BUDGET,
		     .pool_flags = choose(2) ? POOLMEM_POOL_CLASSIC : 0, .arenas = 1 + choose(3)));
	require(!ioctl(host, POOLMEM_IOC_INFO, &info));
	cache_length = info.cache_length;
	/* As in a preallocated pool, but without the RAM. */
	shim_client_of(host)->pool->heap.is_packed = !choose(3);

	for (i = 0; i < CHANNELS; i++) {
		ends[i][0] = raw(host, CHANNEL, channel, .flags = POOLMEM_END_NONBLOCK,
				 .depth = DEPTH,
				 .channel_flags = i ? POOLMEM_CHANNEL_DROP_OLDEST : 0);
		ends[i][1] = raw(host, CHANNEL, channel, .peer = ends[i][0],
				 .flags = POOLMEM_END_NONBLOCK | POOLMEM_END_SEND |
					  POOLMEM_END_OF_PEER);
	}
	for (i = 0; i < CLIENTS; i++)
		invite(&clients[i]);
}

void run_script(const uint8_t *script, size_t length)
{
	int i;

	next_byte = script;
	script_end = script + length;
	set_up();
	while (next_byte < script_end) {
		if (choose(12))
			operations[choose(ARRAY_SIZE(operations))]();
		else
			rare_operations[choose(ARRAY_SIZE(rare_operations))]();
		model_sweep(&model);
		for (i = 0; i < CLIENTS; i++)
			if (clients[i].area->ring_head != clients[i].area->ring_tail)
				require(!raw(clients[i].fd, CACHE_SYNC, cache, .cache = CACHE_ID));
	}
	op_audit();

	close(host);
	for (i = 0; i < CLIENTS; i++)
		leave(&clients[i]);
	for (i = 0; i < 2 * CHANNELS; i++)
		close(ends[i / 2][i % 2]);
	require(!shim_live_allocations);
}
