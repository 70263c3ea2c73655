// SPDX-License-Identifier: GPL-2.0-only
/* For each ioctl: how to build a likely argument, what it may fail with, and what to learn. */

#include "fuzz.h"

/* Clearing or committing more would only test the emulator's patience. */
#define MOST_TOUCHED	(4 * MIB)

static void *point_to_scratch(struct call *call, __u64 *field, size_t size)
{
	call->address = field;
	*field = (uintptr_t)scratch(size);
	return scratch(size);
}

static uint32_t some_count(void)
{
	return 1 + below(one_in(16) ? 100 : 4);
}

static int32_t some_timeout(void)
{
	return one_in(8) ? one_of(1, 2, -1) : 0;
}

static int some_key(void)
{
	const unsigned int key = one_in(24) ? KEPT_POOLS : one_in(4);

	return one_in(12) ? board->read_only_keys[key] : board->keys[key];
}

static struct poolmem_target some_target(void)
{
	if (one_in(4))
		return (struct poolmem_target){ POOLMEM_TARGET_KEY, 0, some_key() };
	if (one_in(4))
		return (struct poolmem_target){ POOLMEM_TARGET_ID, 0, board->pool_ids[0] + below(4) };
	return (struct poolmem_target){};
}

static void some_text(char *text, size_t size)
{
	for (size_t i = one_in(8) ? size : below(size); i; i--)
		text[i - 1] = 1 + below(255);
}

static void build_info(struct call *call)
{
	point_to_scratch(call, &call->arg->info.class_sizes, 4 * (POOLMEM_MAX_CLASS + 1));
}

static void build_attach(struct call *call)
{
	struct poolmem_ioc_attach *attach = &call->arg->attach;

	attach->flags = one_in(24) ? below(8) : POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE;
	attach->key = some_key();
	attach->pool_flags = below(8);
	attach->arenas = below(4);
	attach->budget = one_of(0, 64 * KIB, MIB, 40 * MIB);
	attach->range = one_in(4) ? attach->budget : 0;
	attach->limit = one_in(4) ? some_size() * 16 : 0;
	attach->guarantee = one_in(8) ? some_size() : 0;
}

static void build_identify(struct call *call)
{
	call->arg->identify.flags = below(2);
	some_text(call->arg->identify.label, POOLMEM_LABEL_SIZE);
}

static void build_invite(struct call *call)
{
	call->arg->invite.flags = one_in(6);
	call->arg->invite.limit = one_in(2) ? some_size() * 16 : 0;
	call->arg->invite.guarantee = one_in(4) ? some_size() : 0;
}

static void build_alloc(struct call *call)
{
	struct poolmem_ioc_alloc *alloc = &call->arg->alloc;

	alloc->bytes = some_size();
	alloc->timeout_ms = some_timeout();
	alloc->cache = some_cache(call->client);
	call->address = &alloc->offsets;
	if (alloc->cache && !one_in(3)) {
		alloc->flags = POOLMEM_ALLOC_REFILL;
		return;
	}
	alloc->flags = one_in(24) ? below(4) : 0;
	alloc->alignment = one_in(8) ? 1U << below(22) : 0;
	if (one_in(4)) {
		alloc->count = some_count();
		point_to_scratch(call, &alloc->offsets, alloc->count * sizeof(uint64_t));
	}
}

static void build_free(struct call *call)
{
	struct poolmem_ioc_free *request = &call->arg->free;
	uint64_t *offsets;

	request->cache = some_cache(call->client);
	if (!one_in(4)) {
		request->flags = request->cache && one_in(2);
		request->offset = some_offset(call->client);
		return;
	}
	request->count = some_count();
	offsets = point_to_scratch(call, &request->offset, request->count * sizeof(*offsets));
	for (uint32_t i = 0; i < request->count; i++)
		offsets[i] = some_offset(call->client);
}

static void build_buffer(struct call *call)
{
	call->arg->buffer.flags = one_in(6);
	call->arg->buffer.offset = some_offset(call->client);
}

static void build_locate(struct call *call)
{
	call->arg->buffer.offset = some_offset(call->client) + (one_in(2) ? some_size() : 0);
}

static void build_resize(struct call *call)
{
	call->arg->resize.offset = some_offset(call->client);
	call->arg->resize.bytes = some_size();
}

static void build_link(struct call *call)
{
	call->arg->link.parent = some_offset(call->client);
	call->arg->link.child = some_offset(call->client);
}

