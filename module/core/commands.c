// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls: each checks its argument and calls the part that does the work. */

#include "commands.h"

#include "alloc.h"
#include "channel.h"
#include "charge.h"
#include "client.h"
#include "hold.h"
#include "link.h"
#include "registry.h"
#include "report.h"
#include "teardown.h"
#include "transfer.h"
#include "trim.h"

#define MAX_ARGUMENT_SIZE	4096

struct call {
	struct poolmem_client *client;
	void __user *user;
	size_t size;		/* of the argument, as the kernel knows it */
	union {
		struct poolmem_ioc_plain plain;
		struct poolmem_ioc_info info;
		struct poolmem_ioc_attach attach;
		struct poolmem_ioc_identify identify;
		struct poolmem_ioc_invite invite;
		struct poolmem_ioc_alloc alloc;
		struct poolmem_ioc_free free;
		struct poolmem_ioc_buffer buffer;
		struct poolmem_ioc_link link;
		struct poolmem_ioc_held held;
		struct poolmem_ioc_bytes bytes;
		struct poolmem_ioc_channel channel;
		struct poolmem_ioc_transfer transfer;
		struct poolmem_ioc_cache cache;
		struct poolmem_ioc_stats stats;
		struct poolmem_ioc_trim trim;
		struct poolmem_ioc_report report;
	} arg;
};

static int copy_out(u64 address, const void *data, size_t size)
{
	return size && copy_to_user(u64_to_user_ptr(address), data, size) ? -EFAULT : 0;
}

static int reply(const struct call *call)
{
	return copy_to_user(call->user, &call->arg, call->size) ? -EFAULT : 0;
}

/* A wait that is restarted reads its argument again, and must find only the time that is left. */
static int run_timed(struct call *call, int (*run)(struct call *), s32 *timeout_ms)
{
	const u64 began = *timeout_ms > 0 ? ktime_get_ns() : 0;
	const int err = run(call);

	if (err != -ERESTARTNOHAND || *timeout_ms <= 0)
		return err;
	*timeout_ms = poolmem_charge_time_left(*timeout_ms, began) ?: 1;
	return reply(call) ? -EINTR : err;
}

static bool is_terminated(const char *text, size_t size)
{
	return memchr(text, '\0', size);
}

static bool is_valid_account(u64 limit, u64 guarantee)
{
	return !limit || guarantee <= limit;
}

static int write_class_sizes(const struct poolmem_pool *pool, u64 address)
{
	u32 sizes[POOLMEM_MAX_CLASS + 1] = {};
	unsigned int class;

	for (class = 1; pool && class <= pool->classes.last; class++)
		sizes[class] = pool->classes.class[class].size;
	return copy_out(address, sizes, sizeof(sizes));
}

static int do_info(struct call *call)
{
	const struct poolmem_pool *pool = poolmem_client_pool(call->client);
	struct poolmem_ioc_info *info = &call->arg.info;

	*info = (struct poolmem_ioc_info){
		.size = info->size,
		.class_sizes = info->class_sizes,
		.features = poolmem_platform_features(),
		.commands = BIT_ULL(_IOC_NR(POOLMEM_IOC_LIST) + 1) - 1,
	};
	if (pool) {
		info->pool = pool->id;
		info->client = call->client->id;
		info->range = poolmem_space_range(&pool->space);
		info->pool_flags = pool->flags;
		info->client_flags = call->client->read_only ? POOLMEM_CLIENT_READ_ONLY : 0;
		info->cache_length = pool->classes.cache_length;
	}
	return (info->class_sizes ? write_class_sizes(pool, info->class_sizes) : 0) ?: reply(call);
}

