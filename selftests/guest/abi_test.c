// SPDX-License-Identifier: GPL-2.0-only
/* What every command does with a bad argument, and the errors of attaching and mapping. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/knobs.h"

#define MAX_ARGUMENT	4096
#define NO_SUCH_FD	9999
#define CANARY		0xa5

struct command {
	const char *name;
	unsigned long number;
	uint32_t least_size, size, flags;
	enum { NEEDS_NOTHING, NEEDS_POOL, NEEDS_WRITER } need;
};

#define COMMAND(name, type, least_size, need, flags)					\
	{ #name, POOLMEM_IOC_##name, least_size, sizeof(struct poolmem_ioc_##type),	\
	  flags, NEEDS_##need }

/*
 * A least size is that of the struct in the command's first release. Programs were
 * built with it, so the number must stay as it is when the struct grows.
 */
static const struct command commands[] = {
	COMMAND(INFO, info, 72, NOTHING, 0),
	COMMAND(ATTACH, attach, 56, NOTHING,
		POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE | POOLMEM_ATTACH_EXCLUSIVE),
	COMMAND(IDENTIFY, identify, 72, POOL, POOLMEM_IDENTIFY_LABEL),
	COMMAND(INVITE, invite, 24, POOL, POOLMEM_CLIENT_READ_ONLY),
	COMMAND(FORK, plain, 8, POOL, 0),
	COMMAND(ALLOC, alloc, 64, NOTHING,
		POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT | POOLMEM_ALLOC_REFILL),
	COMMAND(FREE, free, 24, POOL, POOLMEM_FREE_TO_CACHE),
	COMMAND(FREE_ALL, plain, 8, POOL, 0),
	COMMAND(RETAIN, buffer, 24, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(QUERY, buffer, 24, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(LINK, link, 24, WRITER, 0),
	COMMAND(HELD, held, 24, POOL, 0),
	COMMAND(RESERVE, bytes, 24, WRITER, 0),
	COMMAND(UNRESERVE, bytes, 24, WRITER, 0),
	COMMAND(WATCH, bytes, 24, WRITER, 0),
	COMMAND(CHANNEL, channel, 88, POOL,
		POOLMEM_END_SEND | POOLMEM_END_NONBLOCK | POOLMEM_END_OF_PEER |
		POOLMEM_END_EXISTING | POOLMEM_END_NEEDS_RECEIVER),
	COMMAND(SEND, transfer, 32, POOL, POOLMEM_TRANSFER_KEEP | POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(RECV, transfer, 32, POOL, POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(CACHE_CREATE, cache, 16, POOL, 0),
	COMMAND(CACHE_SYNC, cache, 16, POOL, 0),
	COMMAND(CACHE_DESTROY, cache, 16, POOL, 0),
	COMMAND(STATS, stats, 280, NOTHING, 0),
	COMMAND(TRIM, trim, 24, NOTHING, 0),
	COMMAND(REPORT, report, 48, NOTHING, (1U << POOLMEM_RECORD_TYPES) - 1),
	COMMAND(LIST, report, 48, NOTHING, 0),
	COMMAND(DRAIN, drain, 16, POOL, 0),
	COMMAND(RESIZE, resize, 32, WRITER, 0),
	COMMAND(LANE_JOIN, lane, 48, POOL, 0),
	COMMAND(LANE_BIND, lane, 48, POOL, 0),
	COMMAND(LANE_WAIT, lane, 48, POOL, 0),
	COMMAND(LANE_WAKE, lane, 48, POOL, 0),
	COMMAND(LANE_SEAL, lane, 48, POOL, 0),
	COMMAND(ACCEPT, plain, 8, POOL, 0),
	COMMAND(STATUS, status, 32, POOL, 0),
	COMMAND(AWAIT, await, 24, POOL, 0),
	COMMAND(CONNECT, connection, 24, POOL, 0),
	COMMAND(ANSWER, connection, 24, POOL, 0),
	COMMAND(LOCATE, buffer, 24, POOL, 0),
	COMMAND(IS_SOLE, buffer, 24, POOL, 0),
};

#define for_each_command(command) \
	for (const struct command *command = commands; command < commands + ARRAY_SIZE(commands); \
	     command++)

union argument {
	struct poolmem_ioc_plain head;
	struct poolmem_ioc_alloc alloc;
	struct poolmem_ioc_resize resize;
	struct poolmem_ioc_link link;
	struct poolmem_ioc_transfer transfer;
	struct poolmem_ioc_drain drain;
	struct poolmem_ioc_status status;
	struct poolmem_ioc_await await;
	struct poolmem_ioc_connection connection;
	struct poolmem_ioc_lane lane;
	struct poolmem_ioc_cache cache;
	unsigned char bytes[MAX_ARGUMENT + 1];
};

/* A client with two buffers, a cache, and a channel that has a message in it. */
FIXTURE(abi) {
	int fd, sender, idle_sender, receiver, caller, server;
	struct poolmem_ioc_message message;
	uint64_t second;
	struct poolmem_totals before;
	char *page, *hole;	/* @hole follows @page, and cannot be read */
};

FIXTURE_SETUP(abi)
{
	const size_t page_size = getpagesize();

	self->fd = bare_attach(.budget = 64 * MIB);
	ASSERT_EQ(0, bare_alloc(self->fd, 64));
	self->second = bare_alloc(self->fd, 64);
	self->sender = raw(self->fd, CHANNEL, channel, .flags = POOLMEM_END_SEND, .name = "c");
	self->idle_sender = raw(self->fd, CHANNEL, channel, .flags = POOLMEM_END_SEND, .name = "c");
	self->receiver = raw(self->fd, CHANNEL, channel, .name = "c");
	self->caller = raw(self->fd, CHANNEL, channel, .flags = POOLMEM_END_SEND, .name = "s",
			   .channel_flags = POOLMEM_CHANNEL_SERVICE);
	self->server = raw(self->fd, CHANNEL, channel, .name = "s",
			   .channel_flags = POOLMEM_CHANNEL_SERVICE);
	bare(self->fd, SEND, transfer, .flags = POOLMEM_TRANSFER_KEEP, .channel = self->sender,
	     .messages = (uintptr_t)&self->message, .count = 1);
	bare(self->fd, CACHE_CREATE, cache, .cache = 1);
	self->before = bare_totals(self->fd);

	self->page = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->page);
	self->hole = self->page + page_size;
	ASSERT_EQ(0, mprotect(self->hole, page_size, PROT_NONE));
}

FIXTURE_TEARDOWN(abi)
{
	close(self->fd);
}

static bool is_unchanged(const FIXTURE_DATA(abi) * const self)
{
	const struct poolmem_totals now = bare_totals(self->fd), *then = &self->before;

	return now.used_bytes == then->used_bytes && now.buffers == then->buffers &&
	       now.cached_bytes == then->cached_bytes && now.clients == then->clients &&
	       now.reserved_bytes == then->reserved_bytes && now.caches == then->caches &&
	       now.channels == then->channels && now.links == then->links &&
	       bare(self->fd, HELD, held).count == 2;
}

/* An argument that the command accepts, so that a refusal is due to what a test spoils. */
static union argument valid(const FIXTURE_DATA(abi) * const self, const struct command *command)
{
	union argument argument = { .bytes = {} };

	argument.head.size = command->size;
	switch (command->number) {
	case POOLMEM_IOC_ALLOC:
		argument.alloc.bytes = 64;
		break;
	case POOLMEM_IOC_LINK:
		argument.link.child = self->second;
		break;
	case POOLMEM_IOC_SEND:
	case POOLMEM_IOC_RECV:
		argument.transfer.channel = command->number == POOLMEM_IOC_SEND ? self->sender :
										  self->receiver;
		argument.transfer.messages = (uintptr_t)&self->message;
		argument.transfer.count = 1;
		break;
	case POOLMEM_IOC_RESIZE:
		argument.resize.bytes = POOLMEM_PAGE_SIZE;
		break;
	case POOLMEM_IOC_DRAIN:
		argument.drain.channel = self->idle_sender;
		break;
	case POOLMEM_IOC_STATUS:
		argument.status.channel = self->receiver;
		break;
	case POOLMEM_IOC_AWAIT:
		argument.await.channel = self->sender;
		break;
	case POOLMEM_IOC_CONNECT:
		argument.connection.service = self->caller;
		break;
	case POOLMEM_IOC_ANSWER:
		argument.connection.service = self->server;
		break;
	case POOLMEM_IOC_LANE_JOIN:
	case POOLMEM_IOC_LANE_BIND:
	case POOLMEM_IOC_LANE_WAIT:
	case POOLMEM_IOC_LANE_WAKE:
		argument.lane.channel = self->sender;
		argument.lane.lane = 1;
		break;
	case POOLMEM_IOC_CACHE_CREATE:
		argument.cache.cache = 2;
		break;
	case POOLMEM_IOC_CACHE_SYNC:
	case POOLMEM_IOC_CACHE_DESTROY:
		argument.cache.cache = 1;
	}
	return argument;
}

/* Two commands need a lane. Without one they fail, but only after checking their argument. */
static int outcome(const struct command *command)
{
	const unsigned long number = command->number;

	return number == POOLMEM_IOC_LANE_JOIN || number == POOLMEM_IOC_LANE_BIND ? ESTALE : 0;
}

/* A new client, with which the command's valid() argument has its outcome once. */
static int client_for(const FIXTURE_DATA(abi) * const self, const struct command *command)
{
	int fd;

	/* A fork would share the buffer. */
	if (command->number == POOLMEM_IOC_RESIZE) {
		fd = bare_open();
		bare_alloc(fd, MIB);
		return fd;
	}
	if (command->number == POOLMEM_IOC_ANSWER)
		bare(self->fd, CONNECT, connection, .service = self->caller);
	if (command->number == POOLMEM_IOC_ATTACH)
		return bare_open();
	if (command->number == POOLMEM_IOC_ACCEPT)
		return raw(self->fd, INVITE, invite);
	fd = raw(self->fd, FORK, plain);
	bare(fd, CACHE_CREATE, cache, .cache = 1);
	return fd;
}

#define EXPECT_RESULT(error, fd, command, argument) do {			\
	const int seen = error_of(ioctl(fd, (command)->number, argument));	\
										\
	EXPECT_EQ(error, seen)							\
		TH_LOG("in POOLMEM_IOC_%s", (command)->name);			\
} while (0)

TEST_F(abi, info_lists_exactly_these_commands)
{
	uint64_t expected = 0;

	for_each_command(command)
		expected |= UINT64_C(1) << _IOC_NR(command->number);
	EXPECT_EQ(expected, bare(self->fd, INFO, info).commands);
}

TEST_F(abi, unknown_commands)
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };

	EXPECT_EQ(ENOTTY, error_of(ioctl(self->fd, POOLMEM_IOC(ARRAY_SIZE(commands)), &info)));
	EXPECT_EQ(ENOTTY, error_of(ioctl(self->fd, POOLMEM_IOC(255), &info)));
	EXPECT_EQ(ENOTTY, error_of(ioctl(self->fd, _IO(POOLMEM_IOC_TYPE - 1, 0), &info)));
	EXPECT_EQ(ENOTTY, error_of(ioctl(self->fd, _IOWR(POOLMEM_IOC_TYPE, 0, info), &info)));
	EXPECT_EQ(ENOTTY, error_of(ioctl(self->sender, POOLMEM_IOC_INFO, &info)));
}