static void build_held(struct call *call)
{
	struct poolmem_ioc_held *held = &call->arg->held;

	held->capacity = below(500);
	point_to_scratch(call, &held->offsets, held->capacity * sizeof(uint64_t));
}

static void build_bytes(struct call *call)
{
	call->arg->bytes.bytes = one_in(8) ? 0 : some_size();
}

static void build_reserve(struct call *call)
{
	build_bytes(call);
	call->arg->bytes.timeout_ms = some_timeout();
}

/* A worker's other channels mostly stay plain, so that its opens of them mostly succeed. */
static void make_special(struct poolmem_ioc_channel *channel)
{
	channel->name[0] = one_of('t', 't', 'u', (uint8_t)channel->name[0]);
	channel->type[0] = one_in(4) ? one_of('x', 'x', 'y') : 0;
	channel->max_bytes = one_in(3) ? 4 * some_size() : 0;
	if (channel->name[0] == 't' || one_in(4)) {
		channel->channel_flags |= POOLMEM_CHANNEL_BROADCAST;
		channel->history = one_of(0, 0, 3, 3, 1 + below(600));
	}
	if (one_in(16))
		some_text(channel->type, sizeof(channel->type));
}

static void build_channel(struct call *call)
{
	struct poolmem_ioc_channel *channel = &call->arg->channel;

	channel->flags = below(4);
	if (one_in(8))
		channel->flags |= one_of(POOLMEM_END_EXISTING, POOLMEM_END_NEEDS_RECEIVER);
	if (one_in(2)) {
		channel->channel_flags = below(4);
		channel->depth = one_of(0, 1, 2, 5, 40);
	}
	if (one_in(6)) {
		channel->flags |= POOLMEM_END_OF_PEER;
		channel->peer = ends[below(ENDS)];
	} else if (one_in(12)) {
		some_text(channel->name, sizeof(channel->name));
	} else {
		channel->name[0] = one_of(0, WITNESS_CHANNEL[0], WITNESS_CHANNEL[0], 'b');
		if (one_in(2))
			make_special(channel);
	}
}

static struct poolmem_ioc_message *build_transfer(struct call *call, bool sends)
{
	struct poolmem_ioc_transfer *transfer = &call->arg->transfer;

	transfer->flags = one_in(8) ? 0 : POOLMEM_TRANSFER_DONTWAIT;
	transfer->count = some_count();
	transfer->channel = ends[below(ENDS / 2) * 2 + (sends ^ one_in(32))];
	if (one_in(64))
		transfer->channel = ends[ENDS + sends];
	transfer->timeout_ms = some_timeout();
	transfer->cache = some_cache(call->client);
	transfer->thread = one_in(16) ? below(3) : 1;
	transfer->lane = !sends && one_in(2) ? lanes_id(false) : 0;
	return point_to_scratch(call, &transfer->messages,
				transfer->count * sizeof(struct poolmem_ioc_message));
}

static void build_send(struct call *call)
{
	struct poolmem_ioc_message *messages = build_transfer(call, true);

	call->arg->transfer.flags |= one_in(2) ? POOLMEM_TRANSFER_KEEP : 0;
	for (uint32_t i = 0; i < call->arg->transfer.count; i++)
		messages[i] = (struct poolmem_ioc_message){
			some_offset(call->client), one_in(16) ? some_size() : below(17), i
		};
	if (one_in(4))
		messages[below(call->arg->transfer.count)] =
			(struct poolmem_ioc_message){ POOLMEM_NO_BUFFER, one_in(16), 0 };
}

static void build_recv(struct call *call)
{
	build_transfer(call, false);
}

static void build_drain(struct call *call)
{
	call->arg->drain.channel = ends[below(ENDS)];
	call->arg->drain.timeout_ms = some_timeout();
}

static void build_status(struct call *call)
{
	call->arg->status.channel = ends[below(COUNT_OF(ends))];
}

static void build_await(struct call *call)
{
	call->arg->await.channel = ends[below(COUNT_OF(ends))];
	call->arg->await.timeout_ms = some_timeout();
	call->arg->await.receivers = below(4);
}

/* @fd is a new end, or -1. */
static void keep_end(unsigned int index, int fd)
{
	if (fd < 0)
		return;
	require(dup2(fd, ends[index]) >= 0);
	close(fd);
}

static void build_connection(struct call *call, bool sends)
{
	if (one_in(2))
		keep_end(ENDS + sends, raw(call->client->fd, CHANNEL, channel, .name = "s",
					   .flags = sends ? POOLMEM_END_SEND : 0,
					   .channel_flags = POOLMEM_CHANNEL_SERVICE));
	call->arg->connection.service = ends[one_in(16) ? (int)below(ENDS) : ENDS + sends];
}