static int do_attach(struct call *call)
{
	const u32 known = POOLMEM_POOL_CLASSIC | POOLMEM_POOL_NO_TRIM | POOLMEM_POOL_PREALLOCATE;
	const struct poolmem_ioc_attach *attach = &call->arg.attach;

	if (attach->reserved || (attach->pool_flags & ~known) ||
	    ((attach->flags & POOLMEM_ATTACH_EXCLUSIVE) &&
	     !(attach->flags & POOLMEM_ATTACH_CREATE)))
		return -EINVAL;
	if (attach->arenas > POOLMEM_MAX_ARENAS || attach->budget > POOLMEM_MAX_BUDGET ||
	    attach->range > POOLMEM_MAX_RANGE ||
	    (attach->range && attach->range < attach->budget) ||
	    !is_valid_account(attach->limit, attach->guarantee))
		return -EINVAL;
	return poolmem_client_attach(call->client, attach);
}

static int do_identify(struct call *call)
{
	const struct poolmem_ioc_identify *identify = &call->arg.identify;

	if (!is_terminated(identify->label, sizeof(identify->label)))
		return -ENAMETOOLONG;
	poolmem_client_identify(call->client,
				identify->flags & POOLMEM_IDENTIFY_LABEL ? identify->label : NULL);
	return 0;
}

static int do_invite(struct call *call)
{
	const struct poolmem_ioc_invite *invite = &call->arg.invite;

	if (!is_valid_account(invite->limit, invite->guarantee))
		return -EINVAL;
	return poolmem_client_invite(call->client, invite->flags & POOLMEM_CLIENT_READ_ONLY,
				     invite->limit, invite->guarantee);
}

static int do_fork(struct call *call)
{
	return poolmem_client_fork(call->client);
}

static int check_alloc(const struct poolmem_ioc_alloc *alloc)
{
	if (!alloc->bytes || alloc->count > POOLMEM_MAX_BATCH ||
	    (!alloc->count && alloc->offsets) || alloc->alignment > POOLMEM_MAX_ALIGNMENT ||
	    (alloc->alignment && !is_power_of_2(alloc->alignment)))
		return -EINVAL;
	if ((alloc->flags & POOLMEM_ALLOC_REFILL) &&
	    (alloc->flags != POOLMEM_ALLOC_REFILL || alloc->count || alloc->alignment ||
	     !alloc->cache))
		return -EINVAL;
	return 0;
}

static int attach_by_default(struct poolmem_client *client)
{
	static const struct poolmem_ioc_attach defaults;
	int err = poolmem_client_pool(client) ? 0 : poolmem_client_attach(client, &defaults);

	if (err && err != -EISCONN)
		return err;
	return client->read_only ? -EACCES : 0;
}

static int alloc_and_reply(struct call *call, u64 *offsets, unsigned int count)
{
	struct poolmem_ioc_alloc *alloc = &call->arg.alloc;
	struct poolmem_client *client = call->client;
	struct poolmem_shape shape;
	int err;

	/* Any size past every budget fails alike, and this one cannot overflow in a batch. */
	shape = poolmem_classes_shape(&client->pool->classes,
				      min_t(u64, alloc->bytes, POOLMEM_MAX_BUDGET + 1),
				      alloc->alignment);
	err = poolmem_alloc_buffers(client, alloc, &shape, offsets, count);
	if (err)
		return err;

	alloc->offset = offsets[0];
	alloc->usable = shape.size;
	alloc->extent = poolmem_space_extent(&client->pool->space);
	err = copy_out(alloc->offsets, offsets, alloc->count * sizeof(*offsets)) ?: reply(call);
	if (err)
		poolmem_alloc_release(client, 0, offsets, count);
	return err;
}

static int allocate(struct call *call)
{
	const unsigned int count = call->arg.alloc.count;
	int err = check_alloc(&call->arg.alloc);
	u64 one, *offsets;

	if (!err && call->arg.alloc.cache && !poolmem_client_pool(call->client))
		err = -EINVAL;
	err = err ?: attach_by_default(call->client);
	if (err)
		return err;
	if (!count)
		return alloc_and_reply(call, &one, 1);

	offsets = kvmalloc_array(count, sizeof(*offsets), GFP_KERNEL_ACCOUNT);
	if (!offsets)
		return -ENOMEM;
	err = alloc_and_reply(call, offsets, count);
	kvfree(offsets);
	return err;
}