TEST_F(abi, short_structs)
{
	for_each_command(command) {
		union argument argument = valid(self, command);

		argument.head.size = command->least_size;
		while (argument.head.size--)
			EXPECT_RESULT(EINVAL, self->fd, command, &argument);
	}
	EXPECT_TRUE(is_unchanged(self));
}

/* Every size that a struct can have had. Structs grow by multiples of 8 bytes. */
#define for_each_known_size(size, command) \
	for (uint32_t size = (command)->least_size; size <= (command)->size; size += 8)

TEST(structs_never_shrink)
{
	for_each_command(command) {
		EXPECT_LE(command->least_size, command->size)
			TH_LOG("in POOLMEM_IOC_%s", command->name);
	}
}

/* The canaries lie where newer fields would, so they must be neither obeyed nor overwritten. */
TEST_F(abi, older_structs_work_and_the_bytes_after_them_survive)
{
	unsigned char canaries[sizeof(union argument)];

	memset(canaries, CANARY, sizeof(canaries));
	for_each_command(command) {
		for_each_known_size(size, command) {
			const int fd = client_for(self, command);
			union argument argument = valid(self, command);
			const size_t rest = sizeof(argument) - size;

			argument.head.size = size;
			memset(argument.bytes + size, CANARY, rest);
			EXPECT_RESULT(outcome(command), fd, command, &argument);
			EXPECT_EQ(size, argument.head.size);
			EXPECT_EQ(0, memcmp(argument.bytes + size, canaries, rest))
				TH_LOG("POOLMEM_IOC_%s wrote past byte %u", command->name, size);
			close(fd);
		}
	}
}

