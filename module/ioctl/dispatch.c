// SPDX-License-Identifier: GPL-2.0-only
/* The table of commands, and the checks that they all need. */

#include "ioctl/dispatch.h"

#include "ioctl/call.h"

#define MAX_ARGUMENT_SIZE	4096

enum need {
	NOTHING,
	POOL,
	WRITE_ACCESS,
};

struct command {
	int (*run)(struct poolmem_call *call);
	u16 size;
	u16 min_size;
	u16 need;
	u32 flags;
};

/* @last is the last field that the argument had when the command was released. Never change it. */
#define COMMAND(name, type, last, function, what, known)			\
	[_IOC_NR(POOLMEM_IOC_##name)] = {					\
		.run = poolmem_ioctl_##function,				\
		.size = sizeof(struct poolmem_ioc_##type),			\
		.min_size = offsetofend(struct poolmem_ioc_##type, last),	\
		.need = (what),							\
		.flags = (known),						\
	}

static const struct command commands[] = {
	COMMAND(INFO, info, cache_length, info, NOTHING, 0),
	COMMAND(ATTACH, attach, guarantee, attach, NOTHING,
		POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE | POOLMEM_ATTACH_EXCLUSIVE),
	COMMAND(IDENTIFY, identify, label, identify, POOL, POOLMEM_IDENTIFY_LABEL),
	COMMAND(INVITE, invite, guarantee, invite, POOL, POOLMEM_CLIENT_READ_ONLY),
	COMMAND(FORK, plain, flags, fork, POOL, 0),
	COMMAND(ALLOC, alloc, extent, alloc, NOTHING,
		POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT | POOLMEM_ALLOC_REFILL),
	COMMAND(FREE, free, count, free, POOL, POOLMEM_FREE_TO_CACHE),
	COMMAND(FREE_ALL, plain, flags, free_all, POOL, 0),
	COMMAND(RETAIN, buffer, usable, retain, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(QUERY, buffer, usable, query, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(LINK, link, child, link, WRITE_ACCESS, 0),
	COMMAND(HELD, held, count, held, POOL, 0),
	COMMAND(RESERVE, bytes, reserved, reserve, WRITE_ACCESS, 0),
	COMMAND(UNRESERVE, bytes, reserved, unreserve, WRITE_ACCESS, 0),
	COMMAND(WATCH, bytes, reserved, watch, WRITE_ACCESS, 0),
	COMMAND(CHANNEL, channel, name, channel, POOL,
		POOLMEM_END_SEND | POOLMEM_END_NONBLOCK | POOLMEM_END_OF_PEER |
		POOLMEM_END_EXISTING | POOLMEM_END_NEEDS_RECEIVER),
	COMMAND(SEND, transfer, reserved, send, POOL,
		POOLMEM_TRANSFER_KEEP | POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(RECV, transfer, reserved, recv, POOL, POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(CACHE_CREATE, cache, reserved, cache_create, POOL, 0),
	COMMAND(CACHE_SYNC, cache, reserved, cache_sync, POOL, 0),
	COMMAND(CACHE_DESTROY, cache, reserved, cache_destroy, POOL, 0),
	COMMAND(STATS, stats, totals, stats, NOTHING, 0),
	COMMAND(TRIM, trim, target, trim, NOTHING, 0),
	COMMAND(REPORT, report, length, report, NOTHING, BIT(POOLMEM_RECORD_TYPES) - 1),
	COMMAND(LIST, report, length, list, NOTHING, 0),
	COMMAND(DRAIN, drain, timeout_ms, drain, POOL, 0),
	COMMAND(RESIZE, resize, usable, resize, WRITE_ACCESS, 0),
	COMMAND(LANE_JOIN, lane, timeout_ms, lane_join, POOL, 0),
	COMMAND(LANE_BIND, lane, timeout_ms, lane_bind, POOL, 0),
	COMMAND(LANE_WAIT, lane, timeout_ms, lane_wait, POOL, 0),
	COMMAND(LANE_WAKE, lane, timeout_ms, lane_wake, POOL, 0),
	COMMAND(LANE_SEAL, lane, timeout_ms, lane_seal, POOL, 0),
	COMMAND(ACCEPT, plain, flags, accept, POOL, 0),
	COMMAND(STATUS, status, dropped, status, POOL, 0),
	COMMAND(AWAIT, await, reserved, await, POOL, 0),
	COMMAND(CONNECT, connection, reserved, connect, POOL, 0),
	COMMAND(ANSWER, connection, reserved, answer, POOL, 0),
	COMMAND(LOCATE, buffer, usable, locate, POOL, 0),
	COMMAND(IS_SOLE, buffer, usable, is_sole, POOL, 0),
};

static_assert(ARRAY_SIZE(commands) == POOLMEM_COMMANDS);

/* Fields that the caller is too old to know read as 0, and are not written back. */
static int copy_in(struct poolmem_call *call, const struct command *command)
{
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)call->user))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > MAX_ARGUMENT_SIZE)
		return -E2BIG;

	err = copy_struct_from_user(&call->arg, command->size, call->user, size);
	call->arg.plain.size = size;
	call->size = min_t(u32, size, command->size);
	return err;
}

long poolmem_ioctl(struct poolmem_client *client, unsigned int number, void __user *argument,
		   poolmem_install_fn *install)
{
	const unsigned int index = number - POOLMEM_IOC(0);
	const struct command *command;
	struct poolmem_call call;
	int err;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];

	call.client = client;
	call.user = argument;
	call.install = install;
	atomic64_inc(&client->ioctls);
	err = copy_in(&call, command);
	if (err)
		return err;

	if (call.arg.plain.flags & ~command->flags)
		return -EINVAL;
	if (command->need >= POOL && !poolmem_client_pool(client))
		return -ENOTCONN;
	if (command->need == WRITE_ACCESS && client->read_only)
		return -EACCES;
	return command->run(&call);
}