static int do_alloc(struct call *call)
{
	return run_timed(call, allocate, &call->arg.alloc.timeout_ms);
}

static int do_free(struct call *call)
{
	const struct poolmem_ioc_free *request = &call->arg.free;
	u64 *offsets;
	int ret;

	if (request->count > POOLMEM_MAX_BATCH || (request->count && request->flags))
		return -EINVAL;
	if (request->flags & POOLMEM_FREE_TO_CACHE)
		return poolmem_cache_put(call->client, request->cache, request->offset);
	if (!request->count) {
		ret = poolmem_alloc_release(call->client, request->cache, &request->offset, 1);
		return min(ret, 0);
	}

	offsets = vmemdup_user(u64_to_user_ptr(request->offset),
			       request->count * sizeof(*offsets));
	if (IS_ERR(offsets))
		return PTR_ERR(offsets);
	ret = poolmem_alloc_release(call->client, request->cache, offsets, request->count);
	kvfree(offsets);
	return ret;
}

static int do_free_all(struct call *call)
{
	return poolmem_teardown_free_all(call->client);
}

static int reach_buffer(struct call *call, bool retain)
{
	struct poolmem_ioc_buffer *request = &call->arg.buffer;
	struct poolmem_client *client = call->client;
	struct poolmem_pass pass = { .pool = client->pool };
	struct poolmem_buffer *buffer;
	int err = -EINVAL;

	mutex_lock(&client->lock);
	buffer = poolmem_hold_reach(&pass, client, request->offset,
				    request->flags & POOLMEM_BUFFER_LINKED);
	if (buffer) {
		request->usable = poolmem_buffer_size(buffer);
		err = retain ? poolmem_hold_add(&pass, client, buffer, 1) : 0;
	}
	poolmem_pass_end(&pass);
	mutex_unlock(&client->lock);
	return err;
}

static int do_retain(struct call *call)
{
	return reach_buffer(call, true);
}

static int do_query(struct call *call)
{
	return reach_buffer(call, false) ?: reply(call);
}

static int do_link(struct call *call)
{
	return poolmem_link_add(call->client, call->arg.link.parent, call->arg.link.child);
}

static int do_held(struct call *call)
{
	struct poolmem_ioc_held *held = &call->arg.held;
	struct poolmem_client *client = call->client;
	struct poolmem_vector list = {};
	struct poolmem_hold *hold;
	u64 *next = NULL;
	int err;

	/* Room comes first, since a cgroup may make so large an allocation sleep for seconds. */
	mutex_lock(&client->lock);
	held->count = client->held_buffers;
	mutex_unlock(&client->lock);
	if (held->count <= held->capacity)
		poolmem_vector_reserve(&list, array_size(held->count + held->count / 8,
							 sizeof(*next)));

	mutex_lock(&client->lock);
	held->count = client->held_buffers;
	if (held->count && held->count <= held->capacity)
		next = poolmem_vector_add(&list, array_size(held->count, sizeof(*next)));
	if (next) {
		list_for_each_entry(hold, &client->holds, node) {
			*next++ = poolmem_buffer_offset(poolmem_hold_buffer(hold));
			cond_resched();
		}
	}
	mutex_unlock(&client->lock);

	err = list.err ?: copy_out(held->offsets, list.data, list.length) ?: reply(call);
	poolmem_vector_free(&list);
	return err;
}

static int reserve(struct call *call)
{
	const struct poolmem_ioc_bytes *request = &call->arg.bytes;

	if (request->reserved)
		return -EINVAL;
	return poolmem_charge_reserve(call->client, request->bytes, request->timeout_ms);
}