/* Canaries cannot show a read, nor a write of the bytes that were read. A guard page does. */
TEST_F(abi, older_structs_may_end_where_memory_does)
{
	for_each_command(command) {
		const int fd = client_for(self, command);
		const uint32_t size = command->least_size;
		union argument argument = valid(self, command);

		argument.head.size = size;
		EXPECT_RESULT(outcome(command), fd, command, memcpy(self->hole - size, &argument, size));
		close(fd);
	}
}

TEST_F(abi, older_structs_get_their_whole_reply)
{
	const struct command *command = &commands[_IOC_NR(POOLMEM_IOC_INFO)];
	const size_t head = sizeof(struct poolmem_ioc_plain);
	union argument old = valid(self, command), new = old;

	old.head.size = command->least_size;
	EXPECT_RESULT(0, self->fd, command, &old);
	EXPECT_RESULT(0, self->fd, command, &new);
	EXPECT_FALSE(is_all_zero((char *)&old + head, command->least_size - head));
	EXPECT_EQ(0, memcmp(old.bytes + head, new.bytes + head, command->least_size - head));
}

TEST_F(abi, long_structs_with_a_zero_tail_are_accepted)
{
	for_each_command(command) {
		const int fd = client_for(self, command);
		union argument argument = valid(self, command);

		argument.head.size = MAX_ARGUMENT;
		EXPECT_RESULT(outcome(command), fd, command, &argument);
		EXPECT_EQ(MAX_ARGUMENT, argument.head.size);
		EXPECT_TRUE(is_all_zero((char *)&argument + command->size,
					sizeof(argument) - command->size));
		close(fd);
	}
}