static void build_connect(struct call *call)
{
	build_connection(call, true);
}

static void build_answer(struct call *call)
{
	build_connection(call, false);
}

static void build_lane_as(struct call *call, bool sends)
{
	call->arg->lane.channel = ends[below(ENDS / 2) * 2 + (sends ^ one_in(32))];
	call->arg->lane.lane = one_in(16) ? lanes_id(!sends) + below(3) : lanes_id(sends);
}

static void build_lane(struct call *call)
{
	build_lane_as(call, one_in(2));
}

static void build_lane_wait(struct call *call)
{
	build_lane(call);
	call->arg->lane.timeout_ms = some_timeout();
}

static void build_bind(struct call *call)
{
	build_lane_as(call, true);
	call->arg->lane.offset = some_offset(call->client);
}

static void build_cache(struct call *call)
{
	call->arg->cache.cache = some_cache(call->client) ?: 1;
}

static void build_new_cache(struct call *call)
{
	call->arg->cache.cache = 1 + call->client->has_cache[0];
}

static void build_stats(struct call *call)
{
	call->arg->stats.target = some_target();
}

static void build_trim(struct call *call)
{
	call->arg->trim.target = some_target();
}

static void build_list(struct call *call)
{
	struct poolmem_ioc_report *report = &call->arg->report;

	report->capacity = below(SCRATCH_SIZE / 8) * 8;
	point_to_scratch(call, &report->records, report->capacity);
}

static void build_report(struct call *call)
{
	build_list(call);
	call->arg->report.types = below(1U << POOLMEM_RECORD_TYPES);
	if (below(8))
		call->arg->report.types &= KERNEL_RECORDS;
	call->arg->report.target = some_target();
}

static void learn_client(struct call *call)
{
	worker_install_client(call->result, call->client);
}

static void learn_accepted(struct call *call)
{
	worker_replace_invitation(call->client, call->generation, call->result);
}

/* A refill may echo what the worker scribbled on its stack, but must not make that its own. */
static void learn_refill(struct call *call)
{
	struct poolmem_ioc_buffer query = { sizeof(query), .offset = call->arg->alloc.offset };

	if (!ioctl(call->client->fd, POOLMEM_IOC_QUERY, &query))
		witness_check_unclaimed(worker_pool_of(call->client, call->generation), query.offset,
					query.usable, call->tick);
	remember(call->client, query.offset);
}

static void learn_alloc(struct call *call)
{
	const struct poolmem_ioc_alloc *alloc = &call->arg->alloc;
	const __u64 *offsets = alloc->count ? (__u64 *)(uintptr_t)alloc->offsets : &alloc->offset;
	const uint64_t pool_id = worker_pool_of(call->client, call->generation);

	if (alloc->flags & POOLMEM_ALLOC_REFILL) {
		learn_refill(call);
		return;
	}
	for (uint32_t i = 0; i < (alloc->count ?: 1); i++) {
		require(alloc->usable >= alloc->bytes && offsets[i] + alloc->usable <= alloc->extent);
		require(offsets[i] % MAX(alloc->alignment, POOLMEM_MIN_ALIGNMENT) == 0);
		witness_check_unclaimed(pool_id, offsets[i], alloc->usable, call->tick);
		remember(call->client, offsets[i]);
	}
}

static void learn_held(struct call *call)
{
	const struct poolmem_ioc_held *held = &call->arg->held;

	for (uint32_t i = 0; held->count <= held->capacity && i < MIN(held->count, 8); i++)
		remember(call->client, ((__u64 *)(uintptr_t)held->offsets)[below(held->count)]);
}

static void learn_channel(struct call *call)
{
	keep_end(below(ENDS / 2) * 2 + (call->arg->plain.flags & POOLMEM_END_SEND), call->result);
}

static void learn_connect(struct call *call)
{
	keep_end(1, call->arg->connection.requests);
	keep_end(0, call->arg->connection.replies);
}

static void learn_answer(struct call *call)
{
	keep_end(2, call->arg->connection.requests);
	keep_end(3, call->arg->connection.replies);
}

static void learn_recv(struct call *call)
{
	const struct poolmem_ioc_message *messages = (void *)(uintptr_t)*call->address;

	require((uint32_t)call->result <= call->arg->transfer.count);
	for (int i = 0; i < call->result; i++)
		remember(call->client, messages[i].offset);
}