static int do_reserve(struct call *call)
{
	return run_timed(call, reserve, &call->arg.bytes.timeout_ms);
}

static int do_unreserve(struct call *call)
{
	if (call->arg.bytes.reserved || call->arg.bytes.timeout_ms)
		return -EINVAL;
	return poolmem_charge_unreserve(call->client, call->arg.bytes.bytes);
}

static int do_watch(struct call *call)
{
	if (call->arg.bytes.reserved || call->arg.bytes.timeout_ms)
		return -EINVAL;
	return poolmem_charge_watch(call->client, call->arg.bytes.bytes);
}

static int do_channel(struct call *call)
{
	const u32 known = POOLMEM_CHANNEL_DROP_OLDEST | POOLMEM_CHANNEL_PERSIST;
	const struct poolmem_ioc_channel *request = &call->arg.channel;

	if (request->reserved || (request->channel_flags & ~known) ||
	    request->depth > POOLMEM_MAX_DEPTH ||
	    ((request->flags & POOLMEM_END_OF_PEER) && request->name[0]))
		return -EINVAL;
	if (!is_terminated(request->name, sizeof(request->name)))
		return -ENAMETOOLONG;
	return poolmem_end_open(call->client->pool, request);
}

static int check_transfer(const struct poolmem_ioc_transfer *transfer)
{
	if (transfer->reserved || !transfer->count || transfer->count > POOLMEM_MAX_BATCH)
		return -EINVAL;
	return 0;
}

static int do_send(struct call *call)
{
	return check_transfer(&call->arg.transfer) ?:
	       poolmem_transfer_send(call->client, &call->arg.transfer);
}

static int do_recv(struct call *call)
{
	return check_transfer(&call->arg.transfer) ?:
	       poolmem_transfer_receive(call->client, &call->arg.transfer);
}

static int on_cache(struct call *call, int (*act)(struct poolmem_client *, u32))
{
	if (call->arg.cache.reserved || !call->arg.cache.cache)
		return -EINVAL;
	return act(call->client, call->arg.cache.cache);
}

static int do_cache_create(struct call *call)
{
	return on_cache(call, poolmem_cache_create);
}

static int do_cache_sync(struct call *call)
{
	return on_cache(call, poolmem_cache_sync);
}

static int do_cache_destroy(struct call *call)
{
	return on_cache(call, poolmem_cache_destroy);
}

static int do_stats(struct call *call)
{
	struct poolmem_pool *pool = poolmem_registry_find(call->client, &call->arg.stats.target,
							  false);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	poolmem_report_totals(pool, &call->arg.stats.totals);
	poolmem_pool_put(pool);
	return reply(call);
}

static int do_trim(struct call *call)
{
	struct poolmem_pool *pool = poolmem_registry_find(call->client, &call->arg.trim.target,
							  true);
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	err = poolmem_trim_all(pool);
	poolmem_pool_put(pool);
	return err;
}

static int deliver_report(struct call *call, struct poolmem_vector *records, int err)
{
	struct poolmem_ioc_report *report = &call->arg.report;

	report->length = records->length;
	if (!err && report->length <= report->capacity)
		err = copy_out(report->records, records->data, records->length);
	poolmem_vector_free(records);
	return err ?: reply(call);
}

static int do_report(struct call *call)
{
	struct poolmem_pool *pool = poolmem_registry_find(call->client, &call->arg.report.target,
							  false);
	struct poolmem_vector records = {};
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	err = poolmem_report_pool(pool, call->arg.report.types, &records);
	poolmem_pool_put(pool);
	return deliver_report(call, &records, err);
}

static int do_list(struct call *call)
{
	const struct poolmem_target *target = &call->arg.report.target;
	struct poolmem_vector records = {};

	if (target->kind || target->reserved || target->value)
		return -EINVAL;
	return deliver_report(call, &records,
			      poolmem_report_pools(poolmem_platform_is_admin(), &records));
}