TEST_F(abi, dirty_and_oversized_structs)
{
	for_each_command(command) {
		union argument argument = valid(self, command);

		argument.head.size = MAX_ARGUMENT + 1;
		EXPECT_RESULT(E2BIG, self->fd, command, &argument);
		argument.head.size = UINT32_MAX;
		EXPECT_RESULT(E2BIG, self->fd, command, &argument);

		argument.head.size = MAX_ARGUMENT;
		argument.bytes[MAX_ARGUMENT - 1] = 1;
		EXPECT_RESULT(E2BIG, self->fd, command, &argument);
		argument.head.size = command->size + 1;
		argument.bytes[command->size] = 1;
		EXPECT_RESULT(E2BIG, self->fd, command, &argument);
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, unknown_flags)
{
	for_each_command(command) {
		union argument argument = valid(self, command);

		for (argument.head.flags = 1; argument.head.flags; argument.head.flags <<= 1)
			if (!(argument.head.flags & command->flags))
				EXPECT_RESULT(EINVAL, self->fd, command, &argument);
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, reserved_fields)
{
#define FIELD(name, type, field) { POOLMEM_IOC_##name, offsetof(struct poolmem_ioc_##type, field) }
	static const struct {
		unsigned long number;
		size_t offset;
	} fields[] = {
		FIELD(ATTACH, attach, reserved), FIELD(RESERVE, bytes, reserved),
		FIELD(UNRESERVE, bytes, reserved), FIELD(UNRESERVE, bytes, timeout_ms),
		FIELD(WATCH, bytes, reserved), FIELD(WATCH, bytes, timeout_ms),
		FIELD(CHANNEL, channel, reserved), FIELD(SEND, transfer, reserved),
		FIELD(CHANNEL, channel, spare), FIELD(SEND, transfer, lane),
		FIELD(AWAIT, await, reserved), FIELD(CONNECT, connection, reserved),
		FIELD(ANSWER, connection, reserved),
		FIELD(RECV, transfer, reserved), FIELD(CACHE_CREATE, cache, reserved),
		FIELD(CACHE_SYNC, cache, reserved), FIELD(CACHE_DESTROY, cache, reserved),
		FIELD(STATS, stats, target.reserved), FIELD(STATS, stats, target.value),
		FIELD(TRIM, trim, target.reserved), FIELD(TRIM, trim, target.value),
		FIELD(REPORT, report, target.reserved), FIELD(REPORT, report, target.value),
		FIELD(LIST, report, target.kind), FIELD(LIST, report, target.reserved),
		FIELD(LIST, report, target.value),
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct command *command = &commands[_IOC_NR(fields[i].number)];
		union argument argument = valid(self, command);

		argument.bytes[fields[i].offset] = 1;
		EXPECT_RESULT(EINVAL, self->fd, command, &argument);
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, unreadable_arguments)
{
	for_each_command(command) {
		union argument argument = valid(self, command);
		const size_t most = command->size - 4;

		EXPECT_RESULT(EFAULT, self->fd, command, NULL);
		EXPECT_RESULT(EFAULT, self->fd, command, self->hole);
		EXPECT_RESULT(EFAULT, self->fd, command, -4096L);
		EXPECT_RESULT(EFAULT, self->fd, command,
			      memcpy(self->hole - most, &argument, most));

		argument.head.size += 8;
		EXPECT_RESULT(EFAULT, self->fd, command,
			      memcpy(self->hole - command->size, &argument, command->size));
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, unwritable_replies)
{
	static const unsigned long numbers[] = {
		POOLMEM_IOC_INFO, POOLMEM_IOC_ALLOC, POOLMEM_IOC_QUERY, POOLMEM_IOC_HELD,
		POOLMEM_IOC_STATS, POOLMEM_IOC_REPORT, POOLMEM_IOC_LIST,
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		const struct command *command = &commands[_IOC_NR(numbers[i])];
		const union argument argument = valid(self, command);

		ASSERT_EQ(0, mprotect(self->page, 1, PROT_READ | PROT_WRITE));
		memcpy(self->page, &argument, command->size);
		ASSERT_EQ(0, mprotect(self->page, 1, PROT_READ));
		EXPECT_RESULT(EFAULT, self->fd, command, self->page);
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, bad_array_addresses)
{
	const uint64_t addresses[] = { 8, (uintptr_t)self->hole, UINT64_MAX - 7 };
	const int fd = self->fd;

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		const uint64_t bad = addresses[i];

		EXPECT_EQ(EFAULT, error_of(raw(fd, INFO, info, .class_sizes = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, ALLOC, alloc, .bytes = 1, .count = 2,
					       .offsets = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, FREE, free, .count = 2, .offset = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, HELD, held, .capacity = 2, .offsets = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, SEND, transfer, .channel = self->sender,
					       .count = 1, .messages = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, RECV, transfer, .channel = self->receiver,
					       .count = 1, .messages = bad)));
		EXPECT_EQ(EFAULT, error_of(raw(fd, REPORT, report, .types = 1, .capacity = MIB,
					       .records = bad)));
	}
	EXPECT_EQ(EFAULT, error_of(raw(fd, ALLOC, alloc, .bytes = 1, .count = 2,
				       .offsets = (uintptr_t)self->hole - 8)));
	EXPECT_EQ(EFAULT, error_of(raw(fd, FREE, free, .count = 2,
				       .offset = (uintptr_t)self->hole - 8)));
	EXPECT_TRUE(is_unchanged(self));
	EXPECT_EQ(1, raw(fd, RECV, transfer, .flags = POOLMEM_TRANSFER_DONTWAIT, .count = 1,
			 .channel = self->receiver, .messages = (uintptr_t)&self->message));
}

TEST_F(abi, commands_that_need_a_pool)
{
	const int fd = bare_open();

	for_each_command(command) {
		union argument argument = valid(self, command);

		if (command->need != NEEDS_NOTHING)
			EXPECT_RESULT(ENOTCONN, fd, command, &argument);
	}
	EXPECT_EQ(ENOTCONN, error_of(raw(fd, STATS, stats)));
	EXPECT_EQ(ENOTCONN, error_of(raw(fd, TRIM, trim)));
	EXPECT_EQ(ENOTCONN, error_of(raw(fd, REPORT, report)));
	EXPECT_EQ(0, bare(fd, INFO, info).pool);
}

TEST_F(abi, commands_that_need_write_access)
{
	const int fd = raw(self->fd, INVITE, invite, .flags = POOLMEM_CLIENT_READ_ONLY);

	for_each_command(command) {
		union argument argument = valid(self, command);

		if (command->need == NEEDS_WRITER)
			EXPECT_RESULT(EACCES, fd, command, &argument);
	}
	EXPECT_EQ(EACCES, error_of(raw(fd, ALLOC, alloc, .bytes = 1)));
	EXPECT_EQ(EACCES, error_of(raw(fd, TRIM, trim)));
}

TEST_F(abi, bad_allocations)
{
#define BAD(error, ...) { error, { .size = sizeof(struct poolmem_ioc_alloc), __VA_ARGS__ } }
	uint64_t offsets[POOLMEM_MAX_BATCH + 1];
	const uint64_t array = (uintptr_t)offsets;
	struct {
		int error;
		struct poolmem_ioc_alloc request;
	} cases[] = {
		BAD(EINVAL, .bytes = 0),
		BAD(EINVAL, .bytes = 1, .alignment = 48),
		BAD(EINVAL, .bytes = 1, .alignment = 2 * POOLMEM_MAX_ALIGNMENT),
		BAD(EINVAL, .bytes = 1, .offsets = array),
		BAD(EINVAL, .bytes = 1, .offsets = array, .count = POOLMEM_MAX_BATCH + 1),
		BAD(EINVAL, .bytes = 1, .cache = 2),
		BAD(EINVAL, .bytes = 1, .flags = POOLMEM_ALLOC_REFILL),
		BAD(EINVAL, .bytes = 1, .flags = POOLMEM_ALLOC_REFILL, .cache = 1, .alignment = 64),
		BAD(EINVAL, .bytes = 1, .flags = POOLMEM_ALLOC_REFILL, .cache = 1, .count = 1,
		    .offsets = array),
		BAD(EINVAL, .bytes = 1, .flags = POOLMEM_ALLOC_REFILL | POOLMEM_ALLOC_ZERO,
		    .cache = 1),
		BAD(EFAULT, .bytes = 1, .count = 1),
		BAD(ENOMEM, .bytes = 64 * MIB),
		BAD(ENOMEM, .bytes = 64 * MIB + 1, .timeout_ms = -1),
		BAD(ENOMEM, .bytes = 4 * GIB + 16),
		BAD(ENOMEM, .bytes = INT64_MAX),
		BAD(ENOMEM, .bytes = UINT64_MAX),
		BAD(ENOMEM, .bytes = UINT64_MAX - 15, .alignment = POOLMEM_MAX_ALIGNMENT),
		BAD(ENOMEM, .bytes = UINT64_MAX, .flags = POOLMEM_ALLOC_REFILL, .cache = 1),
		BAD(ENOMEM, .bytes = UINT64_C(1) << 52, .offsets = array, .count = 4096),
		BAD(ETIMEDOUT, .bytes = 64 * MIB, .timeout_ms = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].error,
			  error_of(ioctl(self->fd, POOLMEM_IOC_ALLOC, &cases[i].request)))
			TH_LOG("in case %zu", i);
	}
	EXPECT_TRUE(is_unchanged(self));
}

TEST(an_invalid_allocation_does_not_attach_the_client)
{
	const int fd = bare_open();

	EXPECT_EQ(EINVAL, error_of(raw(fd, ALLOC, alloc, .bytes = 0)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, ALLOC, alloc, .bytes = 1, .alignment = 3)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, ALLOC, alloc, .bytes = 1, .cache = 1)));
	EXPECT_EQ(0, raw(fd, ATTACH, attach));
}

TEST_F(abi, offsets_that_start_no_held_buffer)
{
	const int fd = self->fd, other = raw(fd, INVITE, invite);
	const uint64_t range = bare(fd, INFO, info).range;
	const uint64_t run = bare_alloc(fd, MIB), huge = bare_alloc(fd, CHUNK + 1);
	const uint64_t freed = bare(fd, FREE, free, .offset = bare_alloc(fd, 64)).offset;
	const uint64_t offsets[] = {
		1, 16, 63, freed, run + 16, run + POOLMEM_PAGE_SIZE, huge + 16, huge + CHUNK,
		bare_alloc(other, 64), CHUNK - POOLMEM_PAGE_SIZE, range - 16, range, 4 * GIB,
		UINT64_C(1) << 56, UINT64_C(1) << 63, UINT64_MAX,
	};
	const uint64_t used = bare_totals(fd).used_bytes;

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		const uint64_t bad = offsets[i];

		EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = bad)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = bad, .cache = 1,
					       .flags = POOLMEM_FREE_TO_CACHE)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = (uintptr_t)&bad,
					       .count = 1)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, RETAIN, buffer, .offset = bad)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, QUERY, buffer, .offset = bad)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, RESIZE, resize, .offset = bad, .bytes = 1)));
		EXPECT_EQ(EINVAL, error_of(raw(fd, LINK, link, .parent = run, .child = bad)));
		ASSERT_EQ(used, bare_totals(fd).used_bytes)
			TH_LOG("after offset %#jx", (uintmax_t)bad);
	}
}