static void learn_lane(struct call *call)
{
	lanes_adopt(&call->arg->lane, call->result);
}

static void learn_slot(struct call *call)
{
	lanes_note_slot(call->result);
}

static void learn_cache(struct call *call)
{
	caches_adopt(call->client, call->arg->cache.cache, call->result);
}

static void learn_no_cache(struct call *call)
{
	call->client->has_cache[(call->arg->cache.cache - 1) % CACHES] = false;
}

static void learn_report(struct call *call)
{
	const struct poolmem_ioc_report *report = &call->arg->report;
	const struct poolmem_record *record;

	for (uint64_t at = 0; report->length <= report->capacity && at < report->length;
	     at += record->length) {
		record = (void *)(uintptr_t)(report->records + at);
		require(record->type < POOLMEM_RECORD_TYPES && record->length &&
			record->length % 8 == 0 && at + record->length <= report->length);
	}
}

#define COMMAND(id, type, how_often, builder, learner, ...)				\
	[_IOC_NR(POOLMEM_IOC_##id)] = { #id, sizeof(struct poolmem_ioc_##type), how_often,	\
					builder, learner, { __VA_ARGS__ } }

static const int common_errors[] = {
	EINVAL, E2BIG, EFAULT, ENOTCONN, EACCES, ENOMEM, ENOSPC, EINTR, EALREADY, 0
};

static const struct command {
	const char *name;
	size_t size;
	unsigned int weight;
	void (*build)(struct call *call);
	void (*learn)(struct call *call);
	int errors[10];		/* as the ABI documents them */
} commands[COMMANDS] = {
	COMMAND(INFO, info, 6, build_info, NULL, 0),
	COMMAND(ATTACH, attach, 4, build_attach, NULL,
		EBADF, EISDIR, ENODEV, ENOENT, EISCONN, EEXIST),
	COMMAND(IDENTIFY, identify, 6, build_identify, NULL, ENAMETOOLONG),
	COMMAND(INVITE, invite, 5, build_invite, learn_client, EMFILE),
	COMMAND(FORK, plain, 4, NULL, learn_client, EAGAIN, EMFILE),
	COMMAND(ALLOC, alloc, 200, build_alloc, learn_alloc, ETIMEDOUT),
	COMMAND(FREE, free, 120, build_free, NULL, 0),
	COMMAND(FREE_ALL, plain, 4, NULL, NULL, EAGAIN),
	COMMAND(RETAIN, buffer, 40, build_buffer, NULL, 0),
	COMMAND(QUERY, buffer, 20, build_buffer, NULL, 0),
	COMMAND(LINK, link, 60, build_link, NULL, ELOOP),
	COMMAND(HELD, held, 15, build_held, learn_held, 0),
	COMMAND(RESERVE, bytes, 20, build_reserve, NULL, ETIMEDOUT),
	COMMAND(UNRESERVE, bytes, 15, build_bytes, NULL, ERANGE),
	COMMAND(WATCH, bytes, 15, build_bytes, NULL, 0),
	COMMAND(CHANNEL, channel, 20, build_channel, learn_channel,
		ENAMETOOLONG, EBADF, EXDEV, EISCONN, EMFILE, EEXIST, ENOENT, ENXIO, EPROTOTYPE),
	COMMAND(SEND, transfer, 80, build_send, NULL,
		EBADF, EXDEV, EAGAIN, EMSGSIZE, EPIPE, ETIMEDOUT),
	COMMAND(RECV, transfer, 60, build_recv, learn_recv,
		EBADF, EXDEV, EAGAIN, EINPROGRESS, ETIMEDOUT),
	COMMAND(CACHE_CREATE, cache, 4, build_new_cache, learn_cache, EEXIST, EMFILE),
	COMMAND(CACHE_SYNC, cache, 25, build_cache, NULL, 0),
	COMMAND(CACHE_DESTROY, cache, 3, build_cache, learn_no_cache, 0),
	COMMAND(STATS, stats, 6, build_stats, NULL, EBADF, EISDIR, ENODEV, ENOENT, EPERM),
	COMMAND(TRIM, trim, 2, build_trim, NULL, EBADF, EISDIR, ENODEV, ENOENT, EPERM),
	COMMAND(REPORT, report, 3, build_report, learn_report,
		EBADF, EISDIR, ENODEV, ENOENT, EPERM, EOVERFLOW, EOPNOTSUPP),
	COMMAND(LIST, report, 2, build_list, learn_report, EOVERFLOW),
	COMMAND(DRAIN, drain, 8, build_drain, NULL, EBADF, EXDEV, EAGAIN, EPIPE, ETIMEDOUT),
	COMMAND(RESIZE, resize, 40, build_resize, NULL, EBUSY, ERANGE),
	COMMAND(ACCEPT, plain, 4, NULL, learn_accepted, EISCONN, EMFILE),
	COMMAND(LANE_JOIN, lane, 30, build_lane, learn_lane, EBADF, EXDEV, ESTALE, EMFILE),
	COMMAND(LANE_BIND, lane, 15, build_bind, learn_slot, EBADF, EXDEV, ESTALE),
	COMMAND(LANE_WAIT, lane, 30, build_lane_wait, NULL, EBADF, EXDEV, EAGAIN, ETIMEDOUT),
	COMMAND(LANE_WAKE, lane, 8, build_lane, NULL, EBADF, EXDEV),
	COMMAND(LANE_SEAL, lane, 8, build_lane, NULL, 0),
	COMMAND(STATUS, status, 8, build_status, NULL, EBADF, EXDEV),
	COMMAND(AWAIT, await, 8, build_await, NULL, EBADF, EXDEV, EAGAIN, ETIMEDOUT),
	COMMAND(CONNECT, connection, 6, build_connect, learn_connect, EBADF, EXDEV, EMFILE),
	COMMAND(ANSWER, connection, 8, build_answer, learn_answer, EBADF, EXDEV, EAGAIN, EMFILE),
	COMMAND(LOCATE, buffer, 12, build_locate, NULL, 0),
	COMMAND(IS_SOLE, buffer, 12, build_buffer, NULL, 0),
};

const char *command_name(unsigned int number)
{
	return commands[number].name;
}

unsigned int some_command(void)
{
	unsigned int chosen = 0, total = 0;

	for (unsigned int number = 0; number < COMMANDS; number++) {
		total += commands[number].weight;
		if (below(total) < commands[number].weight)
			chosen = number;
	}
	return chosen;
}

/* Keeps a spoiled argument from taking all of the guest's RAM. Returns whether it may wait. */
static bool tame(union argument *arg, unsigned long command)
{
	switch (command) {
	case POOLMEM_IOC_ATTACH:
		if (arg->attach.budget - 1 >= MOST_TOUCHED || arg->attach.range > MOST_TOUCHED)
			arg->attach.pool_flags &= ~POOLMEM_POOL_PREALLOCATE;
		return false;
	case POOLMEM_IOC_ALLOC:
		if (arg->alloc.bytes > MOST_TOUCHED / (arg->alloc.count ?: 1))
			arg->alloc.flags &= ~(POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT);
		/* Whoever shares the client could free the buffer to a witness as it is cleared. */
		if (!is_victim)
			arg->alloc.flags &= ~POOLMEM_ALLOC_ZERO;
		return arg->alloc.timeout_ms;
	case POOLMEM_IOC_RESERVE:
		return arg->bytes.timeout_ms;
	case POOLMEM_IOC_DRAIN:
		return arg->drain.timeout_ms;
	case POOLMEM_IOC_AWAIT:
		return arg->await.timeout_ms;
	case POOLMEM_IOC_LANE_WAIT:
		return true;
	case POOLMEM_IOC_SEND:
	case POOLMEM_IOC_RECV:
		return !(arg->transfer.flags & POOLMEM_TRANSFER_DONTWAIT);
	default:
		return false;
	}
}

static bool is_among(int error, const int *errors)
{
	while (*errors && *errors != error)
		errors++;
	return *errors;
}

void command_run(struct client *client, unsigned int number)
{
	static __thread union argument arg;
	const struct command *command = &commands[number];
	struct call call = {
		.client = client, .arg = &arg, .tick = board->tick, .generation = client->generation,
	};
	void *address = &arg;

	memset(&arg, 0, sizeof(arg.stats) + sizeof(uint32_t));
	arg.plain.size = command->size;
	if (command->build)
		command->build(&call);
	if (one_in(8))
		address = spoil(&call, command->size);

	call.result = worker_ioctl(client->fd, POOLMEM_IOC(number), address,
				   tame(&arg, POOLMEM_IOC(number)));
	if (!tally(number, call.result >= 0)) {
		if (!is_among(errno, common_errors) && !is_among(errno, command->errors))
			give_up(__FILE__, __LINE__, command->name);
		return;
	}

	require(address == &arg);
	if (command->learn)
		command->learn(&call);
}