enum need {
	NOTHING,
	POOL,
	WRITE_ACCESS,
};

struct command {
	int (*run)(struct call *call);
	u16 size;
	u16 need;
	u32 flags;
};

#define COMMAND(name, member, function, what, known)				\
	[_IOC_NR(POOLMEM_IOC_##name)] = {					\
		.run = (function),						\
		.size = sizeof(struct poolmem_ioc_##member),			\
		.need = (what),							\
		.flags = (known),						\
	}

static const struct command commands[] = {
	COMMAND(INFO, info, do_info, NOTHING, 0),
	COMMAND(ATTACH, attach, do_attach, NOTHING,
		POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE | POOLMEM_ATTACH_EXCLUSIVE),
	COMMAND(IDENTIFY, identify, do_identify, POOL, POOLMEM_IDENTIFY_LABEL),
	COMMAND(INVITE, invite, do_invite, POOL, POOLMEM_CLIENT_READ_ONLY),
	COMMAND(FORK, plain, do_fork, POOL, 0),
	COMMAND(ALLOC, alloc, do_alloc, NOTHING,
		POOLMEM_ALLOC_ZERO | POOLMEM_ALLOC_COMMIT | POOLMEM_ALLOC_REFILL),
	COMMAND(FREE, free, do_free, POOL, POOLMEM_FREE_TO_CACHE),
	COMMAND(FREE_ALL, plain, do_free_all, POOL, 0),
	COMMAND(RETAIN, buffer, do_retain, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(QUERY, buffer, do_query, POOL, POOLMEM_BUFFER_LINKED),
	COMMAND(LINK, link, do_link, WRITE_ACCESS, 0),
	COMMAND(HELD, held, do_held, POOL, 0),
	COMMAND(RESERVE, bytes, do_reserve, WRITE_ACCESS, 0),
	COMMAND(UNRESERVE, bytes, do_unreserve, WRITE_ACCESS, 0),
	COMMAND(WATCH, bytes, do_watch, WRITE_ACCESS, 0),
	COMMAND(CHANNEL, channel, do_channel, POOL,
		POOLMEM_END_SEND | POOLMEM_END_NONBLOCK | POOLMEM_END_OF_PEER),
	COMMAND(SEND, transfer, do_send, POOL, POOLMEM_TRANSFER_KEEP | POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(RECV, transfer, do_recv, POOL, POOLMEM_TRANSFER_DONTWAIT),
	COMMAND(CACHE_CREATE, cache, do_cache_create, POOL, 0),
	COMMAND(CACHE_SYNC, cache, do_cache_sync, POOL, 0),
	COMMAND(CACHE_DESTROY, cache, do_cache_destroy, POOL, 0),
	COMMAND(STATS, stats, do_stats, NOTHING, 0),
	COMMAND(TRIM, trim, do_trim, NOTHING, 0),
	COMMAND(REPORT, report, do_report, NOTHING, BIT(POOLMEM_RECORD_TYPES) - 1),
	COMMAND(LIST, report, do_list, NOTHING, 0),
};

static_assert(ARRAY_SIZE(commands) == _IOC_NR(POOLMEM_IOC_LIST) + 1);

static int copy_in(struct call *call)
{
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)call->user))
		return -EFAULT;
	if (size < call->size)
		return -EINVAL;
	if (size > MAX_ARGUMENT_SIZE)
		return -E2BIG;

	err = copy_struct_from_user(&call->arg, call->size, call->user, size);
	call->arg.plain.size = size;
	return err;
}

long poolmem_command_run(struct poolmem_client *client, unsigned int number, void __user *argument)
{
	const unsigned int index = number - POOLMEM_IOC(0);
	const struct command *command;
	struct call call;
	int err;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];

	call.client = client;
	call.user = argument;
	call.size = command->size;
	atomic64_inc(&client->ioctls);
	err = copy_in(&call);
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