TEST_F(abi, bad_frees_of_a_good_buffer)
{
	const uint64_t batch = (uintptr_t)&self->second;
	const int fd = self->fd;

	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = self->second, .cache = 2)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = self->second,
				       .flags = POOLMEM_FREE_TO_CACHE)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = batch, .count = 1, .cache = 1,
				       .flags = POOLMEM_FREE_TO_CACHE)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, FREE, free, .offset = batch,
				       .count = POOLMEM_MAX_BATCH + 1)));
	EXPECT_TRUE(is_unchanged(self));
}

TEST_F(abi, bad_cache_ids_labels_and_targets)
{
	struct poolmem_ioc_identify identify = { sizeof(identify), POOLMEM_IDENTIFY_LABEL, "" };
	const int fd = self->fd;

	EXPECT_EQ(EINVAL, error_of(raw(fd, CACHE_CREATE, cache, .cache = 0)));
	EXPECT_EQ(EEXIST, error_of(raw(fd, CACHE_CREATE, cache, .cache = 1)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, CACHE_SYNC, cache, .cache = 2)));
	EXPECT_EQ(EINVAL, error_of(raw(fd, CACHE_DESTROY, cache, .cache = UINT32_MAX)));

	memset(identify.label, 'x', sizeof(identify.label));
	EXPECT_EQ(ENAMETOOLONG, error_of(ioctl(fd, POOLMEM_IOC_IDENTIFY, &identify)));

	EXPECT_EQ(EINVAL, error_of(raw(fd, STATS, stats, .target.kind = POOLMEM_TARGET_ID + 1)));
	EXPECT_EQ(EBADF, error_of(raw(fd, STATS, stats, .target.kind = POOLMEM_TARGET_KEY,
				      .target.value = NO_SUCH_FD)));
	EXPECT_TRUE(is_unchanged(self));
}

TEST(the_device_opens_only_for_reading_and_writing)
{
	EXPECT_EQ(EACCES, error_of(open(POOLMEM_DEVICE, O_RDONLY)));
	EXPECT_EQ(EACCES, error_of(open(POOLMEM_DEVICE, O_WRONLY)));
}

#define attach_error(fd, ...) error_of(raw(fd, ATTACH, attach, __VA_ARGS__))

TEST(bad_pool_settings)
{
	const int fd = bare_open();

	for (uint32_t flag = 2 * POOLMEM_POOL_PREALLOCATE; flag; flag <<= 1)
		EXPECT_EQ(EINVAL, attach_error(fd, .pool_flags = flag));
	EXPECT_EQ(EINVAL, attach_error(fd, .flags = POOLMEM_ATTACH_EXCLUSIVE));
	EXPECT_EQ(EINVAL, attach_error(fd, .arenas = POOLMEM_MAX_ARENAS + 1));
	EXPECT_EQ(EINVAL, attach_error(fd, .budget = POOLMEM_MAX_BUDGET + 1));
	EXPECT_EQ(EINVAL, attach_error(fd, .range = POOLMEM_MAX_RANGE + 1));
	EXPECT_EQ(EINVAL, attach_error(fd, .budget = 2 * CHUNK, .range = CHUNK));
	EXPECT_EQ(EINVAL, attach_error(fd, .limit = MIB, .guarantee = MIB + 1));
	EXPECT_EQ(ENOMEM, attach_error(fd, .budget = MIB, .guarantee = MIB + 1));
	EXPECT_EQ(ENOMEM, attach_error(fd, .guarantee = UINT64_MAX));

	EXPECT_EQ(0, attach_error(fd, .arenas = POOLMEM_MAX_ARENAS, .budget = POOLMEM_MAX_BUDGET,
				  .range = POOLMEM_MAX_RANGE));
	EXPECT_EQ(EISCONN, attach_error(fd));
	EXPECT_EQ(POOLMEM_MAX_RANGE, bare(fd, INFO, info).range);
}

TEST(asking_for_more_ram_than_there_is)
{
	uint64_t offsets[POOLMEM_MAX_BATCH];
	const int fd = bare_open();

	if (!in_test_vm())
		SKIP(return, "a failure would wake the OOM killer");
	EXPECT_EQ(ENOMEM, attach_error(fd, .pool_flags = POOLMEM_POOL_PREALLOCATE,
				       .budget = POOLMEM_MAX_BUDGET));
	ASSERT_EQ(0, attach_error(fd, .budget = POOLMEM_MAX_BUDGET));
	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = POOLMEM_MAX_BUDGET / 4,
				       .flags = POOLMEM_ALLOC_COMMIT)));
	EXPECT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = 64 * MIB,
				       .flags = POOLMEM_ALLOC_COMMIT, .count = POOLMEM_MAX_BATCH,
				       .offsets = (uintptr_t)offsets)));
	EXPECT_EQ(0, bare_totals(fd).used_bytes);
	EXPECT_EQ(0, bare_totals(fd).resident_bytes);
}

TEST(bad_keys)
{
	const uint32_t join = POOLMEM_ATTACH_NAMED, create = join | POOLMEM_ATTACH_CREATE;
	char path[] = "/tmp/poolmem-abi-XXXXXX";
	const int key = mkstemp(path), fd = bare_open();
	const int read_only = open(path, O_RDONLY), write_only = open(path, O_WRONLY);
	const int path_only = open(path, O_PATH);
	int creator, ends[2];

	ASSERT_EQ(0, unlink(path));
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(EBADF, attach_error(fd, .flags = create, .key = -1));
	EXPECT_EQ(EBADF, attach_error(fd, .flags = create, .key = NO_SUCH_FD));
	EXPECT_EQ(EBADF, attach_error(fd, .flags = create, .key = path_only));
	EXPECT_EQ(EISDIR, attach_error(fd, .flags = create, .key = open("/tmp", O_RDONLY)));
	EXPECT_EQ(ENODEV, attach_error(fd, .flags = create, .key = ends[0]));
	EXPECT_EQ(ENODEV, attach_error(fd, .flags = create, .key = fd));
	EXPECT_EQ(EACCES, attach_error(fd, .flags = create, .key = read_only));
	EXPECT_EQ(EACCES, attach_error(fd, .flags = create, .key = write_only));
	EXPECT_EQ(ENOENT, attach_error(fd, .flags = join, .key = key));

	creator = bare_attach(.flags = create, .key = key);
	EXPECT_EQ(EEXIST, attach_error(fd, .flags = create | POOLMEM_ATTACH_EXCLUSIVE, .key = key));
	EXPECT_EQ(1, bare_totals(creator).clients);
	EXPECT_EQ(0, attach_error(fd, .flags = join, .key = read_only));
	EXPECT_EQ(bare(creator, INFO, info).pool, bare(fd, INFO, info).pool);
	EXPECT_EQ(POOLMEM_CLIENT_READ_ONLY, bare(fd, INFO, info).client_flags);
}

FIXTURE(full_table) {
	int fd;
};

FIXTURE_SETUP(full_table)
{
	if (!in_test_vm())
		SKIP(return, "it changes the module's parameters");
	self->fd = bare_open();
}

FIXTURE_TEARDOWN(full_table)
{
	knobs_restore();
}

TEST_F(full_table, of_references)
{
	uint64_t offsets[2];

	knob_set_number(MODULE_KNOB("max_references"), 2);
	bare_alloc(self->fd, 64);
	EXPECT_EQ(ENOSPC, error_of(raw(self->fd, ALLOC, alloc, .bytes = 64, .count = 2,
				       .offsets = (uintptr_t)offsets)));
	bare_alloc(self->fd, 64);
	EXPECT_EQ(ENOSPC, error_of(raw(self->fd, ALLOC, alloc, .bytes = 64)));
	EXPECT_EQ(128, bare_totals(self->fd).used_bytes);
}

TEST_F(full_table, of_pools)
{
	knob_set_number(MODULE_KNOB("max_pools"), 0);
	EXPECT_EQ(ENOSPC, attach_error(self->fd));
	EXPECT_EQ(ENOSPC, error_of(raw(self->fd, ALLOC, alloc, .bytes = 64)));
	knobs_restore();
	EXPECT_EQ(0, attach_error(self->fd));
}

TEST_F(full_table, of_clients)
{
	const int key = open("/tmp", O_TMPFILE | O_RDWR, 0600);
	const int first = bare_attach(.flags = POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE,
				      .key = key);

	knob_set_number(MODULE_KNOB("max_clients"), 1);
	EXPECT_EQ(ENOSPC, attach_error(self->fd, .flags = POOLMEM_ATTACH_NAMED, .key = key));
	EXPECT_EQ(1, bare_totals(first).clients);
	EXPECT_EQ(0, bare(self->fd, INFO, info).pool);
}

static int mmap_error(int fd, uint64_t offset, size_t length, int protection, int flags)
{
	void *memory = mmap(NULL, length, protection, flags, fd, offset);

	return memory == MAP_FAILED ? errno : munmap(memory, length);
}

TEST_F(abi, bad_mappings)
{
	const int fd = self->fd, page = getpagesize(), both = PROT_READ | PROT_WRITE;
	const int reader = raw(fd, INVITE, invite, .flags = POOLMEM_CLIENT_READ_ONLY);
	const uint64_t range = bare(fd, INFO, info).range;

	EXPECT_EQ(ENOTCONN, mmap_error(bare_open(), 0, page, both, MAP_SHARED));
	EXPECT_EQ(EINVAL, mmap_error(fd, 0, page, both, MAP_PRIVATE));
	EXPECT_EQ(EINVAL, mmap_error(reader, 0, page, PROT_READ, MAP_PRIVATE));
	EXPECT_EQ(EINVAL, mmap_error(fd, 0, range + 1, both, MAP_SHARED));
	EXPECT_EQ(EINVAL, mmap_error(fd, range, page, both, MAP_SHARED));
	EXPECT_EQ(EINVAL, mmap_error(fd, range - page, 2 * page, both, MAP_SHARED));
	EXPECT_EQ(EINVAL, mmap_error(fd, UINT64_C(1) << 62, page, both, MAP_SHARED));
	EXPECT_EQ(EACCES, mmap_error(reader, 0, page, both, MAP_SHARED));

	EXPECT_EQ(0, mmap_error(fd, 0, range, both, MAP_SHARED));
	EXPECT_EQ(0, mmap_error(fd, range - page, page, both, MAP_SHARED));
	EXPECT_EQ(0, mmap_error(reader, 0, range, PROT_READ, MAP_SHARED));
}

TEST_HARNESS_MAIN
